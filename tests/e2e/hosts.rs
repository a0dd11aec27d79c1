//! Attaching to a host, starting one, and leaving no process behind.

use std::{net::TcpListener, os::unix::fs::PermissionsExt};

use crate::support::*;

on_both_hosts! {
    fn health_and_setup_describe_the_host_without_its_keys(host: &Host) {
        let mcp = Launch::new().env("OPENCODE_URL", host.url()).env("OPENCODE_SERVER_PASSWORD", host.password()).env("MCP_LOG_LEVEL", "trace").spawn();

        let (health, setup) = (mcp.call("opencode_health", json!({})).ok(), mcp.call("opencode_setup", json!({})).ok());

        assert_eq!(health["data"], json!({ "healthy": true, "version": host.dialect().pick("1.19.5", "2.2.5") }));
        assert_eq!((&setup["data"]["ready"], &setup["data"]["defaultModel"]), (&json!(true), &json!("scripted/model")));
        assert_contains(mcp.stderr(), "calling opencode_setup");
        assert!([API_KEY, host.password()].iter().all(|secret| !format!("{setup}{}", mcp.stderr()).contains(secret)));
    }

    fn a_wrong_password_is_told_from_an_unreachable_host(host: &Host) {
        let health = |url: &str, password: &str| Launch::new().attach(url, password).spawn().call("opencode_health", json!({}));

        assert_eq!(health(&host.url(), "wrong").error_code(), "HOST_AUTH_FAILED");
        assert_eq!(health(&host.url(), "").error_code(), "HOST_AUTH_FAILED");
        assert_eq!(health(&format!("http://127.0.0.1:{}", free_port()), host.password()).error_code(), "HOST_UNREACHABLE");
        assert_contains(health(&format!("{}/web-app", host.url()), host.password()).text, "is not OpenCode");
    }

    fn without_auto_serve_it_attaches_to_the_named_port(host: &Host) {
        let launch = Launch::new().env("OPENCODE_AUTO_SERVE", "false").env("OPENCODE_PORT", host.port().to_string());
        let launch = launch.env("OPENCODE_SERVER_PASSWORD", host.password());

        assert_eq!(launch.run(&["call", "opencode_setup"]).json()["data"]["startedByOcmcp"], false);
        let other_backend = launch.env("OPENCODE_BACKEND", host.dialect().pick("v2", "v1")).run(&["call", "opencode_health"]);
        assert_eq!(other_backend.json()["error"]["code"], "INVALID_SETTING");
    }
}

