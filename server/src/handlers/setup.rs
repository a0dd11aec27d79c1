//! Whether OpenCode is ready for work.

use std::collections::BTreeMap;

use super::prelude::*;
use crate::{
    opencode::records::{Agent, Model},
    routing::models::{Wanted, choose_model},
};

#[handler]
async fn opencode_setup(call: &Call, args: args::OpencodeSetup) -> Result<Reply> {
    let site = call.site(args.directory.as_deref(), None).await?;
    site.forget_cached(routes::ModelList).await;
    let (health, models, agents, hosts_default): (_, Vec<Model>, Vec<Agent>, _) = tokio::try_join!(
        site.call(routes::HostHealth),
        site.fetch(routes::ModelList),
        site.fetch(routes::AgentList),
        site.call(routes::ModelDefault)
    )?;
    let mut providers = BTreeMap::<&str, usize>::new();
    models.iter().for_each(|model| *providers.entry(&model.choice.provider).or_default() += 1);
    let mut default = Wanted::by_default(&call.app.settings);
    default.id = default.id.or(hosts_default.as_str().filter(|_| default.provider.is_none()));
    let (default, problem) = match choose_model(&site, Wanted::default(), None, default).await {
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
