//! What a task is, and every decision about its course. Nothing here does any I/O.

mod contract;
pub mod course;
mod record;
mod report;
pub mod watchdog;

pub use contract::{Access, Briefing, Contract, Limits};
pub use record::{Baseline, Delivery, Phase, Progress, Status, Task};
pub use report::{
    CheckResult, Confined, FailedModel, ModelFailure, Racer, Report, TimeoutReason, Verdict,
};
