//! The host, project and client that the cases share.

use std::cell::RefCell;

use crate::support::*;

const REFERENCE: &str = include_str!("../../../docs/tools.md");
/// Stands wherever a project's config or a tool's arguments hold a secret.
pub const CANARY: &str = "canary-7be20c41d9";

pub struct Scene {
    pub mcp: Mcp,
    pub project: Project,
    pub host: Host,
    pub used: RefCell<Vec<String>>,
}

/// Goes by the generated reference, so that what it says is proven too.
pub fn is_unavailable(tool: &str, dialect: Dialect) -> bool {
    let section =
        REFERENCE.split("\n### ").find(|section| section.starts_with(&format!("`{tool}`")));
    section
        .expect("a section in docs/tools.md")
        .contains(dialect.pick("1.x: unavailable", "2.x: unavailable"))
}

impl Scene {
    pub fn new(dialect: Dialect) -> Self {
        let (host, project) = (Host::start(dialect), Project::new());
        project.write("src/lib.rs", "  // A needle.\npub fn sharpen_needle() {}\n");
        project.write(
            "skills/tidy/SKILL.md",
            "---\nname: tidy\ndescription: Tidies up.\n---\nTidy.\n",
        );
        project.write(".gitignore", "ignored/\n");
        project.write("ignored/copy.rs", "fn needle() {}\n");
        let mut config = json!({
            "command": { "greet": { "template": "Greet. $ARGUMENTS", "description": "Says hello." } },
            "skills": { "paths": [project.path().join("skills")] },
            "references": { "sources": { "path": project.path().join("src") } },
            "formatter": { "neat": { "command": ["true"], "extensions": [".neat"], "environment": { "A": CANARY } } },
            "mcp": { "off": { "type": "local", "command": ["true", CANARY], "enabled": false } },
        });
        if dialect == Dialect::V2 {
            config["experimental"] = json!({ "todo": true });
        }
        project.write("opencode.json", config.to_string());
        project.commit("Add the fixtures");
        let launch =
            Launch::attached(&host).args(["--profile", "full"]).env("MCP_LOG_LEVEL", "trace");
        Self {
            mcp: launch.env("OPENCODE_DEFAULT_CWD", project.dir()).spawn(),
            project,
            host,
            used: RefCell::default(),
        }
    }

    pub fn dialect(&self) -> Dialect {
        self.host.dialect()
    }

    pub fn api(&self) -> Api<'_> {
        self.host.api(self.project.path())
    }

    /// Calls a tool in the scene's project, which is the default one.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> ToolResult {
        self.used.borrow_mut().push(tool.into());
        let result = self.mcp.call(tool, arguments);
        self.assert_no_secret(&result.raw.to_string());
        result
    }

    #[track_caller]
    pub fn data(&self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments).ok()["data"].take()
    }

    #[track_caller]
    pub fn get(&self, tool: &str) -> Value {
        self.data(tool, json!({}))
    }

    /// Also asserts that the result is text alone.
    #[track_caller]
    pub fn text(&self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments);
        assert_eq!(result.structured, None, "{tool}");
        result.ok_text().into()
    }

    /// Nothing where the reference calls the tool unavailable, after checking that it says so itself.
    #[track_caller]
    pub fn if_available(&self, tool: &str, arguments: Value) -> Option<ToolResult> {
        let result = self.call(tool, arguments);
        if !is_unavailable(tool, self.dialect()) {
            return Some(result);
        }
        assert_eq!(result.error_code(), "UNSUPPORTED_CAPABILITY");
        assert_contains(&result.text, "OpenCode 2.x");
        None
    }

    /// A request that uses the prompt or resource of this name.
    #[track_caller]
    pub fn request(&self, name: &str, method: &str, params: Value) -> Value {
        self.used.borrow_mut().push(name.into());
        let result = self.mcp.request(method, params);
        self.assert_no_secret(&result.to_string());
        result
    }

    /// The id of a new, empty session.
    #[track_caller]
    pub fn session(&self) -> Value {
        self.call("opencode_session_create", json!({ "title": "Scene" })).ok()["sessionId"].take()
    }

    /// The job of a new session that followed these steps as far as it could.
    #[track_caller]
    pub fn run(&self, steps: impl IntoIterator<Item = Step>) -> Value {
        self.call(
            "opencode_run",
            json!({ "prompt": Script::new(steps).prompt(), "maxDurationSeconds": 80 }),
        )
        .ok()
    }

    #[track_caller]
    pub fn assert_no_secret(&self, text: &str) {
        for secret in [API_KEY, CANARY, self.host.password()] {
            assert!(!text.contains(secret), "a secret is in: {text}");
        }
    }
}
