//! Serves the one client on standard input and output.

use std::{sync::Arc, time::Duration};

use rmcp::{ServiceExt, transport::io::stdio_pipes};
use tokio_util::sync::CancellationToken;

use super::{Server, lines::Lines};
use crate::app::App;

/// After the end of input, rmcp would give open calls 5 s, by when a client has killed us.
const TIME_TO_ANSWER: Duration = Duration::from_millis(300);

pub async fn serve(app: &Arc<App>) {
    let (input, output) = stdio_pipes();
    let closed = CancellationToken::new();
    let lines = Lines::new(input, output, closed.clone().drop_guard());
    let serving = async {
        match (Server { app: app.clone(), client: Arc::default() }).serve(lines).await {
            Ok(service) => drop(service.waiting().await),
            Err(error) => tracing::info!("the client left before starting: {error}"),
        }
    };
    tokio::select! {
        () = serving => {}
        () = async { closed.cancelled().await; tokio::time::sleep(TIME_TO_ANSWER).await } => {}
    }
}
