//! `ocmcp install`, `uninstall` and `completions`.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use crate::support::*;

const APPLICATIONS: &str =
    if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
const CURSOR: &str = ".cursor/mcp.json";
const CODEX: &str = ".codex/config.toml";

fn at_home() -> (Home, Launch) {
    let home = Home::new();
    (home.clone(), Launch::new().home(&home))
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_str(&read(path)).unwrap()
}

fn program() -> String {
    prerequisites::ocmcp().canonicalize().unwrap().to_str().unwrap().into()
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

#[test]
fn each_client_gets_the_entry_in_its_own_file_and_form() {
    let (desktop, code) = (
        format!("{APPLICATIONS}/Claude/claude_desktop_config.json"),
        format!("{APPLICATIONS}/Code/User/mcp.json"),
    );
    let common = "/mcpServers/ocmcp/command";
    for (client, file, pointer) in [
        ("claude-code", ".claude.json", common),
        ("claude-code --project", "work/.mcp.json", common),
        ("claude-desktop", &desktop, common),
        ("cursor", CURSOR, common),
        ("cursor --project", "work/.cursor/mcp.json", common),
        ("antigravity", ".gemini/config/mcp_config.json", common),
        ("antigravity --project", "work/.agents/mcp_config.json", common),
        ("windsurf", ".codeium/windsurf/mcp_config.json", common),
        ("vscode", &code, "/servers/ocmcp/command"),
        ("vscode --project", "work/.vscode/mcp.json", "/servers/ocmcp/command"),
        ("opencode", ".config/opencode/opencode.json", "/mcp/ocmcp/command/0"),
        ("opencode --project", "work/opencode.json", "/mcp/ocmcp/command/0"),
    ] {
        let (home, launch) = at_home();
        let run = |command: &str| {
            launch.run(&format!("{command} {client}").split(' ').collect::<Vec<_>>()).ok()
        };
        let file = home.path().join(file);

        assert_contains(run("install --rules --dry-run"), "Would create");
        assert_eq!(files_in(home.path()), [] as [PathBuf; 0]);
        run("install --rules");
        assert_eq!(read_json(&file).pointer(pointer), Some(&json!(program())), "{client}");
        assert_contains(run("install --rules"), "Nothing to change");
        run("uninstall");
        assert_eq!(read_json(&file).pointer(pointer), None);
        assert_eq!(files_in(home.path()), [file]);
    }
}

#[test]
fn installing_and_uninstalling_leave_the_rest_of_the_file_byte_for_byte() {
    let json = "// Mine\n{\n\t\"mcpServers\": {\n\t\t\"other\": { \"command\": \"x\" }, // Keep\n\t},\n\t\"size\": 1.50\n}\n";
    let toml = "# Mine\nmodel = 'x' # Keep\n\n[mcp_servers.other]\ncommand = \"x\"\n\n[tui]\nsize = 1.50\n";
    for (client, path, text) in [("cursor", CURSOR, json), ("codex", CODEX, toml)] {
        for original in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let (home, launch) = at_home();
            let file = home.write(path, &original);

            launch.run(&["install", client, "--env", "A=b"]).ok();

            let installed = read(&file);
            assert_contains(&installed, &program());
            let mut lines = installed.split_inclusive('\n');
            assert!(original.split_inclusive('\n').all(|kept| lines.any(|line| line == kept)));
            assert!(
                installed
                    .split_terminator('\n')
                    .all(|line| line.ends_with('\r') == original.contains('\r'))
            );
            assert_contains(launch.run(&["install", client]).ok(), "Nothing to change");
            launch.run(&["uninstall", client]).ok();
            assert_eq!(read(&file), original);
        }
    }
}

#[test]
fn mixed_line_endings_and_a_missing_last_one_are_kept() {
    let (home, launch) = at_home();
    let original = "# One\r\n# Two\n# Three\r\n# Four";
    let files = [CODEX, ".codex/AGENTS.md"].map(|path| home.write(path, original));

    launch.run(&["install", "codex", "--rules"]).ok();
    assert!(files.iter().all(|file| read(file).contains("ocmcp")));
    launch.run(&["uninstall", "codex"]).ok();

    assert_eq!(files.map(read), [original; 2]);
}

