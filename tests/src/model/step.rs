//! What the model can be told to do.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::refusal::{Refusal, Refused};
use super::reply::{Call, Ending, Reply, ToolCall};
use crate::{Dialect, Gate, Script};

/// One reply of the model, or a wait before the next reply.
#[derive(Clone)]
pub struct Step {
    pub(super) action: Action,
    pub(super) repeats: usize,
}

#[derive(Clone)]
pub(super) enum Action {
    Reply(Reply),
    Refuse(Refusal),
    Wait(Gate),
    Pause(Duration),
    ByModel(Vec<(String, Vec<Step>)>),
}

impl Step {
    /// Answers, which ends the turn.
    pub fn say(text: impl Into<String>) -> Self {
        Self::reply(text, Ending::Finish("stop"))
    }

    /// Sends text that ends with the finish reason `length`.
    pub fn say_until_limit(text: impl Into<String>) -> Self {
        Self::reply(text, Ending::Finish("length"))
    }

    /// Sends text, then breaks the connection.
    pub fn say_then_disconnect(text: impl Into<String>) -> Self {
        Self::reply(text, Ending::Disconnect)
    }

    /// Sends text, then nothing more until the host gives up.
    pub fn say_then_stall(text: impl Into<String>) -> Self {
        Self::reply(text, Ending::Stall)
    }

    pub fn write(path: impl AsRef<Path>, content: &str) -> Self {
        Self::file_tool("write", path.as_ref(), json!({ "content": content }))
    }

    pub fn edit(path: impl AsRef<Path>, old: &str, new: &str) -> Self {
        Self::file_tool("edit", path.as_ref(), json!({ "oldString": old, "newString": new }))
    }

    /// Applies a patch in OpenAI's form, from `*** Begin Patch` to `*** End Patch`. Only a model
    /// such as `gpt-5-mini` has this tool, and it then has neither `write` nor `edit`.
    pub fn patch(text: &str) -> Self {
        Self::call(|dialect| (dialect.pick("apply_patch", "patch"), json!({ "patchText": text })))
    }

    /// Writes a to-do list, which changes nothing in the project.
    pub fn todo() -> Self {
        let item = json!({ "content": "Do the work", "status": "completed", "priority": "high" });
        Self::tool("todowrite", json!({ "todos": [item] }))
    }

    /// Makes the tool calls of all the steps in one reply.
    #[track_caller]
    pub fn together(steps: impl IntoIterator<Item = Step>) -> Self {
        let calls = steps.into_iter().flat_map(|mut step| std::mem::take(step.calls()));
        Self::reply("", Ending::Calls(calls.collect()))
    }

    pub fn read(path: impl AsRef<Path>) -> Self {
        Self::file_tool("read", path.as_ref(), json!({}))
    }

    pub fn grep(pattern: &str) -> Self {
        Self::tool("grep", json!({ "pattern": pattern }))
    }

    pub fn shell(command: &str) -> Self {
        Self::call(|dialect| (dialect.pick("bash", "shell"), json!({ "command": command })))
    }

    /// Starts a subagent, such as `general` or `explore`, that follows its own script.
    pub fn subagent(agent: &str, script: &Script) -> Self {
        Self::call(|dialect| {
            let (name, key) = dialect.pick(("task", "subagent_type"), ("subagent", "agent"));
            (name, json!({ key: agent, "description": "Subtask", "prompt": script.prompt() }))
        })
    }

    pub fn question(text: &str, options: &[&str]) -> Self {
        Self::questions([Question::new(text, options)])
    }

    pub fn questions(questions: impl IntoIterator<Item = Question>) -> Self {
        let questions: Vec<_> = questions.into_iter().map(|question| question.0).collect();
        Self::tool("question", json!({ "questions": questions }))
    }

    /// Calls any tool, offered or not, in the same way on both dialects.
    pub fn tool(name: &str, arguments: Value) -> Self {
        Self::call(|_| (name, arguments.clone()))
    }

    /// Fails the request, once unless [`Step::times`] or [`Step::forever`] says otherwise.
    pub fn status(status: u16) -> Self {
        let body = json!({ "error": { "message": format!("Scripted failure {status}") } });
        Self::once(Action::Refuse(Refusal::new(status, body)))
    }

    /// Fails the request as a real provider does, as often as a [`Step::status`].
    pub fn refusal(refused: Refused) -> Self {
        Self::once(Action::Refuse(refused.into()))
    }

