//! Answers for one worker which files its tools may touch, and where its shell runs.

mod later_files;
mod locate;
mod masks;
mod path_text;
mod protected_files;
mod supervisor;
mod temporary;
mod view;

pub use later_files::{LATER_FILES, runs_later};
pub use masks::Masks;
pub use path_text::with_folder_replaced;
pub use protected_files::ProtectedFiles;
pub use supervisor::Warden;
pub use view::{Reader, View};
