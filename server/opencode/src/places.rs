//! Finds a folder or a session on a host, with the same errors from both dialects.

use std::sync::Arc;

use super::{Host, Site};
use crate::{
    error::{Code, Error, Result, excerpt},
    routes,
};

/// Opens a directory that exists. An empty one is the host's own.
pub async fn open_existing(host: &Arc<Host>, directory: &str) -> Result<Site> {
    let missing =
        || Code::CwdNotExists.error(format!("The folder {} does not exist.", excerpt(directory)));
    if directory.is_empty() {
        let paths = Site::open(host, "").await?.call(routes::DirectoryPaths).await?;
        return Site::open(host, paths["directory"].as_str().unwrap_or_default()).await;
    }
    match dunce::canonicalize(directory).ok().filter(|_| !host.remote) {
        Some(real) if real.is_dir() => Site::open(host, &real.to_string_lossy()).await,
        Some(_) => Err(Code::CwdNotExists.error(format!("{directory} is a file, not a folder."))),
        None if host.attach.is_none() => Err(missing()),
        // Even a loopback URL may lead into a container or through a tunnel.
        None => {
            let site = Site::open(host, directory).await?;
            match site.call(routes::DirectoryProbe).await {
                Err(error)
                    if matches!(
                        error.code,
                        Code::HostError
                            | Code::NotFound
                            | Code::InvalidArgument
                            | Code::CwdNotExists
                    ) =>
                {
                    // 1.x would remember the folder as missing after it has been created.
                    _ = site.call(routes::DirectoryRelease).await;
                    Err(missing())
                }
                other => other.map(|_| site),
            }
        }
    }
}

/// The directory in which a session works.
pub async fn session_directory(host: &Arc<Host>, session_id: &str) -> Result<String> {
    if !session_id.starts_with("ses") {
        return Err(no_session(session_id));
    }
    let found = Site::open(host, "").await?.fetch(routes::SessionDirectory { session_id }).await;
    found.map_err(|error| {
        if matches!(error.code, Code::NotFound | Code::SessionNotFound) {
            no_session(session_id)
        } else {
            error
        }
    })
}

pub fn no_session(id: &str) -> Error {
    Code::SessionNotFound.error(format!("There is no session `{}`.", excerpt(id)))
}
