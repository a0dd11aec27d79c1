//! What is cached from a host, and what clears it.

use crate::support::*;

fn agents_path(host: &Host) -> &'static str {
    host.dialect().pick("/agent", "/api/agent")
}

fn agents(mcp: &Mcp, project: &Project) -> Vec<String> {
    column(
        &mcp.call("opencode_agent_list", json!({ "directory": project.dir() })).ok()["data"],
        "name",
    )
}

on_both_dialects! {
    // Its own host, since other tests' events would clear the cache.
    fn a_list_is_loaded_once_until_a_write_or_an_event_changes_it(dialect: Dialect) {
        let (host, project, other) = (Host::start(dialect), Project::new(), Project::new());
        let (proxy, place) = (Proxy::start(&host), json!({ "directory": project.dir() }));
        let loads = || proxy.count("GET", agents_path(&host));
        // A 2.x directory announces its lists while it loads, which clears them.
        host.api(project.path()).run("Load");
        let mcp = Launch::through(&proxy).spawn();

        let held = proxy.hold_response("GET", agents_path(&host));
        let calls: Vec<_> = (0..8).map(|_| mcp.start("opencode_agent_list", place.clone())).collect();
        held.wait_until_reached();
        mcp.call("opencode_health", place.clone()).ok();
        held.open();
        calls.iter().for_each(|call| assert_eq!(call.wait().ok()["data"][0]["name"], "build"));
        agents(&mcp, &project);
        assert_eq!(loads(), 1);

        // This write causes no event that clears agents.
        mcp.call("opencode_auth_set", with(place, json!({ "providerId": "scripted", "key": API_KEY }))).ok();
        agents(&mcp, &project);
        assert_eq!(loads(), 2);

        project.write("opencode.json", json!({ "agent": { "scribe": { "description": "Writes." } } }).to_string());
        let (method, path) = dialect.pick(("POST", "/instance/dispose"), ("DELETE", "/api/debug/location"));
        host.api(project.path()).send(method, path, None);
        host.api(project.path()).get(agents_path(&host));
        eventually("the new agent", || agents(&mcp, &project).contains(&"scribe".into()));
        assert!(!agents(&mcp, &other).contains(&"scribe".into()));
    }
}
