//! Both ends of the desk's socket. A connection carries one question and its answer, each a line of JSON.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    desk::{Desk, Question},
    limits::refusal,
    run_folder::{SHELL, SOCKET},
};

/// A command that a supervised host wants to run.
pub struct ShellCall {
    pub ticket: String,
    /// It starts with `bash`.
    pub argv: Vec<OsString>,
}

/// `None` unless this process was started as a supervised host's shell. After an error the command must not run.
pub fn shell_call() -> Option<Result<ShellCall, String>> {
    let mut args = std::env::args_os();
    let link = PathBuf::from(args.next()?);
    if link.file_name()? != SHELL {
        return None;
    }
    let session = std::env::var("OPENCODE_SESSION_ID").unwrap_or_default();
    let ticket = ask(&link.with_file_name(SOCKET), &Question::Ticket { session })
        .unwrap_or_else(|error| Err(refusal(&format!("it does not answer: {error}."))));
    let argv = [SHELL.into()].into_iter().chain(args).collect();
    Some(ticket.map(|ticket| ShellCall { ticket, argv }))
}

#[cfg(unix)]
fn ask(socket: &Path, question: &Question) -> io::Result<Result<String, String>> {
    use std::io::Write;

    let mut stream = std::os::unix::net::UnixStream::connect(socket)?;
    stream.write_all((serde_json::to_string(question)? + "\n").as_bytes())?;
    Ok(serde_json::from_str(&io::read_to_string(stream)?)?)
}

/// Answers until the returned task is dropped.
#[cfg(unix)]
pub(crate) fn serve(desk: Arc<Desk>) -> io::Result<tokio_util::task::AbortOnDropHandle<()>> {
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

    async fn converse(desk: Arc<Desk>, mut stream: tokio::net::UnixStream) -> io::Result<()> {
        let mut line = String::new();
        BufReader::new(&mut stream).read_line(&mut line).await?;
        let answer = match serde_json::from_str(&line) {
            Ok(question) => desk.answer(question).await,
            Err(error) => Err(format!("it cannot read the call: {error}.")),
        };
        let answer = serde_json::to_string(&answer.map_err(|why| refusal(&why)))? + "\n";
        stream.write_all(answer.as_bytes()).await
    }

    let listener = tokio::net::UnixListener::bind(&desk.socket)?;
    Ok(tokio_util::task::AbortOnDropHandle::new(tokio::spawn(async move {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(converse(desk.clone(), stream))),
                // We are out of file descriptors, which may pass.
                Err(_) => tokio::time::sleep(std::time::Duration::from_millis(50)).await,
            }
        }
    })))
}

#[cfg(not(unix))]
fn ask(_: &Path, _: &Question) -> io::Result<Result<String, String>> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(unix))]
pub(crate) fn serve(_: Arc<Desk>) -> io::Result<tokio_util::task::AbortOnDropHandle<()>> {
    Err(io::ErrorKind::Unsupported.into())
}
