//! Files that would run or configure something outside the sandbox, after the task has ended.

/// Names at any depth of a project, as scope entries. Git's own folder is guarded apart from these.
pub const LATER_FILES: [&str; 20] = [
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    ".devcontainer",
    ".envrc",
    ".gemini",
    ".githooks",
    ".gitmodules",
    ".husky",
    ".idea",
    ".lefthook.yml",
    ".mcp.json",
    ".opencode",
    ".pre-commit-config.yaml",
    ".vscode",
    ".zed",
    "lefthook.yml",
    "opencode.json",
    "opencode.jsonc",
];

/// The name in `path` that makes it such a file. Some file systems ignore letter case, so this does too.
pub fn runs_later(path: &str) -> Option<&'static str> {
    let mut names = path.split(['/', '\\']);
    names.find_map(|name| LATER_FILES.into_iter().find(|known| known.eq_ignore_ascii_case(name)))
}
