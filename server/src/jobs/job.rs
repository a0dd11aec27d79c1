//! A job's record, which is also its stored form, and how callers see it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    error::Error,
    opencode::{
        Site,
        failures::Retry,
        input::{Input, Response},
        shaping::object,
        turn::{End, Ending, Work},
    },
    stamps,
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Accepted,
    Running,
    InputRequired,
    /// The prompt may or may not have arrived. It is never sent again.
    Unknown,
    Completed,
    Failed,
    Cancelled,
}

#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Job {
    pub id: String,
    pub status: Status,
    pub host: String,
    pub directory: String,
    pub session_id: Option<String>,
    pub message_id: Option<String>,
    pub title: Option<String>,
    /// It has guards that only the process that started it can apply.
    pub is_delegation: bool,
    /// An earlier job of the same session, which must end first.
    pub queued_behind: Option<String>,
    pub inputs: Vec<Input>,
    pub answered: Vec<Response>,
    pub retry: Option<Retry>,
    pub activity: Option<String>,
    pub work: Work,
    /// A delegation's own account of its result.
    pub report: Option<Value>,
    pub error: Option<Error>,
    pub created_at: i64,
    pub updated_at: i64,
    pub expires_at: Option<i64>,
    /// It was just taken over, and the host has not yet told how it stands.
    #[serde(skip)]
    pub is_stale: bool,
}

/// How a job's work ended.
pub struct Outcome {
    pub end: End,
    pub work: Work,
    pub report: Option<Value>,
}

impl From<Ending> for Outcome {
    fn from(Ending { end, work, .. }: Ending) -> Self {
        Self { end, work, report: None }
    }
}

impl From<End> for Outcome {
    fn from(end: End) -> Self {
        Self { end, work: Work::default(), report: None }
    }
}

impl Job {
    pub fn new(site: &Site, title: Option<String>) -> Self {
        let now = stamps::now();
        let (host, directory) = (site.host.key().into(), site.directory().into());
        Self {
            id: format!("job_{}", stamps::random()),
            host,
            directory,
            title,
            created_at: now,
            updated_at: now,
            ..Self::default()
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.status, Status::Completed | Status::Failed | Status::Cancelled)
    }

    /// Nothing more happens until the caller acts.
    pub fn is_settled(&self) -> bool {
        self.has_ended() || self.status == Status::InputRequired
    }

    pub(super) fn set_inputs(&mut self, inputs: &[Input]) {
        let is_open = |input: &&Input| self.answered.iter().all(|response| response.id != input.id);
        self.inputs = inputs.iter().filter(is_open).cloned().collect();
        self.status = if self.inputs.is_empty() { Status::Running } else { Status::InputRequired };
    }

    pub(super) fn finish(&mut self, Outcome { end, work, report }: Outcome, keep_for: i64) {
        (self.status, self.error) = match end {
            End::Completed => (Status::Completed, None),
            End::Cancelled => (Status::Cancelled, None),
            End::Failed(error) => (Status::Failed, Some(error)),
        };
        if !work.text.is_empty() || self.status == Status::Completed {
            self.work.text.clear();
        }
        self.work = Work { text: std::mem::take(&mut self.work.text) + &work.text, ..work };
        (self.report, self.expires_at) = (report, Some(stamps::now() + keep_for));
        (self.inputs, self.retry, self.activity, self.queued_behind, self.is_stale) =
            (Vec::new(), None, None, None, false);
    }

    /// A field of a delegation's report, or null.
    pub fn reported(&self, field: &str) -> &Value {
        self.report.as_ref().map_or(&Value::Null, |report| &report[field])
    }

    /// The fields that a list of jobs shows.
    pub fn summary(&self) -> Value {
        object(vec![
            ("jobId", json!(self.id)),
            ("status", json!(self.status)),
            ("outcome", self.reported("status").clone()),
            ("undone", self.reported("undone").clone()),
            ("title", json!(self.title)),
            ("sessionId", json!(self.session_id)),
            ("directory", json!(self.directory)),
            ("error", json!(self.error)),
            ("createdAt", json!(self.created_at)),
            ("updatedAt", json!(self.updated_at)),
        ])
    }

    pub fn view(&self) -> Value {
        let some = |present: bool, value: Value| if present { value } else { Value::Null };
        object(vec![
            ("jobId", json!(self.id)),
            ("status", json!(self.status)),
            ("text", some(self.report.is_none(), json!(self.work.text))),
            ("error", json!(self.error)),
            ("inputs", some(!self.inputs.is_empty(), json!(self.inputs))),
            ("retry", json!(self.retry)),
            ("activity", json!(self.activity)),
            ("queuedBehind", json!(self.queued_behind)),
            (
                "result",
                some(self.has_ended(), self.report.clone().unwrap_or_else(|| self.result())),
            ),
            ("sessionId", json!(self.session_id)),
            (
                "session",
                json!(self.session_id.as_ref().map(|id| json!({ "id": id, "title": self.title }))),
            ),
            ("messageId", json!(self.message_id)),
            ("directory", json!(self.directory)),
            ("createdAt", json!(self.created_at)),
            ("updatedAt", json!(self.updated_at)),
            ("expiresAt", json!(self.expires_at)),
            ("next", json!(self.next_step())),
        ])
    }

    fn result(&self) -> Value {
        let Work { structured, model, tools, tokens, cost, .. } = &self.work;
        let background: Vec<_> = tools.iter().filter(|call| call.background).collect();
        let failed: Vec<_> = tools.iter().filter(|call| call.error.is_some()).collect();
        object(vec![
            ("structured", json!(structured)),
            ("model", json!(model)),
            ("toolCalls", json!(tools.len())),
            ("failedCalls", json!((!failed.is_empty()).then_some(failed))),
            ("inBackground", json!((!background.is_empty()).then_some(background))),
            ("tokens", json!(tokens)),
            ("cost", json!(cost)),
        ])
    }

    fn next_step(&self) -> Option<&'static str> {
        match self.status {
            Status::InputRequired => Some("Answer the inputs with opencode_job_input."),
            Status::Completed
                if !self.is_delegation && self.work.tools.iter().any(|call| call.background) =>
            {
                Some(
                    "It left work in the background. opencode_conversation shows what comes of it, and opencode_session_abort stops it.",
                )
            }
            _ if self.has_ended() => None,
            _ if self.retry.is_some() => Some(
                "The provider refused and OpenCode will retry. Call opencode_wait, or cancel the job and choose another model.",
            ),
            _ => Some("The work goes on. Call opencode_wait with this jobId."),
        }
    }
}
