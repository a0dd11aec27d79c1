//! Providers, and signing in to them.

use super::{Case, scene::CANARY};
use crate::support::*;

/// Each offers an OAuth method that takes the code `right` and calls nobody.
const V1_PLUGIN: &str = r#"export const SignIn = async () => ({ auth: { provider: "mock", methods: [{
  type: "oauth", label: "Paste a code",
  authorize: async () => ({ url: "http://127.0.0.1/approve", instructions: "Paste it.", method: "code",
    callback: async (code) => (code === "right" ? { type: "success", key: "granted" } : { type: "failed" }) }),
}] } })"#;
const V2_PLUGIN: &str = r#"export default { id: "sign-in", setup: async (host) => {
  await host.integration.transform((draft) => draft.method.update({
    integrationID: "mock", method: { id: "paste", type: "oauth", label: "Paste a code" },
    authorize: async () => ({ url: "http://127.0.0.1/approve", instructions: "Paste it.", mode: "code",
      callback: async (code) => {
        if (code !== "right") throw new Error("wrong code")
        return { type: "oauth", methodID: "paste", refresh: "r", access: "granted", expires: Date.now() + 3600000 }
      } }),
  }))
} }"#;

pub const CASES: &[Case] = &[
    ("opencode_provider_list opencode_config_providers opencode_provider_models", |s| {
        assert_eq!(
            s.get("opencode_provider_list"),
            json!([{ "id": "scripted", "name": "scripted", "models": 5 }])
        );
        let all = s.get("opencode_config_providers");
        assert_eq!(
            (&all["default"], all["providers"][0]["models"].to_string().contains("tiny-free")),
            (&json!("scripted/model"), true)
        );
        let models = |provider: &str, limit: u32| {
            s.call("opencode_provider_models", json!({ "providerId": provider, "limit": limit }))
        };
        assert_eq!(
            record(&models("scripted", 0).ok()["data"], "id", "spare")["cost"],
            json!({ "input": 3, "output": 6 })
        );
        let one = models("scripted", 1).ok();
        assert_eq!((column(&one["data"], "id").len(), &one["total"]), (1, &json!(5)));
        assert_eq!(models("nobody", 1).error_code(), "MODEL_UNAVAILABLE");
    }),
    ("opencode_provider_test", |s| {
        let job = assert_completed(
            &s.call("opencode_provider_test", json!({ "providerId": "scripted" })),
            DEFAULT_REPLY,
        );
        assert_eq!(job["result"]["model"], "scripted/model");
        assert_eq!(
            s.call("opencode_session_get", json!({ "id": job["sessionId"] })).error_code(),
            "SESSION_NOT_FOUND"
        );
    }),
    (
        "opencode_provider_auth_methods opencode_provider_oauth_authorize opencode_provider_oauth_callback",
        |s| {
            let project = Project::new();
            match s.dialect() {
                Dialect::V1 => {
                    let plugin = project.write("sign-in.js", V1_PLUGIN);
                    project.write(
                        "opencode.json",
                        json!({ "plugin": [format!("file://{}", plugin.display())] }).to_string(),
                    )
                }
                Dialect::V2 => project.write(".opencode/plugins/sign-in.js", V2_PLUGIN),
            };
            let mock = json!({ "providerId": "mock", "directory": project.dir() });
            let methods =
                s.data("opencode_provider_auth_methods", json!({ "directory": project.dir() }));
            assert_eq!(
                record(&methods, "providerId", "mock")["methods"][0]["label"],
                "Paste a code"
            );
            for (code, is_refused) in [(CANARY, true), ("right", false)] {
                let attempt = s.data("opencode_provider_oauth_authorize", mock.clone());
                assert_eq!(
                    (&attempt["url"], &attempt["mode"]),
                    (&json!("http://127.0.0.1/approve"), &json!("code"))
                );
                let data = with(attempt["callbackData"].clone(), json!({ "code": code }));
                let result = s.call(
                    "opencode_provider_oauth_callback",
                    with(mock.clone(), json!({ "callbackData": data })),
                );
                assert_eq!(
                    (result.is_error, result.json()["data"]["status"] != "complete"),
                    (is_refused, is_refused),
                    "{}",
                    result.text
                );
            }
        },
    ),
    ("opencode_auth_set opencode_integration_list", |s| {
        s.call(
            "opencode_auth_set",
            json!({ "providerId": "scripted", "type": "api", "key": CANARY }),
        )
        .ok();
        let stored = match s.dialect() {
            Dialect::V1 => std::fs::read_to_string(
                s.host.home().path().join(".local/share/opencode/auth.json"),
            )
            .unwrap(),
            Dialect::V2 => s.api().get("/api/credential").to_string(),
        };
        assert_contains(stored, CANARY);
        assert_eq!(record(&s.get("opencode_integration_list"), "id", "scripted")["signedIn"], true);
    }),
];
