//! Listening to a host's raw events.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::prelude::*;
use crate::opencode::{Site, secrets::mask, shaping::object};

#[handler]
async fn opencode_events_poll(call: &Call, args: args::OpencodeEventsPoll) -> Result<Reply> {
    let site = call.site(args.directory.as_deref(), None).await?;
    // Reading the config makes its secrets known, should an event quote one.
    let (mut stream, _) = tokio::try_join!(site.all_events(), site.call(routes::ConfigRead))?;
    let end = Instant::now() + Duration::from_millis(args.duration_ms as u64);
    let (mut events, mut missed) = (Vec::new(), false);
    while events.len() < args.max_events && Instant::now() < end {
        let Ok(received) = timeout_at(end, stream.recv()).await else { break };
        let Ok(event) = received else {
            missed = true;
            continue;
        };
        let directory = directory_of(&site, &event.directory, event.session()).await;
        let is_elsewhere = directory.as_ref().is_some_and(|own| own != site.directory());
        if args.scope == args::OpencodeEventsPollScope::Global || !is_elsewhere {
            let fields = vec![
                ("type", json!(event.kind)),
                ("directory", json!(directory)),
                ("data", mask(&event.data)),
            ];
            events.push(object(fields));
        }
    }
    let partial = missed || events.len() == args.max_events;
    Ok(Reply::Json(json!({ "events": events, "partial": partial, "scope": args.scope })))
}

/// Nothing for an event of the whole host.
async fn directory_of(site: &Site, named: &str, session: Option<&str>) -> Option<String> {
    if !named.is_empty() {
        return Some(named.into());
    }
    site.fetch(routes::SessionDirectory { session_id: session? }).await.ok()
}
