//! The open permission requests, as the event stream told of them.
//!
//! 1.x cannot list its requests while one for a `grep` is among them, so its events are the only
//! source for those.

use std::collections::VecDeque;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Dialect,
    event::{Event, HostEvent},
    input::Input,
};

/// Not every request ends with an event.
const MOST_KEPT: usize = 256;

/// A permission request with what the host says about its tool call.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Asked {
    pub input: Input,
    #[serde(default)]
    pub call_id: Option<String>,
    #[serde(default)]
    pub details: Details,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Details {
    /// Where a search starts, and which files it opens.
    pub path: Option<String>,
    pub include: Option<String>,
    /// The file as the model named it.
    pub filepath: Option<String>,
    pub files: Vec<PatchedFile>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PatchedFile {
    pub move_path: Option<String>,
}

/// Each with its directory.
#[derive(Default)]
pub(crate) struct Requests(Mutex<VecDeque<(String, Asked)>>);

impl Requests {
    pub fn hear(&self, event: &HostEvent, dialect: Dialect) {
        if !event.kind.starts_with("permission.") {
            return;
        }
        let data = &event.data;
        match event.for_turn(dialect) {
            Some(Event::Asked(input)) => {
                let call = data["tool"]["callID"].as_str().or(data["source"]["id"].as_str());
                let details = Some(&data["metadata"]).filter(|details| **details != Value::Null);
                if let Ok(details) = details.map_or(Ok(Details::default()), Details::deserialize) {
                    let mut open = self.0.lock();
                    open.truncate(MOST_KEPT);
                    let asked = Asked { input, call_id: call.map(Into::into), details };
                    open.push_front((event.directory.clone(), asked));
                }
            }
            Some(Event::Answered(id)) => self.forget(&id),
            _ => {}
        }
    }

    pub(super) fn forget(&self, id: &str) {
        self.0.lock().retain(|(_, asked)| asked.input.id != id);
    }

    pub(super) fn of_session(&self, session: &str) -> Vec<Asked> {
        let open = self.0.lock();
        let all = open.iter().map(|(_, asked)| asked);
        all.filter(|asked| asked.input.session_id == session).cloned().collect()
    }

    pub fn in_directory(&self, directory: &str) -> Vec<Input> {
        let open = self.0.lock();
        let here = open.iter().rev().filter(|(own, _)| own == directory);
        here.map(|(_, asked)| asked.input.clone()).collect()
    }
}
