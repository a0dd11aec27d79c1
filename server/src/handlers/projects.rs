//! Making a folder a project.

use std::path::{Component, Path};

use ocmcp_tree::Guard;

use super::prelude::*;
use crate::settings::expand_home;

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
    Guard::new(Vec::new()).check_new_folder(folder)?;
    std::fs::create_dir_all(folder).map_err(|error| {
        Code::CwdNotExists.error(format!("{} cannot be created: {error}.", folder.display()))
    })
}
