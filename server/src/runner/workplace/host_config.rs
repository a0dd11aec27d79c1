//! Keeps OpenCode from working in a reused copy with the config that an earlier task had there.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use parking_lot::Mutex;
use tokio::task::block_in_place;

use crate::{
    error::Result,
    opencode::{Host, Site},
    spec::routes,
};

/// What OpenCode reads only when it first loads a directory, there and in the folders above.
const READ_ONCE: [&str; 5] =
    ["opencode.json", "opencode.jsonc", ".opencode", ".claude/skills", ".agents/skills"];

/// Each file with its size and modification time.
type Stamps = BTreeMap<PathBuf, (u64, Option<SystemTime>)>;

/// By the copy's folder and the host's key.
static LOADED: Mutex<BTreeMap<(PathBuf, String), Stamps>> = Mutex::new(BTreeMap::new());

/// Has the host load `folder` anew if its config has changed. That takes about a second, so it is not done each time.
pub async fn refresh_host_config(host: &Arc<Host>, folder: &Path, top: &Path) -> Result<()> {
    let mut now = Stamps::new();
    let folders = folder.ancestors().take_while(|above| above.starts_with(top));
    let places = folders.flat_map(|above| READ_ONCE.map(|name| above.join(name)));
    block_in_place(|| places.for_each(|place| add_stamps(place, &mut now)));

    let key = (folder.to_owned(), host.key().to_owned());
    let site = Site::open(host, &folder.to_string_lossy()).await?;
    // An attached host may know the copy from another process.
    let is_current = LOADED.lock().get(&key).map_or(site.is_ours(), |then| *then == now);
    if !is_current {
        site.call(routes::DirectoryRelease).await?;
    }
    let mut loaded = LOADED.lock();
    loaded.retain(|(folder, _), _| folder.exists());
    loaded.insert(key, now);
    Ok(())
}

fn add_stamps(path: PathBuf, stamps: &mut Stamps) {
    let Ok(metadata) = path.metadata() else { return };
    if metadata.is_file() {
        stamps.insert(path, (metadata.len(), metadata.modified().ok()));
    } else if !path.is_symlink() && !path.ends_with("node_modules") {
        let entries = fs::read_dir(path).into_iter().flatten().flatten();
        entries.for_each(|entry| add_stamps(entry.path(), stamps));
    }
}