#[test]
fn a_line_break_in_a_value_does_not_take_the_files_line_ending() {
    let (home, launch) = at_home();
    let file = home.write(CODEX, "# Mine\r\n");

    launch.run(&["install", "codex", "--env", "A=b\nc"]).ok();

    assert_contains(read(file), r#"A = "b\nc""#);
}

#[test]
fn uninstalling_keeps_the_users_front_matter_and_comments() {
    let (home, launch) = at_home();
    let config =
        home.write(CODEX, "[mcp_servers.ocmcp]\n# Old\n[mcp_servers.ocmcp.env]\nA = '1'\n");
    let rules = home.write(".codex/AGENTS.md", "---\nMine\n---\n");

    launch.run(&["install", "codex", "--rules"]).ok();
    launch.run(&["uninstall", "codex"]).ok();

    assert_eq!([config, rules].map(read), ["# Old\n", "---\nMine\n---\n"]);
}

#[test]
fn settings_are_passed_on_and_the_users_own_keys_stay() {
    let (home, launch) = at_home();
    let entry = json!({ "command": "old", "timeout": 5, "env": { "MINE": "1", "KEY": "old" } });
    let file = home.write(CURSOR, json!({ "mcpServers": { "ocmcp": entry } }).to_string());

    let flags = ["--read-only", "--state-dir", "state", "--opencode-bin=opencode2"];
    let said =
        launch.run(&[&["install", "cursor", "--env", r#"KEY=a="b\"#], &flags[..]].concat()).ok();

    let state = home.working_dir().canonicalize().unwrap().join("state");
    let state = format!("--state-dir={}", state.display());
    let args = ["--read-only=true", "--opencode-bin=opencode2", &state];
    let env = json!({ "MINE": "1", "KEY": r#"a="b\"# });
    let expected = json!({ "command": program(), "timeout": 5, "env": env, "args": args });
    assert_eq!(read_json(file)["mcpServers"]["ocmcp"], expected);
    assert!(!said.contains("a=\"b"), "{said}");
    assert!(!Launch::new().args(args).spawn().tool_names().contains(&"opencode_run".into()));
}

#[test]
fn codex_keeps_its_inline_tables_and_the_comments_in_our_entry() {
    let (home, launch) = at_home();
    let file = home.write(
        CODEX,
        "[mcp_servers.ocmcp]\n# Why\ncommand = 'old' # Pinned\nenv = { MINE = '1' }\ntool_timeout_sec = 90\n",
    );
    launch.run(&["install", "codex", "--env", "KEY=2"]).ok();
    let command = format!("# Why\ncommand = \"{}\" # Pinned\n", program());
    for part in [&command, "MINE = '1'", "KEY = \"2\" }", "tool_timeout_sec = 90"] {
        assert_contains(read(&file), part);
    }

    home.write(CODEX, "mcp_servers = { other = { command = 'x' } }\n");
    launch.run(&["install", "codex", "--env", "KEY=2"]).ok();
    assert_contains(read(&file), "ocmcp = { command = ");
    assert_contains(launch.run(&["install", "codex", "--env", "KEY=2"]).ok(), "Nothing to change");
}

#[test]
fn a_link_and_a_mode_are_kept_and_a_new_file_with_variables_is_private() {
    let (home, launch) = at_home();
    let real = home.write("dotfiles/claude.json", "{}");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o664)).unwrap();
    let link = home.path().join(".claude.json");
    symlink("dotfiles/claude.json", &link).unwrap();

    launch.run(&["install", "claude-code"]).ok();
    launch.run(&["install", "cursor", "--env", "KEY=secret"]).ok();

    assert!(link.is_symlink());
    assert_contains(read(&real), "ocmcp");
    assert_eq!((mode(&real), mode(&home.path().join(CURSOR))), (0o664, 0o600));
}

#[test]
fn a_file_that_cannot_be_understood_stops_the_whole_installation() {
    let cases: [(&str, &str, &[u8], &str); 9] = [
        ("cursor", CURSOR, b"{\n\"a\": 1\n\"b\": 2}", "on line 2"),
        ("cursor", CURSOR, b"[]", "does not hold a JSON object"),
        ("cursor", CURSOR, br#"{"mcpServers": []}"#, "`mcpServers` is not an object"),
        ("cursor", CURSOR, br#"{"mcpServers": {}, "mcpServers": {}}"#, "twice"),
        ("cursor", CURSOR, br#"{"mcpServers": {"ocmcp": {"url": "x"}}}"#, "remote server"),
        ("cursor", CURSOR, b"\xff\xfe{\0}\0", "not UTF-8"),
        ("cursor", ".cursor/commands/oc.md", b"My own command", "someone else's"),
        ("codex", CODEX, b"a = 1\n[broken\n", "on line 2"),
        ("codex", ".codex/AGENTS.md", b"<!-- ocmcp:end -->\n", "not one pair"),
    ];
    for (client, path, content, cause) in cases {
        let (home, launch) = at_home();
        let file = home.write(path, content);

        let output = launch.run(&["install", client, "--rules"]);

        assert_eq!(output.code, Some(2), "{output:?}");
        assert_contains(&output.stderr, &format!("{path} was left alone"));
        assert_contains(&output.stderr, cause);
        assert_eq!(fs::read(&file).unwrap(), content);
        assert_eq!(files_in(home.path()), [file]);
    }
}

#[test]
fn a_program_run_from_the_npx_cache_is_copied_to_a_lasting_place() {
    let home = Home::new();
    // Beside the binary, so that a hard link can stand for the cached copy.
    let cache = tempfile::tempdir_in(prerequisites::target_dir()).unwrap();
    let cached = cache.path().join("_npx/ocmcp");
    fs::create_dir(cached.parent().unwrap()).unwrap();
    fs::hard_link(prerequisites::ocmcp(), &cached).unwrap();

    Launch::new().home(&home).program(&cached).run(&["install", "cursor"]).ok();
    drop(cache);

    let config = read_json(home.path().join(CURSOR));
    let command = config["mcpServers"]["ocmcp"]["command"].as_str().unwrap();
    assert_contains(Launch::new().program(command).run(&["--version"]).ok(), "ocmcp");
}

#[test]
fn rules_join_the_users_own_and_stay_while_another_client_reads_them() {
    let (home, launch) = at_home();
    let rules = home.write("work/AGENTS.md", "# Mine\r\n");
    launch.run(&["install", "codex", "--project", "--rules"]).ok();
    fs::write(&rules, read(&rules).replace("15 lines", "an older text") + "After\r\n").unwrap();
    launch.run(&["install", "opencode", "--project", "--rules"]).ok();

    assert_eq!(read(&rules).matches("15 lines").count(), 1);
    assert_contains(read(&rules), "learn_context");
    let skill = read(home.working_dir().join(".agents/skills/oc/SKILL.md"));
    assert!(skill.starts_with("---\nname: oc\ndescription: ") && !skill.contains("{request}"));
    launch.run(&["uninstall", "codex", "--project"]).ok();
    assert_contains(read(&rules), "15 lines");
    launch.run(&["uninstall", "opencode", "--project"]).ok();
    assert_eq!(read(&rules), "# Mine\r\nAfter\r\n");
}

#[test]
fn rules_leave_out_tools_that_the_settings_turn_off() {
    let (home, launch) = at_home();
    let rules = home.path().join(".claude/CLAUDE.md");
    launch.run(&["install", "claude-code", "--rules"]).ok();
    assert_contains(read(&rules), "call_tool");
    launch.run(&["install", "claude-code", "--rules", "--exclude=call_tool"]).ok();
    assert!(!read(&rules).contains("call_tool"));
}

#[test]
fn the_workflow_is_a_prompt_too() {
    let arguments = json!({ "name": "oc", "arguments": { "request": "set default a/b" } });
    let prompt = Launch::new().spawn().request("prompts/get", arguments);
    let text = &prompt["messages"][0]["content"]["text"];
    assert_contains(text, "opencode_delegate");
    assert_contains(text, "The request: set default a/b");
}

#[test]
fn completions_know_the_commands_and_the_settings() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Launch::new().run(&["completions", shell]).ok();
        assert!(script.contains("uninstall") && script.contains("max-connections"), "{shell}");
    }
}

on_both_dialects! {
    fn opencode_loads_the_server_and_the_guidance(dialect: Dialect) {
        let project = Project::new();
        project.write("opencode.jsonc", "{\n  // Mine\n}\n");
        let script = opencode_calls_our_tool(dialect, &project);

        assert!(!project.exists("opencode.json"));
        let request = script.last_request().body.to_string();
        assert_contains(&request, "under about 15 lines");
        assert_contains(&request, "opencode-delegation");
    }
}

#[test]
fn opencode_2_loads_the_server_from_its_own_form_of_config() {
    let project = Project::new();
    project.write("opencode.json", r#"{ "mcp": { "servers": {} } }"#);
    opencode_calls_our_tool(Dialect::V2, &project);
    assert_eq!(
        read_json(project.path().join("opencode.json"))["mcp"]["servers"]["ocmcp"]["type"],
        "local"
    );
}

fn opencode_calls_our_tool(dialect: Dialect, project: &Project) -> Script {
    let chosen = Project::named_without_git("chosen-by-variable");
    let variable = format!("OPENCODE_DEFAULT_CWD={}", chosen.dir());
    let flags =
        ["--project", "--rules", "--toolsets=list_workspaces,call_tool", "--env", &variable];
    Launch::new().cwd(project.path()).args(["install", "opencode"]).run(&flags).ok();
    let api = Host::shared(dialect).api(project.path());
    eventually("OpenCode has connected", || {
        api.get(dialect.pick("/mcp", "/api/mcp")).to_string().contains("\"connected\"")
    });
    // 2.x offers MCP tools to code that the model writes.
    let call = dialect.pick(
        Step::tool("ocmcp_list_workspaces", json!({})),
        Step::tool("execute", json!({ "code": "return await tools.ocmcp.list_workspaces({})" })),
    );
    let script = Script::new([call, Step::say("Listed.")]);

    // 2.x reports a server as connected a moment before it offers the tools.
    eventually("our tool has answered the model", || {
        assert_eq!(api.run(&script.prompt()), "Listed.");
        script.tool_results()[0].contains("chosen-by-variable")
    });
    assert_contains(api.get(dialect.pick("/command", "/api/command")), "Hand a task to OpenCode");
    script
}
