//! The functions that need no sandbox.

#![cfg(unix)]

use std::ffi::OsString;
use std::path::Path;

use ocmcp_sandbox::{Policy, Refusal, Tree, key_stores, refusal_in, without_secrets};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const NONE: &[&str] = &[];

fn variables(pairs: &[(&str, &str)]) -> Vec<(OsString, OsString)> {
    pairs.iter().map(|(name, value)| (name.into(), value.into())).collect()
}

fn is_kept(name: &str, value: &str) -> bool {
    !without_secrets(variables(&[(name, value)]), NONE, NONE).is_empty()
}

#[test]
fn secrets_are_told_from_ordinary_variables() {
    let secret_names = "OPENAI_API_KEY CONTEXT7_API_KEY CLAUDE_CODE_OAUTH_TOKEN OPENCODE_SERVER_PASSWORD OPENCODE_CONFIG_CONTENT
        AWS_SECRET_ACCESS_KEY PGPASSWORD SSH_AUTH_SOCK GIT_ASKPASS npm_config__authToken SENTRY_DSN GITHUB_PAT OP_SESSION_me KEY2";
    for name in secret_names.split_whitespace() {
        assert!(!is_kept(name, "value"), "{name}");
    }
    let ordinary_names = "PATH HOME PWD OLDPWD LANG GIT_AUTHOR_NAME TOKENIZERS_PARALLELISM MAX_TOKENS KEYBOARD MONKEY BYPASS_CACHE
        XDG_SESSION_TYPE SSL_CERT_FILE VIRTUAL_ENV CARGO_HOME";
    for name in ordinary_names.split_whitespace() {
        assert!(is_kept(name, "value"), "{name}");
    }
    let values = [
        ("postgres://app:hunter2@db/app", false),
        ("Server=db;Password=hunter2", false),
        ("-----BEGIN OPENSSH PRIVATE KEY-----", false),
        ("postgres://app@localhost:5432/app", true),
        ("https://example.com:8443/a@b", true),
        ("/opt/sk-learn-experiments-2024/bin:/usr/bin", true),
        ("ASIA", true),
    ];
    for (value, expected) in values {
        assert_eq!(is_kept("SETTING", value), expected, "{value}");
    }
}

#[test]
fn hiding_wins_over_passing_on() {
    let all = variables(&[("NPM_TOKEN", "a"), ("OUR_KEY", "b"), ("PLAIN", "c")]);
    assert_eq!(
        without_secrets(all, &["OUR_KEY", "PLAIN"], &["NPM_TOKEN", "OUR_KEY"]),
        variables(&[("NPM_TOKEN", "a")])
    );
}

#[test]
fn git_is_never_left_with_half_a_setting() {
    let with = |value| {
        variables(&[
            ("GIT_CONFIG_COUNT", "1"),
            ("GIT_CONFIG_KEY_0", "a.b"),
            ("GIT_CONFIG_VALUE_0", value),
        ])
    };
    assert_eq!(without_secrets(with("c"), NONE, NONE), with("c"));
    assert_eq!(
        without_secrets(with("Authorization: Basic c"), NONE, NONE),
        variables(&[("GIT_CONFIG_KEY_0", "a.b")])
    );
}

#[test]
fn key_stores_follow_the_environment_and_spare_the_tools() {
    let environment = [
        ("XDG_DATA_HOME", "/data"),
        ("KUBECONFIG", "/k/a:/k/b"),
        ("HISTFILE", "/dev/null"),
        ("CODEX_HOME", "/u"),
    ];
    let stores = key_stores(Path::new("/u"), &variables(&environment));
    let is_hidden = |path: &str| stores.iter().any(|store| Path::new(path).starts_with(store));
    for path in [
        "/u/.ssh/id_rsa",
        "/data/opencode/auth.json",
        "/u/.local/share/opencode",
        "/k/b",
        "/u/.cargo/credentials.toml",
    ] {
        assert!(is_hidden(path), "{path}");
    }
    for path in [
        "/dev/null",
        "/u/.gitconfig",
        "/u/.config/git/config",
        "/u/.cargo/bin/cargo",
        "/u/.opencode/bin/opencode",
    ] {
        assert!(!is_hidden(path), "{path}");
    }
}

fn policy() -> Policy {
    let tree = Tree::Copy {
        copy: "/u/state/copy".into(),
        project: "/u/project".into(),
        layered: Vec::new(),
    };
    let mut policy = Policy::new(tree, "/u/state/run".into());
    policy.hidden = vec!["/u/.aws".into(), "/u/state".into(), ".env".into()];
    policy.environment = variables(&[("HOME", "/u")]);
    policy
}

