//! Lists what a host's sessions wait for, and sends the answers.

use serde_json::json;

use super::{
    Dialect, Site,
    input::{Decision, Input, Request, Response, not_pending},
    message_parts::OUR_REFUSAL,
    shaping::text,
};
use crate::{
    error::{Code, Result},
    routes,
};

impl Site {
    /// What the sessions of this directory wait for.
    pub async fn pending_inputs(&self) -> Result<Vec<Input>> {
        let (permissions, questions): (Vec<Input>, Vec<Input>) =
            tokio::try_join!(self.permission_requests(), self.fetch(routes::QuestionList))?;
        Ok([permissions, questions].concat())
    }

    /// The same without those that 1.x still lists after their turn was aborted.
    pub async fn live_inputs(&self) -> Result<Vec<Input>> {
        let (inputs, busy) = tokio::try_join!(self.pending_inputs(), self.busy_sessions())?;
        let is_live = |input: &Input| {
            self.dialect() == Dialect::V2 || busy.iter().any(|busy| busy.id == input.session_id)
        };
        Ok(inputs.into_iter().filter(is_live).collect())
    }

    pub async fn answer(&self, input: &Input, response: &Response) -> Result<()> {
        response.check(input)?;
        let (session_id, request_id, message) =
            (&input.session_id, &input.id, response.message.as_deref());
        let sent = match &input.request {
            Request::Permission { .. } => {
                let reply = text(&json!(response.reply.unwrap_or(Decision::Reject)));
                if response.reply == Some(Decision::Always) {
                    self.connection.directories.pin(self.directory());
                }
                self.call(routes::PermissionReply {
                    session_id,
                    request_id,
                    reply: &reply,
                    message,
                })
                .await
            }
            Request::Question { questions } if response.rejects() => {
                // Neither host marks the call as refused when the model is given a message.
                let message =
                    message.map(|message| format!("{OUR_REFUSAL} the question: {message}"));
                match message.as_deref() {
                    // On 1.x a dismissal ends the turn, so the message has to come as an answer.
                    Some(message) if self.dialect() == Dialect::V1 => {
                        let (answers, values) =
                            (json!(vec![[message]; questions.len()]), json!({}));
                        self.call(routes::QuestionReply { session_id, request_id, answers, values })
                            .await
                    }
                    message => {
                        self.call(routes::QuestionReject { session_id, request_id, message }).await
                    }
                }
            }
            Request::Question { questions } => {
                let (answers, values) = response.by_position_and_key(questions)?;
                self.call(routes::QuestionReply {
                    session_id,
                    request_id,
                    answers: json!(answers),
                    values: values.into(),
                })
                .await
            }
        };
        match sent {
            // Rejecting one request rejects the others of its session too.
            Err(error)
                if matches!(error.code, Code::NotFound | Code::Conflict) && response.rejects() =>
            {
                Ok(())
            }
            Err(error) if matches!(error.code, Code::NotFound | Code::Conflict) => {
                Err(not_pending(request_id))
            }
            other => other.map(drop),
        }
    }
}
