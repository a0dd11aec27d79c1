//! The ids of the messages that we send.

use crate::stamps;

/// We choose a prompt's id, so that its job is on record before the host hears of it.
/// It starts as OpenCode's own do, because older hosts order messages by id.
pub fn new_message_id() -> String {
    format!("msg_{:012x}{}", (stamps::now() << 12) & 0xffff_ffff_ffff, &stamps::random()[..14])
}
