//! Named project folders, on one host or several.

use crate::support::*;

fn send(mcp: &Mcp, session: &Value, script: &Script) -> ToolResult {
    mcp.call(
        "send_message",
        json!({ "session_id": session["session_id"], "text": script.prompt() }),
    )
}

on_both_hosts! {
    fn names_are_registered_switched_to_and_never_redefined(host: &Host) {
        let (main, other) = (Project::new(), Project::new());
        let mcp = Launch::attached(host).env("OPENCODE_DEFAULT_CWD", main.dir()).spawn();
        let set = |arguments| mcp.call("set_workspace", arguments);
        let created_in = || mcp.call("create_session", json!({})).ok()["cwd"].clone();

        for _ in 0..2 {
            set(json!({ "name": "other", "cwd": other.dir() })).ok();
        }
        assert_eq!(created_in(), main.dir());
        set(json!({ "name": "other" })).ok();

        assert_eq!(created_in(), other.dir());
        assert_eq!(mcp.call("list_workspaces", json!({})).ok()["workspaces"][1], json!({ "name": "other", "cwd": other.dir(), "host": "default", "default": true }));
        assert_eq!(set(json!({ "name": "other", "cwd": main.dir() })).error_code(), "CONFLICT");
        assert_eq!(set(json!({ "name": "third" })).error_code(), "WORKSPACE_NOT_REGISTERED");
        assert_eq!(set(json!({ "name": "third", "cwd": main.path().join("missing") })).error_code(), "CWD_NOT_EXISTS");
        assert_eq!(mcp.call("opencode_health", json!({ "directory": "third" })).error_code(), "WORKSPACE_NOT_REGISTERED");
    }

    fn a_conversation_goes_on_by_session_id_alone_after_a_restart(host: &Host) {
        let (launch, project) = (Launch::attached(host), Project::new());
        let first = launch.spawn();
        first.call("set_workspace", json!({ "name": "app", "cwd": project.dir() })).ok();
        let session = json!({ "session_id": first.call("create_session", json!({ "workspace": "app", "title": "t" })).ok()["session_id"] });
        first.kill();
        let mcp = launch.env("OPENCODE_DEFAULT_CWD", project.outside("missing")).spawn();
        let script = Script::new([Step::question("Name?", &["a.txt"]), Step::write(project.outside("b"), "x"), Step::write("a.txt", "x"), Step::say("Done.")]);

        assert_eq!(send(&mcp, &session, &script).ok()["completed"], false);
        assert_eq!(mcp.call("wait_for_question", json!({})).ok()["inputs"][0]["kind"], "question");
        mcp.call("answer_question", json!({ "answers": ["a.txt"] })).ok();
        let asked = mcp.call("wait_for_question", session.clone()).ok();
        mcp.call("answer_question", with(session.clone(), json!({ "request_id": asked["inputs"][0]["id"], "reply": "once" }))).ok();

        let message = assert_completed(&mcp.call("wait_for_message", session.clone()), "Done.");
        assert_eq!((&message["completed"], &message["tokens"]["output"], project.exists("a.txt")), (&json!(true), &json!(4 * OUTPUT_TOKENS), true));
        mcp.call("send_message", with(session.clone(), json!({ "text": Script::new([Step::gate(&Gate::new())]).prompt(), "timeoutSeconds": 0 }))).ok();
        mcp.call("cancel_session", session.clone()).ok();
        assert_eq!(mcp.call("wait_for_message", session).ok()["status"], "cancelled");
    }

    fn a_workspace_lives_on_another_host_with_its_own_credentials(host: &Host) {
        let other = Host::shared(host.dialect().pick(Dialect::V2, Dialect::V1));
        let (proxy, home, project) = (Proxy::start(other), Home::new(), Project::new());
        let config = format!(
            "\u{feff}[hosts.far]\r\nurl = '{url}'\r\npassword_env = 'FAR'\r\nremote = true\r\n[hosts.keyless]\r\nurl = '{}'\r\n\
             [workspaces.far]\r\nhost = 'far'\r\ndirectory = '{dir}'\r\n[workspaces.keyless]\r\nhost = 'keyless'\r\ndirectory = '{dir}'\r\n",
            host.url(), url = proxy.url(), dir = project.dir()
        );
        let launch = Launch::attached(host).env("OCMCP_CONFIG", home.write("config.toml", config)).env("FAR", other.password());
        let mcp = launch.spawn();

        let session = mcp.call("create_session", json!({ "workspace": "far", "title": "t" })).ok();
        assert_completed(&send(&launch.spawn(), &session, &Script::new([Step::write("a.txt", "x"), Step::say("Far.")])), "Far.");

        assert!(project.exists("a.txt") && proxy.count("POST", "/session") == 1);
        assert_eq!(mcp.call("opencode_health", json!({ "directory": "keyless" })).error_code(), "HOST_AUTH_FAILED");
        mcp.call("set_workspace", json!({ "name": "far" })).ok();
        for path in [r"C:\Users\me\app", r"\\server\share\app", "/srv/../srv/app"] {
            mcp.call("opencode_health", json!({ "directory": path }));
            assert!(proxy.requests().iter().any(|request| request.directory.as_deref() == Some(path)), "{path}");
        }
    }
}
