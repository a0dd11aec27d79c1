//! Puts a worker's permission requests and questions to the person at the terminal.

use std::io::{self, IsTerminal};

use super::{account::printable, progress::with_progress};
use crate::{
    error::{Code, Result},
    handlers::waiting::{LONGEST_WAIT_SECONDS, wait_for},
    opencode::input::{Decision, Input, Question, Request, Response},
    task::Task,
    tools::Call,
};

pub fn can_be_asked() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal()
}

/// The job once it has ended.
pub async fn answer_until_end(call: &Call, id: &str) -> Result<Task> {
    let jobs = call.app.jobs().await?;
    loop {
        let task = with_progress(call, wait_for(call, id.into(), LONGEST_WAIT_SECONDS)).await?;
        if task.has_ended() {
            return Ok(task);
        }
        let Some(input) = task.progress.inputs.first() else { continue };
        match jobs.answer(id, vec![ask(input).await]).await {
            Err(error)
                if matches!(
                    error.code,
                    Code::InvalidArgument | Code::RequestNotPending | Code::Conflict
                ) =>
            {
                eprintln!("{}", error.message);
            }
            other => drop(other?),
        }
    }
}

/// An empty answer, or the end of input, refuses.
async fn ask(input: &Input) -> Response {
    let (accepted, refused) = (
        Response { id: input.id.clone(), ..Response::default() },
        Response::rejection(input, None),
    );
    match &input.request {
        Request::Permission { permission, patterns, .. } => {
            let prompt = format!(
                "The worker asks for `{permission}` on {}. Allow it once? [y/N]",
                patterns.join(", ")
            );
            match read_answer(&prompt).await.to_lowercase().as_str() {
                "y" | "yes" => Response { reply: Some(Decision::Once), ..accepted },
                _ => refused,
            }
        }
        Request::Question { questions } => {
            let mut answers = Vec::new();
            for question in questions {
                match read_answer(&menu(question)).await.as_str() {
                    "" => return refused,
                    typed => answers.push(chosen(question, typed)),
                }
            }
            Response { answers: Some(answers), ..accepted }
        }
    }
}

fn menu(question: &Question) -> String {
    let options = question.options.iter().zip(1..);
    let options: String =
        options.map(|(option, number)| format!("\n  {number}. {}", option.label)).collect();
    format!("The worker asks: {}{options}\nYour answer (empty to decline):", question.question)
}

/// The options with these numbers, or else the words as typed.
fn chosen(question: &Question, typed: &str) -> Vec<String> {
    let label = |number: &str| {
        let index = number.parse::<usize>().ok()?.checked_sub(1)?;
        Some(question.options.get(index)?.label.clone())
    };
    let numbers = typed.split([' ', ',']).filter(|word| !word.is_empty());
    numbers.map(label).collect::<Option<_>>().unwrap_or_else(|| vec![typed.into()])
}

async fn read_answer(prompt: &str) -> String {
    eprint!("{} ", printable(prompt));
    let line = crate::blocking(|| io::stdin().lines().next()).await;
    line.and_then(io::Result::ok).unwrap_or_default().trim().into()
}
