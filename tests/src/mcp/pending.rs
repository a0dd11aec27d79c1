//! A request whose response has not been taken yet.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::{Mcp, ToolResult};
use crate::PATIENCE;

pub struct Pending<'a> {
    pub(super) mcp: &'a Mcp,
    pub(super) id: u64,
    pub(super) method: String,
    pub(super) params: Value,
}

impl Pending<'_> {
    pub fn id(&self) -> u64 {
        self.id
    }

    /// Sends `notifications/cancelled`.
    #[track_caller]
    pub fn cancel(&self) {
        self.mcp.notify("notifications/cancelled", json!({ "requestId": self.id }));
    }

    /// The parameters of this call's progress notifications so far.
    pub fn progress(&self) -> Vec<Value> {
        let mut all = self.mcp.notifications("notifications/progress");
        all.retain(|params| params["progressToken"] == self.params["_meta"]["progressToken"]);
        all
    }

    /// Waits for a tool's result.
    #[track_caller]
    pub fn wait(&self) -> ToolResult {
        ToolResult::parse(self.result())
    }

    /// Waits for the result, and fails on a protocol error.
    #[track_caller]
    pub fn result(&self) -> Value {
        match self.response_within(PATIENCE) {
            Ok(result) => result,
            Err(error) => panic!("{} gave the error {error}", self.method),
        }
    }

    /// Waits for the result or the protocol error. With an answerer, a request that needs input is retried.
    #[track_caller]
    pub fn response_within(&self, limit: Duration) -> Result<Value, Value> {
        let taken = self.mcp.connection.wait(limit, |inbox| {
            inbox.responses.extract_if(.., |response| response["id"] == self.id).next()
        });
        let mut response = match taken {
            Ok(response) => response,
            Err(reason) => panic!("no response to {} {}: {reason}", self.method, self.params),
        };
        let Some(result) = response.get_mut("result").map(Value::take) else {
            return Err(response["error"].take());
        };
        match self.params_with_answers(&result) {
            Some(params) => self.mcp.start_request(&self.method, params).response_within(limit),
            None => Ok(result),
        }
    }

    fn params_with_answers(&self, result: &Value) -> Option<Value> {
        let connection = &self.mcp.connection;
        let answerer =
            connection.answerer.as_ref().filter(|_| result["resultType"] == "input_required")?;
        let mut answers = Map::new();
        for (key, request) in result["inputRequests"].as_object().into_iter().flatten() {
            let method = request["method"].as_str().unwrap_or_default();
            answers.insert(key.clone(), answerer(method, &request["params"]));
        }
        let mut params = self.params.clone();
        params["inputResponses"] = answers.into();
        if let Some(state) = result.get("requestState") {
            params["requestState"] = state.clone();
        }
        Some(params)
    }
}
