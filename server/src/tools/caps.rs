//! Holds a tool's reply to the length that a client takes.

use super::Reply;
use crate::{app::App, error::Result};

impl App {
    pub async fn capped(&self, reply: Reply) -> Reply {
        match reply {
            Reply::Text(text) => Reply::Text(self.cut_results.text(text).await),
            Reply::Json(value) => Reply::Json(self.cut_results.json(value).await),
            Reply::Failure(value) => Reply::Failure(self.cut_results.json(value).await),
            other => other,
        }
    }

    pub async fn read_more(&self, id: &str, offset: usize) -> Result<String> {
        self.cut_results.read_more(id, offset).await
    }
}
