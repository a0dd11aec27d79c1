//! Fetches the default model once, at a pinned revision.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use ocmcp_base::lock::{Access, FileLock, keep_trying};
use sha2::{Digest, Sha256};
use tokio::{fs, io::AsyncWriteExt};

use crate::{Error, Result, Settings, blocking, error::root_cause};

const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";
const FILES: [Pinned; 2] = [
    Pinned {
        remote: "tokenizer.json",
        local: "tokenizer.json",
        bytes: 711_661,
        sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    },
    Pinned {
        remote: "onnx/model.onnx",
        local: "model.onnx",
        bytes: 90_387_606,
        sha256: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    },
];
pub const TOTAL_BYTES: u64 = FILES[0].bytes + FILES[1].bytes;
const SILENCE_LIMIT: Duration = Duration::from_secs(60);

/// Told how many of [`TOTAL_BYTES`] are here.
pub type Progress<'a> = &'a (dyn Fn(u64) + Sync);

struct Pinned {
    remote: &'static str,
    local: &'static str,
    bytes: u64,
    sha256: &'static str,
}

/// Returns the folder that holds the model.
pub async fn fetch(settings: &Settings, progress: Progress<'_>) -> Result<PathBuf> {
    let folder =
        settings.data_folder.join("models").join(format!("all-MiniLM-L6-v2-{REVISION:.8}"));
    let mut done = 0;
    for file in &FILES {
        let path = folder.join(file.local);
        if !file.is_at(&path).await {
            progress(0);
            // One process downloads while the others wait.
            let lock = keep_trying(|| FileLock::attempt(&folder.join("lock"), Access::Exclusive));
            let _turn = lock.await.map_err(|error| Error::path(&folder, error))?;
            if !file.is_at(&path).await {
                let endpoint = settings.hf_endpoint.trim_end_matches('/');
                let url = format!("{endpoint}/{REPOSITORY}/resolve/{REVISION}/{}", file.remote);
                file.download(&url, &path, &|bytes| progress(done + bytes)).await?;
            }
        }
        done += file.bytes;
    }
    Ok(folder)
}

impl Pinned {
    async fn is_at(&self, path: &Path) -> bool {
        fs::metadata(path).await.is_ok_and(|file| file.len() == self.bytes)
    }

    async fn download(&self, url: &str, path: &Path, progress: Progress<'_>) -> Result<()> {
        let refused = |cause: String| Error::ModelDownload { url: url.to_owned(), cause };
        let failed = |error: reqwest::Error| refused(root_cause(&error.without_url()));
        let partial = path.with_extension("partial");
        let unwritable = |error| Error::path(&partial, error);

        let client =
            reqwest::Client::builder().connect_timeout(SILENCE_LIMIT).read_timeout(SILENCE_LIMIT);
        let client = blocking(|| client.build()).await.map_err(failed)?;
        let mut response = client
            .get(url)
            .send()
            .await
            .and_then(|reply| reply.error_for_status())
            .map_err(failed)?;
        let mut file = fs::File::create(&partial).await.map_err(unwritable)?;
        let (mut hasher, mut bytes) = (Sha256::new(), 0);
        while let Some(piece) = response.chunk().await.map_err(failed)? {
            bytes += piece.len() as u64;
            hasher.update(&piece);
            if bytes > self.bytes {
                break;
            }
            file.write_all(&piece).await.map_err(unwritable)?;
            progress(bytes);
        }
        if format!("{:x}", hasher.finalize()) != self.sha256 {
            return Err(refused("its checksum is not the pinned one".to_owned()));
        }
        file.flush().await.map_err(unwritable)?;
        file.sync_all().await.map_err(unwritable)?;
        drop(file);
        fs::rename(&partial, path).await.map_err(unwritable)
    }
}
