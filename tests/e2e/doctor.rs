//! `ocmcp doctor`.

use crate::support::*;

fn check(report: &Value, name: &str) -> Value {
    report["checks"]
        .as_array()
        .unwrap()
        .iter()
        .find(|check| check["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {report:#}"))
        .clone()
}

on_both_hosts! {
    fn a_working_set_up_is_ready_and_shows_its_settings_without_secrets(host: &Host) {
        let url = host.url().replace("://", &format!("://opencode:{}@", host.password()));
        let launch = Launch::new().with_embedding_model().attach(&url, host.password()).args(["--scope", "mine"]);

        let (text, report) = (launch.run(&["doctor"]).ok(), launch.run(&["doctor", "--json"]).json());

        assert_contains(&check(&report, "OpenCode")["detail"], host.dialect().pick("1.19.5", "2.2.5"));
        assert_eq!(check(&report, "Default model")["detail"], "scripted/model");
        assert_contains(&check(&report, "Embedder")["detail"], "MiniLM");
        assert_contains(&text, "scope = mine  (from --scope)");
        assert_contains(&text, "password = (set)  (from OPENCODE_SERVER_PASSWORD)");
        assert!(report["ready"] == true && !format!("{text}{report}").contains(host.password()));
    }
}

#[test]
fn each_failure_comes_with_its_fix() {
    let (home, closed) = (Home::new(), format!("127.0.0.1:{}", free_port()));
    home.write("store/ocmcp.db", "Not a store, but long enough.");
    let launch = Launch::new()
        .env("OPENCODE_BIN", "no-such-opencode")
        .env("OPENCODE_TASK_STORE", home.path().join("store"));
    let launch = launch
        .env("MCP_INFERENCE_MODEL", "llama3")
        .env("OLLAMA_HOST", &closed)
        .env("ENABLE_CONTEXT7", "true")
        .env("CONTEXT7_API_URL", format!("http://{closed}"));

    let output = launch.run(&["doctor", "--json"]);

    for (name, status) in [
        ("OpenCode", "failed"),
        ("Job store", "failed"),
        ("Embedder", "warning"),
        ("Ollama", "warning"),
        ("Context7", "warning"),
    ] {
        let check = check(&output.json(), name);
        assert!(check["status"] == status && check["fix"].is_string(), "{check}");
    }
    assert_eq!(
        (output.code, launch.env("OPENCODE_PORT", "high").run(&["doctor"]).code),
        (Some(1), Some(2))
    );
}
