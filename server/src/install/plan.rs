//! What an installation will write, and what it has to tell the user.

use crate::files::Change;

#[derive(Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    pub notes: Vec<String>,
}
