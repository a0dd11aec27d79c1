//! The scenarios of the official conformance suite that need no fixture tools.
//!
//! Left out: those that pass only because a fixture is unknown, such as `completion-complete`, and
//! `logging-set-level`, since the server does not declare logging.

use std::fs;

use crate::support::*;

/// Checks of `server-stateless` that call a fixture tool, whether they then pass or fail.
const NEED_FIXTURES: [&str; 4] = [
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
];
/// Every scenario reports this, also one that has tested nothing.
const WIRE_CHECK: &str = "wire-schema-valid";

/// Each scenario comes with the number of its own checks that must have passed.
fn conforms(version: &str, scenarios: &[(&str, usize)]) {
    // The suite reads a listed resource, which takes a host.
    let server = Launch::attached(Host::shared(Dialect::V2)).serve_http();
    let (suite, node) = prerequisites::conformance();
    for (scenario, at_least) in scenarios {
        let home = Home::new();
        let output = Launch::new()
            .home(&home)
            .program(&node)
            .env("OCMCP_HTTP_TOKEN", &server.token)
            .args([home.write("proxy.mjs", include_str!("../clients/token-proxy.mjs"))])
            .args([server.url.as_ref(), suite.as_os_str()])
            .run(&["--scenario", scenario, "--spec-version", version, "--output-dir", "."]);

        let report = fs::read_dir(home.working_dir()).unwrap().next();
        let report = report.unwrap_or_else(|| panic!("{scenario}: {output:?}")).unwrap().path();
        let mut checks: Vec<Value> =
            serde_json::from_slice(&fs::read(report.join("checks.json")).unwrap()).unwrap();
        checks.retain(|check| NEED_FIXTURES.iter().all(|id| check["id"] != *id));
        for check in &checks {
            let status = check["status"].as_str().unwrap();
            assert!(["SUCCESS", "SKIPPED", "INFO"].contains(&status), "{scenario}: {check:#}");
        }
        checks.retain(|check| check["status"] == "SUCCESS" && check["id"] != WIRE_CHECK);
        assert!(checks.len() >= *at_least, "{scenario} passed only {checks:#?}");
    }
}

#[test]
fn with_a_handshake() {
    conforms(
        LAST_HANDSHAKE_VERSION,
        &[
            ("server-initialize", 2),
            ("server-session-lifecycle", 3),
            ("server-sse-multiple-streams", 2),
            ("ping", 1),
            ("tools-list", 2),
            ("prompts-list", 1),
            ("resources-list", 1),
            ("dns-rebinding-protection", 2),
        ],
    );
}

#[test]
fn without_a_handshake() {
    conforms(
        STATELESS_VERSION,
        &[
            ("server-stateless", 21),
            ("http-header-validation", 13),
            ("caching", 6),
            ("tools-list", 2),
            ("prompts-list", 1),
            ("resources-list", 1),
            ("sep-2164-resource-not-found", 3),
            ("input-required-result-unsupported-methods", 1),
            ("dns-rebinding-protection", 2),
        ],
    );
}
