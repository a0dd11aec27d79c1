//! The turn engine: sends one prompt, and follows the host's events until that turn has ended.
//!
//! Events only say when to look. Whether and how a turn ended is read from its stored messages.

mod command;
mod ending;
mod engine;
mod live;
mod prompt;
mod refused_calls;
mod stored;

pub use ending::{End, Ending, Work};
pub use engine::{TIME_TO_RETURN, TIME_TO_START, Turn};
pub use live::{Live, OpenCall};
pub use prompt::{Attachment, Prompt};

pub use crate::message_id::new_message_id;
