//! What a client may choose in the server's URL.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Choices {
    pub workspace: Option<String>,
}