    /// Sends nothing for this long, then goes on to the next step.
    pub fn pause(time: Duration) -> Self {
        Self::once(Action::Pause(time))
    }

    /// Holds the request until the gate opens, then goes on to the next step.
    pub fn gate(gate: &Gate) -> Self {
        Self::once(Action::Wait(gate.clone()))
    }

    /// Takes the steps listed for the requested model id, such as `spare`. Other models skip this step.
    pub fn by_model<'a>(branches: impl IntoIterator<Item = (&'a str, Vec<Step>)>) -> Self {
        let branches = branches.into_iter().map(|(model, steps)| (model.to_owned(), steps));
        Self::once(Action::ByModel(branches.collect()))
    }

    /// Puts text before a tool call, in the same reply.
    #[track_caller]
    pub fn after_saying(mut self, preface: &str) -> Self {
        self.as_reply().text.insert_str(0, preface);
        self
    }

    /// Streams reasoning for this long first. A longer text comes in more pieces, up to ten a second.
    #[track_caller]
    pub fn after_thinking(mut self, thoughts: &str, time: Duration) -> Self {
        self.as_reply().thinking = Some((thoughts.into(), time));
        self
    }

    /// Takes this long to write the arguments of each of the step's tool calls.
    #[track_caller]
    pub fn slowly(mut self, time: Duration) -> Self {
        self.calls().iter_mut().for_each(|call| call.writing_time = time);
        self
    }

    /// Reports this many input tokens. With 199,000 the context is full, and the host compacts it.
    #[track_caller]
    pub fn with_input_tokens(mut self, count: u64) -> Self {
        self.as_reply().input_tokens = count;
        self
    }

    /// Adds `Retry-After` to a [`Step::status`].
    #[track_caller]
    pub fn retry_after(mut self, seconds: u64) -> Self {
        self.as_refusal().retry_after = Some(seconds);
        self
    }

    /// Replaces the body of a [`Step::status`] with text or JSON.
    #[track_caller]
    pub fn body(mut self, body: impl ToString) -> Self {
        self.as_refusal().body = body.to_string();
        self
    }

    /// Answers this many requests with the step.
    #[track_caller]
    pub fn times(self, repeats: usize) -> Self {
        let is_answer = matches!(self.action, Action::Reply(_) | Action::Refuse(_));
        assert!(is_answer, "only a reply or a status can repeat");
        Self { repeats, ..self }
    }

    /// Answers every further request with the step.
    #[track_caller]
    pub fn forever(self) -> Self {
        self.times(usize::MAX)
    }

    #[track_caller]
    fn as_reply(&mut self) -> &mut Reply {
        let Action::Reply(reply) = &mut self.action else {
            panic!("this applies only to a reply");
        };
        reply
    }

    #[track_caller]
    fn calls(&mut self) -> &mut Vec<Call> {
        let Ending::Calls(calls) = &mut self.as_reply().ending else {
            panic!("this applies only to a tool call");
        };
        calls
    }

    #[track_caller]
    fn as_refusal(&mut self) -> &mut Refusal {
        let Action::Refuse(refusal) = &mut self.action else {
            panic!("this applies only to Step::status and Step::refusal");
        };
        refusal
    }

    fn once(action: Action) -> Self {
        Self { action, repeats: 1 }
    }

    fn reply(text: impl Into<String>, ending: Ending) -> Self {
        Self::once(Action::Reply(Reply::new(text, ending)))
    }

    fn call<'a>(describe: impl Fn(Dialect) -> (&'a str, Value)) -> Self {
        let [v1, v2] = Dialect::ALL
            .map(describe)
            .map(|(name, arguments)| ToolCall { name: name.to_owned(), arguments });
        Self::reply("", Ending::Calls(vec![Call { v1, v2, writing_time: Duration::ZERO }]))
    }

    fn file_tool(name: &str, path: &Path, arguments: Value) -> Self {
        Self::call(|dialect| {
            let mut arguments = arguments.clone();
            arguments[dialect.pick("filePath", "path")] = json!(path);
            (name, arguments)
        })
    }
}

/// One question of a [`Step::questions`].
pub struct Question(Value);

impl Question {
    pub fn new(text: &str, options: &[&str]) -> Self {
        let option = |label| json!({ "label": label, "description": format!("Choose {label}") });
        let options: Vec<_> = options.iter().map(option).collect();
        Self(json!({ "question": text, "header": "Question", "options": options }))
    }

    /// Lets the answer hold several options.
    pub fn multiple(mut self) -> Self {
        self.0["multiple"] = json!(true);
        self
    }
}
