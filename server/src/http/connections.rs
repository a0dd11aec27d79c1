//! Accepts a bounded number of connections, and winds them down.

use std::time::Duration;

use axum::{Router, http::StatusCode};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;

use super::refusal;

/// Also how long an idle connection is kept.
const TIME_FOR_HEAD: Duration = Duration::from_secs(30);
const TIME_TO_READ: Duration = Duration::from_secs(30);
const TIME_TO_FINISH: Duration = Duration::from_secs(5);
const MAX_HEAD_BYTES: usize = 64 << 10;
/// This many connections over the limit are told so; further ones are closed.
const MAX_TURNED_AWAY: usize = 64;
/// Accepting fails at once for as long as file descriptors are short.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

pub async fn serve(socket: TcpListener, router: Router, limit: usize, stop: &CancellationToken) {
    let busy = Router::new().fallback(async || {
        let why = "The server has too many connections. Try again, or raise --max-connections.";
        refusal(StatusCode::SERVICE_UNAVAILABLE, why)
    });
    let (mut served, mut turned_away) = (JoinSet::new(), JoinSet::new());
    while let Some(accepted) = stop.run_until_cancelled(socket.accept()).await {
        while served.try_join_next().or_else(|| turned_away.try_join_next()).is_some() {}
        match accepted {
            Ok((stream, _)) if served.len() < limit => {
                served.spawn(converse(stream, router.clone(), stop.clone()));
            }
            Ok((stream, _)) if turned_away.len() < MAX_TURNED_AWAY => {
                turned_away.spawn(converse(stream, busy.clone(), stop.clone()));
            }
            Ok(_) => {}
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
            }
        }
    }
    drop(socket);
    let finished = async { while served.join_next().await.is_some() {} };
    _ = tokio::time::timeout(TIME_TO_FINISH, finished).await;
}

async fn converse(stream: TcpStream, router: Router, stop: CancellationToken) {
    // An event stream is many small writes, each of which would wait for an acknowledgement.
    _ = stream.set_nodelay(true);
    // hyper would wait for ever on a client that has stopped reading.
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(TIME_TO_READ));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(TIME_FOR_HEAD)
        .max_buf_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(Box::pin(stream)), TowerToHyperService::new(router));
    tokio::pin!(connection);
    let ended = tokio::select! {
        ended = connection.as_mut() => ended,
        () = stop.cancelled() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = ended {
        tracing::debug!("a connection ended: {error}");
    }
}
