use std::thread;

use super::*;

/// Two servers write at once. One is then killed in the middle of a write, and the other must see all.
fn assert_two_servers_lose_no_note(launches: [Launch; 2]) {
    let servers = launches.each_ref().map(Launch::spawn);
    let write = |mcp: &Mcp| -> Vec<String> {
        let note = |number| json!({ "information": format!("Fact {number} of {}", mcp.pid()), "scope": "global" });
        let learn =
            |number| mcp.call("learn_context", note(number)).ok()["id"].as_str().unwrap().into();
        (0..20).map(learn).collect()
    };
    let ids = thread::scope(|scope| {
        servers
            .each_ref()
            .map(|mcp| scope.spawn(|| write(mcp)))
            .map(|writer| writer.join().unwrap())
            .concat()
    });
    servers[0].start("learn_context", json!({ "information": "Never acknowledged" }));
    servers[0].kill();

    for mcp in [&servers[1], &launches[0].spawn()] {
        let found = mcp.call("search_memory", json!({ "query": "fact", "limit": 200 }));
        ids.iter().for_each(|id| assert_contains(found.ok_text(), id));
    }
    let restarted = launches[0].spawn();
    assert_contains(search(&restarted, "fact"), "Fact");
    ids[..2]
        .iter()
        .for_each(|id| drop(servers[1].call("forget_context", json!({ "id": id })).ok()));
    assert_lacks(
        restarted.call("search_memory", json!({ "query": "fact", "limit": 200 })).ok_text(),
        &ids[0],
    );
}

#[test]
fn two_processes_share_a_folder_and_acknowledged_notes_survive_sigkill() {
    let launch = Launch::new();
    assert_two_servers_lose_no_note([launch.clone(), launch]);
}

#[test]
fn two_machines_share_a_bucket_and_lose_no_note() {
    let s3 = S3::start();

    assert_two_servers_lose_no_note([(); 2].map(|()| s3.store_for(Launch::new())));

    let newcomer = s3.store_for(Launch::new());
    assert_contains(newcomer.run(&["memory", "search", "fact"]).ok(), "(global)\nFact");
}

#[test]
fn a_silent_bucket_gives_an_error_and_the_server_still_ends() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let launch = S3::store_at(&format!("http://{}", silent.local_addr().unwrap()), Launch::new());
    let mcp = launch.env("OCMCP_MEMORY_TIMEOUT_MS", "300").spawn();

    let result = mcp.call("learn_context", json!({ "information": DEPLOYS }));

    assert_eq!(result.error_code(), "STORE_UNAVAILABLE");
    assert_contains(result.text, "s3://memory/team did not answer");
    assert!(mcp.close_stdin().success());
}

#[test]
fn a_store_of_open_code_as_mcp_is_imported_once_and_left_intact() {
    let fixture =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/open-code-as-mcp/memories.lance");
    let original = files_in(&fixture);
    for (place, setting) in [(".data/vectors", ""), ("own place", "own place")] {
        let (project, table) = (Project::without_git(), format!("{place}/memories.lance"));
        for (path, content) in &original {
            project.write(&format!("{table}/{}", path.display()), content);
        }
        let launch = Launch::new().cwd(project.path()).env("MCP_MEMORY_PATH", setting);
        let mcp = launch.spawn();

        assert_contains(search(&mcp, "tabs"), "The team prefers tabs to spaces.");
        let found = search(&mcp, "payments");
        let id = found.lines().next().unwrap().strip_prefix("[architecture] ").unwrap();
        mcp.call("forget_context", json!({ "id": id })).ok();

        assert_lacks(search(&launch.spawn(), "payments"), "Stripe");
        assert!(files_in(&project.path().join(table)) == original, "the old table changed");
    }
}
