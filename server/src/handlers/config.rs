//! Changing OpenCode's config.

use super::prelude::*;
use crate::opencode::ConfigScope;

#[handler]
async fn opencode_config_update(call: &Call, args: args::OpencodeConfigUpdate) -> Result<Reply> {
    let scope = match args.scope {
        args::OpencodeConfigUpdateScope::Project => ConfigScope::Project,
        args::OpencodeConfigUpdateScope::Global => ConfigScope::Global,
    };
    let site = call.site(args.directory.as_deref(), None).await?;
    Ok(Reply::Json(json!({ "data": site.update_config(&args.config, scope).await? })))
}
