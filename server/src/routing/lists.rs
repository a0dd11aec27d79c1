//! Finds things in a host's cached lists, before a turn is spent on a wrong name.

use serde::de::DeserializeOwned;

use crate::{
    error::{Code, Result, excerpt, nearest},
    opencode::{Site, records::Agent, route::RouteCall},
    spec::routes,
};

/// The named agent, or the one that the host uses by default.
pub async fn find_agent(site: &Site, name: Option<&str>) -> Result<Agent> {
    let pick = |agents: Vec<Agent>| {
        let fits = |agent: &&Agent| {
            name.map_or(!agent.hidden && agent.mode != "subagent", |name| name == agent.name)
        };
        agents.iter().find(fits).cloned().ok_or_else(|| {
            let name = name.unwrap_or_default();
            let known = nearest(
                name,
                agents.iter().filter(|agent| !agent.hidden).map(|agent| &agent.name),
                10,
            );
            Code::AgentNotFound
                .error(format!("OpenCode has no agent `{}`. Available: {known}.", excerpt(name)))
        })
    };
    find_refreshing(site, || routes::AgentList, pick).await
}

/// Searches a cached list, and the host's own before giving up: what is wanted may be new.
pub(super) async fn find_refreshing<C: RouteCall, L: DeserializeOwned, T>(
    site: &Site,
    list: impl Fn() -> C,
    search: impl Fn(L) -> Result<T>,
) -> Result<T> {
    if let Ok(found) = search(site.fetch(list()).await?) {
        return Ok(found);
    }
    site.forget_cached(list()).await;
    search(site.fetch(list()).await?)
}
