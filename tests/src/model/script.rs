//! Scripts, and finding the one that a request belongs to.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::progress::Progress;
use super::step::Action;
use crate::background::lock;
use crate::{ModelRequest, Step, eventually};

const MARKER_START: &str = "[script-";

/// A script's number is its position here.
static SCRIPTS: Mutex<Vec<Script>> = Mutex::new(Vec::new());

/// What the model does, one step per request, in each session that is sent [`Script::prompt`].
///
/// Later prompts without a marker continue with the next step.
#[derive(Clone)]
pub struct Script {
    number: usize,
    steps: Arc<[Step]>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    requests: Vec<ModelRequest>,
    summary_pause: Duration,
    progress_by_session: HashMap<String, Progress>,
}

impl Script {
    pub fn new(steps: impl IntoIterator<Item = Step>) -> Self {
        let steps = steps.into_iter().collect();
        let mut scripts = lock(&SCRIPTS);
        let script = Self { number: scripts.len(), steps, state: Arc::default() };
        scripts.push(script.clone());
        script
    }

    /// A script that only answers.
    pub fn saying(text: impl Into<String>) -> Self {
        Self::new([Step::say(text)])
    }

    /// A prompt that selects this script, also from within a longer text.
    pub fn prompt(&self) -> String {
        format!("Follow {MARKER_START}{}]", self.number)
    }

    /// Has the model stay silent for this long before it writes the summary of a compaction.
    pub fn summarize_after(&self, pause: Duration) {
        lock(&self.state).summary_pause = pause;
    }

    pub(super) fn summary_pause(&self) -> Duration {
        lock(&self.state).summary_pause
    }

    /// The requests so far, without those for titles and compaction.
    pub fn requests(&self) -> Vec<ModelRequest> {
        lock(&self.state).requests.clone()
    }

    #[track_caller]
    pub fn last_request(&self) -> ModelRequest {
        let last = lock(&self.state).requests.last().cloned();
        last.expect("the model got no request for this script")
    }

    /// What the tools had answered by the last request, oldest first.
    #[track_caller]
    pub fn tool_results(&self) -> Vec<String> {
        self.last_request().tool_results().into_iter().map(str::to_owned).collect()
    }

    #[track_caller]
    pub fn wait_for_requests(&self, count: usize) {
        let what = format!("{count} request(s) to the model");
        eventually(&what, || lock(&self.state).requests.len() >= count);
    }

    /// The script of the newest marker, or, as compaction removes markers, the session's newest script.
    pub(super) fn find(request: &ModelRequest) -> Option<Self> {
        let scripts = lock(&SCRIPTS);
        let script = match request.prompts().into_iter().rev().find_map(marked_number) {
            Some(number) => scripts.get(number),
            None => scripts.iter().rfind(|script| {
                lock(&script.state).progress_by_session.contains_key(&request.session)
            }),
        };
        script.cloned()
    }

    pub(super) fn record(&self, request: &ModelRequest) {
        lock(&self.state).requests.push(request.clone());
    }

    pub(super) fn advance(&self, request: &ModelRequest) -> Option<Action> {
        let mut state = lock(&self.state);
        let progress = state.progress_by_session.entry(request.session.clone()).or_default();
        progress.advance(&self.steps, &request.model)
    }
}

fn marked_number(text: &str) -> Option<usize> {
    let (_, rest) = text.rsplit_once(MARKER_START)?;
    rest.split_once(']')?.0.parse().ok()
}
