//! Making a folder a project.

use std::path::{Component, Path};

use super::prelude::*;
use crate::settings::expand_home;

const SYSTEM_FOLDERS: [&str; 11] = [
    "/bin",
    "/boot",
    "/dev",
    "/etc",
    "/lib",
    "/lib64",
    "/private/etc",
    "/proc",
    "/sbin",
    "/sys",
    "/usr",
];

#[handler]
async fn opencode_project_init(call: &Call, args: args::OpencodeProjectInit) -> Result<Reply> {
    let (site, created) = match call.site(Some(&args.path), None).await {
        Err(missing) if missing.code == Code::CwdNotExists => {
            // A folder made here is of no use to a host that does not share our files.
            if call.site(None, None).await?.local_folder().is_none() {
                return Err(missing.next("Create it on OpenCode's machine."));
            }
            create(&expand_home(&args.path))?;
            (call.site(Some(&args.path), None).await?, true)
        }
        opened => (opened?, false),
    };
    Ok(Reply::Json(json!({ "created": created, "data": site.call(routes::ProjectCurrent).await? })))
}

fn create(folder: &Path) -> Result<()> {
    if !folder.is_absolute() || folder.components().any(|part| part == Component::ParentDir) {
        return Err(Code::InvalidArgument.error("`path` must be absolute, and without `..`."));
    }
    let parent =
        folder.ancestors().find_map(|above| dunce::canonicalize(above).ok()).unwrap_or_default();
    if SYSTEM_FOLDERS.iter().any(|system| parent.starts_with(system)) {
        return Err(
            Code::GuardRefused.error(format!("{} belongs to the system.", parent.display()))
        );
    }
    std::fs::create_dir_all(folder).map_err(|error| {
        Code::CwdNotExists.error(format!("{} cannot be created: {error}.", folder.display()))
    })
}
