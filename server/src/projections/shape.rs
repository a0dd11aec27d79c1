//! Chooses a task's form, so that it is the same through every tool that gives it.

use serde_json::Value;

use super::{job, opencode_delegate, report};
use crate::{
    error::{Code, Result},
    task::{Status, Task},
};

/// How a delegation's result is given.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Short,
    /// As the replaced servers' profiles have it: every field, and under `result` when it is waited for.
    Nested,
}

pub struct Shown {
    pub value: Value,
    pub is_error: bool,
}

impl Shape {
    pub fn named(name: &str) -> Result<Self> {
        match name.trim().to_lowercase().as_str() {
            "short" => Ok(Self::Short),
            "nested" => Ok(Self::Nested),
            _ => Err(Code::InvalidSetting
                .error(format!("OCMCP_REPORT_SHAPE is `{name}`, not short or nested."))),
        }
    }

    /// A verdict is an answer, whatever it is, so a report is never an error.
    pub fn of(self, task: &Task) -> Shown {
        match (self, task.report.verdict) {
            (Self::Short, Some(_)) => Shown { value: report::short(task), is_error: false },
            _ => Shown { value: job::view(task), is_error: task.status() == Status::Failed },
        }
    }

    /// As a wait leaves it.
    pub fn after_wait(self, task: &Task) -> Shown {
        let mut shown = self.of(task);
        if !task.is_settled() && task.progress.retry.is_none() && task.progress.blocked_by.is_none()
        {
            shown.value["timedOut"] = true.into();
        }
        shown
    }

    /// As the call that started the delegation gives it.
    pub fn for_delegator(self, task: &Task) -> Shown {
        match (self, task.report.verdict) {
            (Self::Nested, Some(_)) => {
                Shown { value: opencode_delegate::report(task), is_error: false }
            }
            _ => self.after_wait(task),
        }
    }
}