#[test]
fn a_closed_network_is_recognised() {
    let outputs = [
        "curl: (6) Could not resolve host: example.com",
        "curl: (7) Failed to connect to 192.0.2.1 port 80 after 0 ms: Couldn't connect to server",
        "fatal: unable to access 'https://example.com/a.git/': Could not resolve host: example.com",
        "ssh: Could not resolve hostname example.com: Temporary failure in name resolution",
        "npm error request to https://example.com/left-pad failed, reason: getaddrinfo EAI_AGAIN example.com",
        "WARNING: Retrying (Retry(total=4)) after connection broken by 'NewConnectionError(': Failed to establish a new \
         connection: [Errno -3] Temporary failure in name resolution')': /simple/six/\nERROR: No matching distribution found for six",
        "error: failed to get `rand`\n\nCaused by:\n  [6] Couldn't resolve host name (Could not resolve host: example.com)",
        "go: example.com/a@v1: Get \"https://example.com/a\": dial tcp: lookup example.com on [::1]:53: read: connection refused",
        "urllib.error.URLError: <urlopen error [Errno 101] Network is unreachable>",
    ];
    let open = Policy { network: true, ..policy() };
    for output in outputs {
        assert_eq!(refusal_in(output, &policy()), Some(Refusal::Network), "{output}");
        assert_eq!(refusal_in(output, &open), None, "{output}");
    }
}

#[test]
fn refused_files_are_named() {
    let (write, hidden) =
        (|path: &str| Refusal::Write(path.into()), |path: &str| Refusal::Hidden(path.into()));
    let table = [
        ("OSError: [Errno 30] Read-only file system: '/u/my notes'", write("/u/my notes")),
        ("/bin/sh: 1: cannot create /etc/motd: Read-only file system", write("/etc/motd")),
        ("bash: line 1: /u/my notes: Permission denied", write("/u/my notes")),
        ("mkdir: cannot create directory ‘/opt/x’: Read-only file system", write("/opt/x")),
        (
            "npm error Error: EROFS: read-only file system, mkdir '/usr/lib/node_modules/x'",
            write("/usr/lib/node_modules/x"),
        ),
        (
            "error: failed to create directory `/u/bin`\n\nCaused by:\n  Read-only file system (os error 30)",
            write("/u/bin"),
        ),
        (
            "error: could not lock config file /u/.gitconfig: Read-only file system",
            write("/u/.gitconfig"),
        ),
        ("go: could not create module cache: mkdir /u/go: operation not permitted", write("/u/go")),
        (
            "FileNotFoundError: [Errno 2] No such file or directory: '/u/.aws/config'",
            hidden("/u/.aws/config"),
        ),
        ("cat: /u/project/.env: Permission denied", hidden("/u/state/copy/.env")),
    ];
    for (output, expected) in table {
        assert_eq!(refusal_in(output, &policy()), Some(expected), "{output}");
    }
}

#[test]
fn ordinary_failures_are_not_refusals() {
    let outputs = [
        "curl: (7) Failed to connect to localhost port 3000 after 0 ms: Couldn't connect to server",
        "Error: connect ECONNREFUSED 127.0.0.1:5432",
        "Error: getaddrinfo EAI_AGAIN nowhere.invalid",
        "Error: connect ENETUNREACH ::1:3000",
        "E   AssertionError: assert 'Network is unreachable' in ''",
        "warning: could not write /u/.cache/x: Read-only file system\ntest result: FAILED",
        "/bin/sh: 1: ./run.sh: Permission denied",
        "bash: ../run.sh: Permission denied",
        "bash: /u/project/run.sh: Permission denied",
        "cat: ../data.csv: No such file or directory",
        "FileNotFoundError: [Errno 2] No such file or directory: '/u/state/run/a/tmp/out'",
        "FileNotFoundError: [Errno 2] No such file or directory: '/etc/app.conf'",
        "PermissionError: [Errno 13] Permission denied: '/tmp/pytest-0/locked'",
        "ERROR: permission denied for table \"users\"",
        "GET \"/admin\" returned 403: permission denied",
        "git@example.com: Permission denied (publickey).",
    ];
    for output in outputs {
        assert_eq!(refusal_in(output, &policy()), None, "{output}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_key_is_dropped_under_any_name(
        name in "[A-Z_]{1,12}",
        before in "(|Bearer |--key=|\\{\"key\":\")",
        key in "(sk-|ghp_|AKIA|xoxb-|glpat-)[0-9][A-Za-z0-9]{15,40}|https://[a-z]{1,8}:[!-.0-9a-z]{1,12}@host",
    ) {
        prop_assert!(!is_kept(&name, &(before + &key)));
    }

    #[test]
    fn paths_and_numbers_are_kept(name in "(APP|MY|TOOL)_(PATH|DIR|LEVEL|URL)", value in "(:?(/[A-Za-z0-9_.-]{1,24}){1,4}){1,3}|[0-9]{1,20}") {
        prop_assert!(is_kept(&name, &value));
    }

    #[test]
    fn a_path_in_the_tree_is_never_a_refusal(
        noise in "[a-zé‘’ ]{0,12}",
        path in "/u/(project|state/copy)(/[a-zé ]{1,8}){1,3}",
        error in "Permission denied|No such file or directory|Read-only file system",
    ) {
        prop_assert_eq!(refusal_in(&format!("{noise}\ntool: {path}: {error}"), &policy()), None);
    }
}
