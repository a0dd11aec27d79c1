//! Whether OpenCode is ready for work.

use std::collections::BTreeMap;

use super::prelude::*;
use crate::{
    opencode::records::{Agent, Model},
    routing::{Purpose, models::Models},
};

#[handler]
async fn opencode_setup(call: &Call, args: args::OpencodeSetup) -> Result<Reply> {
    let site = call.site_for(Purpose::Looking, args.directory.as_deref(), None).await?;
    site.forget_cached(routes::ModelList).await;
    let (health, models, agents): (_, Vec<Model>, Vec<Agent>) = tokio::try_join!(
        site.call(routes::HostHealth),
        site.fetch(routes::ModelList),
        site.fetch(routes::AgentList)
    )?;
    let mut providers = BTreeMap::<&str, usize>::new();
    models.iter().for_each(|model| *providers.entry(&model.choice.provider).or_default() += 1);
    let default = async {
        Models::for_prompt(&site, &call.app.settings, Default::default())?.checked_default().await
    };
    let (default, problem) = match default.await {
        _ if models.is_empty() => {
            (None, Some(Code::ProviderAuth.error("OpenCode has no provider signed in.")))
        }
        Ok(default) => (default, None),
        Err(error) => (None, Some(error)),
    };
    Ok(Reply::Json(json!({ "data": {
        "ready": problem.is_none(),
        "problem": problem,
        "version": health["version"],
        "url": site.url(),
        "startedByOcmcp": site.is_ours(),
        "directory": site.directory(),
        "defaultModel": default.map(|model| model.to_string()),
        "modelsByProvider": providers,
        "agents": agents.iter().filter(|agent| !agent.hidden).map(|agent| &agent.name).collect::<Vec<_>>(),
    }})))
}
