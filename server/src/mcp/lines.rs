//! JSON-RPC as one message to a line, in place of rmcp's transport, which leaves some requests unanswered.

use std::{io, mem::take, sync::Arc};

use futures::SinkExt;
use rmcp::{
    ErrorData, RoleServer,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use serde::Serialize;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, BufReader},
    sync::Mutex,
    task::JoinHandle,
};
use tokio_util::{
    codec::{FramedWrite, LinesCodec},
    sync::DropGuard,
};

use super::{
    envelope::Scanner,
    incoming::{self, Incoming},
};

const MAX_LINE_BYTES: usize = 16 << 20;

/// rmcp drops a `receive` or a `send` whenever it has something else to do, so all that is half
/// read or half written is kept here.
pub struct Lines<R, W> {
    input: BufReader<R>,
    line: Vec<u8>,
    /// What has been seen of a line that is too long to keep.
    overlong: Option<Scanner>,
    /// Dropped at the end of input.
    open: Option<DropGuard>,
    output: Arc<Mutex<FramedWrite<W, LinesCodec>>>,
    /// A refusal that is being written. Reading waits for it, so refusals cannot pile up.
    refusing: Option<JoinHandle<io::Result<()>>>,
}

impl<R: AsyncRead + Unpin, W: AsyncWrite + Send + Unpin + 'static> Lines<R, W> {
    pub fn new(input: R, output: W, open: DropGuard) -> Self {
        Self {
            input: BufReader::new(input),
            line: Vec::new(),
            overlong: None,
            open: Some(open),
            output: Arc::new(FramedWrite::new(output, LinesCodec::new()).into()),
            refusing: None,
        }
    }

    /// Nothing at the end of input.
    async fn next_line(&mut self) -> Option<Incoming> {
        loop {
            let room = MAX_LINE_BYTES + 1 - self.line.len();
            (&mut self.input).take(room as u64).read_until(b'\n', &mut self.line).await.ok()?;
            let mut line = take(&mut self.line);
            if line.len() > MAX_LINE_BYTES && !line.ends_with(b"\n") {
                self.overlong.get_or_insert_default().feed(&line);
            } else if let Some(mut scanner) = self.overlong.take() {
                scanner.feed(&line);
                let why = format!(
                    "The message is over {} MiB. Name files instead of quoting them.",
                    MAX_LINE_BYTES >> 20
                );
                return Some(incoming::refuse(scanner, ErrorData::invalid_request(why, None)));
            } else if line.is_empty() {
                return None;
            } else if !line.trim_ascii().is_empty() {
                return Some(incoming::read(&mut line));
            }
        }
    }

    fn write<M: Serialize>(
        &self,
        message: M,
    ) -> impl Future<Output = io::Result<()>> + use<R, W, M> {
        let (output, line) = (self.output.clone(), serde_json::to_string(&message));
        async move { output.lock().await.send(line?).await.map_err(io::Error::other) }
    }
}

impl<R: AsyncRead + Send + Unpin + 'static, W: AsyncWrite + Send + Unpin + 'static>
    Transport<RoleServer> for Lines<R, W>
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.write(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(refusing) = &mut self.refusing {
                _ = refusing.await;
                self.refusing = None;
            }
            match self.next_line().await {
                Some(Incoming::Message(message)) => return Some(*message),
                Some(Incoming::Refused(answer)) => {
                    self.refusing = Some(tokio::spawn(self.write(answer)))
                }
                Some(Incoming::Dropped) => {}
                None => {
                    self.open = None;
                    return None;
                }
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        SinkExt::<String>::flush(&mut *self.output.lock().await).await.map_err(io::Error::other)
    }
}