on_both_dialects! {
    fn it_starts_its_own_host_on_first_use_and_again_after_that_dies(dialect: Dialect) {
        let (mcp, project) = (Mcp::with_own_host(dialect), Project::new());
        mcp.tools();
        assert_eq!(descendants(mcp.pid()), []);
        let job = fire(&mcp, &Script::new([Step::write("a.txt", "x"), Step::say_then_stall("So far")]), &project);
        eventually("the text shows", || look(&mcp, &job)["text"] == "So far");
        let url = mcp.call("opencode_setup", json!({})).ok()["data"]["url"].as_str().unwrap().to_owned();
        assert!(url.starts_with("http://127.0.0.1:"));
        assert_eq!(Launch::new().attach(&url, "").spawn().call("opencode_health", json!({})).error_code(), "HOST_AUTH_FAILED");

        kill_own_host(&mcp);

        let lost = wait(&mcp, &job);
        assert_eq!((lost.error_code(), &lost.json()["text"], project.read("a.txt")), ("HOST_LOST", &json!("So far"), "x".into()));
        assert_completed(&reply(&mcp, &lost.json(), &Script::saying("Back.")), "Back.");
    }

    fn no_process_is_left_and_the_job_ends_however_we_do(dialect: Dialect) {
        let (home, project) = (Home::new(), Project::new());
        // As npm's wrapper does, this leaves the real executable a grandchild.
        let wrapper = home.write("wrapper", format!("#!/bin/sh\n'{}' \"$@\"\nexit $?\n", prerequisites::opencode(dialect).display()));
        std::fs::set_permissions(&wrapper, PermissionsExt::from_mode(0o755)).unwrap();
        let launch = Launch::with_own_host(dialect).env("OPENCODE_BIN", wrapper);
        let mut jobs = Vec::new();
        for end in [Mcp::close_stdin, Mcp::terminate, Mcp::kill] {
            let mcp = launch.spawn();
            jobs.push(fire(&mcp, &Script::new([Step::shell("sleep 300 & sleep 301")]), &project));
            let _open_wait = mcp.start("opencode_wait", jobs[0].clone());
            eventually("the command runs", || descendants(mcp.pid()).iter().any(|(_, command)| command == "sleep 301"));
            let family = descendants(mcp.pid());

            end(&mcp);

            eventually("every process has ended", || family.iter().all(|(id, _)| !is_running(*id)));
        }
        let mcp = launch.spawn();
        for job in &jobs {
            let result = wait(&mcp, job);
            assert_eq!(result.error_code(), "HOST_LOST", "{}", result.text);
        }
    }

    fn a_job_fired_from_a_shell_is_seen_through(dialect: Dialect) {
        let (url, project) = (format!("http://127.0.0.1:{}", free_port()), Project::new());
        let launch = Launch::with_own_host(dialect).env("OPENCODE_BASE_URL", &url).env("OPENCODE_AUTO_SERVE", "true");
        let gate = Gate::new();
        let script = Script::new([Step::gate(&gate), Step::say("Done.")]);

        let terminal = launch.on_terminal(&["call", "opencode_fire", &task(&script, &project).to_string()]);
        terminal.wait_for("staying until");
        gate.open();

        let (code, shown) = terminal.finish();
        let job = launch.run(&["call", "opencode_job_list"]).json()["jobs"][0].take();
        assert!(code == Some(0) && shown.contains(r#""status": "running""#), "{shown}");
        assert_eq!(launch.run(&["call", "opencode_check", &handle(&job).to_string()]).json()["text"], "Done.");
    }

    fn idle_directories_of_our_own_host_are_released(dialect: Dialect) {
        let mcp = Launch::with_own_host(dialect).env("MCP_LOG_LEVEL", "debug").spawn();
        let (projects, gate) = ([(); 6].map(|()| Project::without_git()), Gate::new());
        let busy = fire(&mcp, &Script::new([Step::gate(&gate), Step::say("Undisturbed.")]), &projects[0]);
        let first = run(&mcp, &Script::saying("Hi."), &projects[1]).ok();
        projects[2..].iter().for_each(|project| drop(run(&mcp, &Script::saying("Hi."), project).ok()));

        eventually("the oldest idle one is released", || mcp.stderr().contains(&format!("released {}: None", projects[1].dir())));

        gate.open();
        assert_completed(&wait(&mcp, &busy), "Undisturbed.");
        assert_completed(&reply(&mcp, &first, &Script::saying("Again.")), "Again.");
    }
}

#[test]
fn a_missing_opencode_says_how_to_install_it() {
    let result = Launch::new()
        .env("OPENCODE_MCP_BIN", "no-such-opencode")
        .spawn()
        .call("opencode_health", json!({}));

    assert_eq!(result.error_code(), "OPENCODE_NOT_FOUND");
    assert_contains(result.text, "npm install -g opencode-ai");
}

#[test]
fn a_taken_port_is_reported() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();

    let result = Launch::with_own_host(Dialect::V2)
        .env("OPENCODE_PORT", &port)
        .spawn()
        .call("opencode_health", json!({}));

    assert_eq!(result.error_code(), "HOST_START_FAILED");
    assert_contains(result.text, &port);
}

#[test]
fn a_task_waits_for_plugins_that_load_slowly() {
    let project = Project::new();
    // 2.x gives its plugins 5 s, and then answers 503.
    let plugin = "await new Promise((done) => setTimeout(done, 7000));\n\
                  export default { id: 'slow', setup() {} };\n";
    project.write(".opencode/plugins/slow.js", plugin);
    let host = Host::start(Dialect::V2);
    let proxy = Proxy::start(&host);
    let mcp = Launch::through(&proxy).spawn();

    assert_completed(&run(&mcp, &Script::saying("Loaded."), &project), "Loaded.");
    assert!(proxy.count("GET", "/api/agent") > 1, "the host never refused");
}
