//! Permission requests and questions, and the answers to them.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::shaping::text;
use crate::error::{Code, Error, Result, excerpt};

const NOBODY_THERE: &str =
    "Nobody is here to answer or approve this. Go on without it, or say what you need.";

/// Something that a session waits for.
#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    pub id: String,
    pub session_id: String,
    #[serde(flatten)]
    pub request: Request,
}

/// One line that says what is asked.
impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let asked = match &self.request {
            Request::Permission { permission, patterns, .. } if patterns.is_empty() => {
                format!("Allow `{permission}`?")
            }
            Request::Permission { permission, patterns, .. } => {
                format!("Allow `{permission}` for {}?", patterns.join(", "))
            }
            Request::Question { questions } => {
                let texts: Vec<&str> = questions.iter().map(|asked| &*asked.question).collect();
                texts.join(" ")
            }
        };
        let words = asked.split(|letter: char| letter.is_whitespace() || letter.is_control());
        let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        let start = excerpt(&line);
        write!(f, "{start}{}", if start.len() < line.len() { "…" } else { "" })
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Request {
    Permission {
        permission: String,
        patterns: Vec<String>,
        /// What `always` would approve.
        #[serde(default)]
        always: Vec<String>,
    },
    Question {
        questions: Vec<Question>,
    },
}

#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
pub struct Question {
    pub key: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub question: String,
    pub options: Vec<Choice>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
pub struct Choice {
    pub label: String,
    pub value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Once,
    Always,
    Reject,
}

/// A list for each question, in order.
type Answers = Vec<Vec<String>>;

/// An answer as callers give it.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Response {
    pub id: String,
    pub reply: Option<Decision>,
    pub reject: bool,
    pub answers: Option<Answers>,
    /// The same by each question's key.
    pub values: Option<Map<String, Value>>,
    /// With a rejection: what the model should do instead.
    pub message: Option<String>,
}

impl Response {
    pub fn rejection(input: &Input, message: Option<&str>) -> Self {
        Self {
            id: input.id.clone(),
            reject: true,
            message: message.map(Into::into),
            ..Self::default()
        }
    }

    /// The answer when nobody is there. It lets the turn go on, and decides nothing in the user's
    /// name: 2.x would store any choice in its form about web search, also a no, for good.
    pub fn unattended(input: &Input) -> Self {
        Self::rejection(input, Some(NOBODY_THERE))
    }

    pub(crate) fn rejects(&self) -> bool {
        self.reject || self.reply == Some(Decision::Reject)
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        let content =
            |response: &Self| (response.reply, response.answers.clone(), response.values.clone());
        self.rejects() == other.rejects() && (self.rejects() || content(self) == content(other))
    }

    /// Fails unless this is the right kind of answer for the input.
    pub fn check(&self, input: &Input) -> Result<()> {
        let accepts = matches!(self.reply, Some(Decision::Once | Decision::Always));
        let has_answers = self.answers.is_some() || self.values.is_some();
        match &input.request {
            _ if self.rejects() && (accepts || has_answers) => {
                Err(self.invalid("is both rejected and answered"))
            }
            _ if self.rejects() => Ok(()),
            _ if self.message.is_some() => {
                Err(self.invalid("takes a `message` only with a rejection"))
            }
            Request::Permission { .. } if accepts && !has_answers => Ok(()),
            Request::Permission { .. } => {
                Err(self.invalid("is a permission request; give `reply`: once, always or reject"))
            }
            Request::Question { .. } if accepts => {
                Err(self.invalid("is a question; give `answers`, or reject it"))
            }
            Request::Question { questions } => self.by_position_and_key(questions).map(drop),
        }
    }

    pub(crate) fn by_position_and_key(
        &self,
        questions: &[Question],
    ) -> Result<(Answers, Map<String, Value>)> {
        let answers = match (&self.answers, &self.values) {
            (Some(answers), None) if answers.len() == questions.len() => answers.clone(),
            (None, Some(values))
                if values
                    .keys()
                    .all(|key| questions.iter().any(|question| question.key == *key)) =>
            {
                let as_list = |value: &Value| {
                    value.as_array().map_or(vec![text(value)], |all| all.iter().map(text).collect())
                };
                questions
                    .iter()
                    .map(|question| values.get(&question.key).map(as_list).unwrap_or_default())
                    .collect()
            }
            _ => {
                let keys: Vec<&str> =
                    questions.iter().map(|question| question.key.as_str()).collect();
                return Err(self.invalid(&format!(
                    "needs `answers` with one list for each of its questions ({})",
                    keys.join(", ")
                )));
            }
        };
        let mut values = Map::new();
        for (question, chosen) in
            questions.iter().zip(&answers).filter(|(_, chosen)| !chosen.is_empty())
        {
            let value = question.typed(chosen).ok_or_else(|| {
                self.invalid(&format!("takes one {} for {}", question.kind, question.key))
            })?;
            values.insert(question.key.clone(), value);
        }
        Ok((answers, values))
    }

    fn invalid(&self, why: &str) -> Error {
        Code::InvalidArgument.error(format!("The input {} {why}.", self.id))
    }
}

impl Question {
    fn typed(&self, chosen: &[String]) -> Option<Value> {
        let value_of = |word: &String| {
            self.options
                .iter()
                .find(|option| option.label == *word)
                .map_or(word, |option| &option.value)
                .clone()
        };
        match (self.kind.as_str(), chosen) {
            ("multiselect", _) => Some(chosen.iter().map(value_of).collect()),
            ("number" | "integer" | "boolean", [only]) => serde_json::from_str(only).ok(),
            (_, [only]) => Some(value_of(only).into()),
            _ => None,
        }
    }
}

pub fn not_pending(id: &str) -> Error {
    Code::RequestNotPending.error(format!("Nothing waits for an answer to `{}`.", excerpt(id)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_input_is_told_in_one_short_line() {
        let permission = |pattern: &str| json!({ "kind": "permission", "permission": "bash", "patterns": [pattern, "ls"] });
        let question =
            |text: &str| json!({ "key": "q", "type": "string", "question": text, "options": [] });
        let cases = [
            (permission("cat <<E\n\ta\u{7}\nE"), "Allow `bash` for cat <<E a E, ls?".to_owned()),
            (permission(&"é".repeat(500)), format!("Allow `bash` for {}…", "é".repeat(91))),
            (
                json!({ "kind": "question", "questions": [question("Colour?"), question("Size?")] }),
                "Colour? Size?".into(),
            ),
        ];
        for (request, line) in cases {
            let request = serde_json::from_value(request).unwrap();
            assert_eq!(Input { id: "i".into(), session_id: "s".into(), request }.to_string(), line);
        }
    }
}
