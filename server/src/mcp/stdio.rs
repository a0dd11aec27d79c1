//! Serves the one client on standard input and output.

use std::{
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use rmcp::{ServiceExt, transport::io::stdio_pipes};
use tokio::io::{AsyncRead, ReadBuf};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Server;
use crate::app::App;

/// After the end of input, rmcp would give open calls 5 s, by when a client has killed us.
const TIME_TO_ANSWER: Duration = Duration::from_millis(300);

pub async fn serve(app: &Arc<App>) {
    let (input, output) = stdio_pipes();
    let closed = CancellationToken::new();
    let input = Watched { input, open: Some(closed.clone().drop_guard()) };
    let serving = async {
        match (Server { app: app.clone(), client: Arc::default() }).serve((input, output)).await {
            Ok(service) => drop(service.waiting().await),
            Err(error) => tracing::info!("the client left before starting: {error}"),
        }
    };
    tokio::select! {
        () = serving => {}
        () = async { closed.cancelled().await; tokio::time::sleep(TIME_TO_ANSWER).await } => {}
    }
}

/// Input that tells when it has ended.
struct Watched<R> {
    input: R,
    open: Option<DropGuard>,
}

impl<R: AsyncRead + Unpin> AsyncRead for Watched<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let polled = Pin::new(&mut self.input).poll_read(context, buffer);
        if polled.is_ready() && room > 0 && buffer.remaining() == room {
            self.open = None;
        }
        polled
    }
}
