//! Where programs usually keep their user's keys.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::policy::folder_in;

/// A folder that a variable can move, where it lies in the home folder otherwise, and the stores in it.
const STORES: &[(&str, &str, &[&str])] = &[
    ("HOME", "", KEYS_AT_HOME),
    ("HOME", "", HISTORIES),
    ("HOME", "", AGENTS_AND_BROWSERS),
    ("HOME", "Library", &["Keychains", "Cookies", "Safari", "Mail", "Messages"]),
    ("HOME", "Library/Application Support", APPLICATIONS),
    ("XDG_CONFIG_HOME", ".config", APPLICATIONS),
    ("XDG_CONFIG_HOME", ".config", KEYS_IN_CONFIG),
    ("XDG_DATA_HOME", ".local/share", KEYS_IN_DATA),
    ("XDG_STATE_HOME", ".local/state", &["opencode"]),
    ("XDG_CACHE_HOME", ".cache", &["huggingface/token", "huggingface/stored_tokens"]),
    ("HF_HOME", ".cache/huggingface", &["token", "stored_tokens"]),
    ("CARGO_HOME", ".cargo", &["credentials", "credentials.toml"]),
    ("GRADLE_USER_HOME", ".gradle", &["gradle.properties"]),
];

#[rustfmt::skip]
const KEYS_AT_HOME: &[&str] = &[
    ".ssh", ".gnupg", ".pki", ".password-store", ".netrc", ".authinfo", ".git-credentials", ".git-credential-cache", ".env",
    ".aws", ".azure", ".oci", ".kube", ".docker", ".dockercfg", ".boto", ".s3cfg", ".gsutil", ".fly", ".wrangler",
    ".vault-token", ".terraformrc", ".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json", ".databrickscfg",
    ".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".pypirc", ".gem/credentials", ".bundle/config", ".composer/auth.json",
    ".m2/settings-security.xml", ".nuget/NuGet", ".pgpass", ".my.cnf", ".mylogin.cnf", ".kaggle", ".huggingface",
];

#[rustfmt::skip]
const HISTORIES: &[&str] = &[
    ".bash_history", ".zsh_history", ".zsh_sessions", ".sh_history", ".history", ".python_history", ".node_repl_history",
    ".psql_history", ".mysql_history", ".sqlite_history", ".rediscli_history", ".viminfo",
];

#[rustfmt::skip]
const AGENTS_AND_BROWSERS: &[&str] = &[
    ".claude", ".claude.json", ".claude.json.backup", ".codex", ".gemini", ".qwen", ".copilot", ".cursor/mcp.json", ".continue",
    ".codeium", ".aider.conf.yml", ".opencode/opencode.json", ".opencode/opencode.jsonc",
    ".mozilla", ".thunderbird", "snap/firefox", "snap/chromium", ".var/app",
];

#[rustfmt::skip]
const APPLICATIONS: &[&str] = &[
    "google-chrome", "Google/Chrome", "chromium", "Chromium", "BraveSoftware", "microsoft-edge", "Microsoft Edge", "vivaldi",
    "Firefox", "mozilla", "Claude", "Code/User", "Cursor/User", "Slack", "discord", "Signal", "1Password", "Bitwarden",
    "pypoetry/auth.toml", "doctl", "com.vercel.cli",
];

#[rustfmt::skip]
const KEYS_IN_CONFIG: &[&str] = &[
    "opencode", "claude", "github-copilot", "zed", "gh", "hub", "glab-cli", "git/credentials", "gcloud", "hcloud", "rclone", "op",
    "sops", "age", "containers/auth.json", "helm/registry", "helm/repositories.yaml", "composer/auth.json", "pnpm/rc",
    "configstore", "netlify", "stripe", ".wrangler",
];

const KEYS_IN_DATA: &[&str] = &[
    "opencode",
    "keyrings",
    "kwalletd",
    "python_keyring",
    "uv/credentials",
    "fish/fish_history",
    "atuin",
    "com.vercel.cli",
];

/// Variables that name a store, or a list of them.
#[rustfmt::skip]
const NAMED_BY: &[&str] = &[
    "GNUPGHOME", "PASSWORD_STORE_DIR", "NETRC", "HISTFILE", "KUBECONFIG", "DOCKER_CONFIG", "GH_CONFIG_DIR", "PGPASSFILE",
    "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG",
    "GOOGLE_APPLICATION_CREDENTIALS", "NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "XAUTHORITY",
    "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME",
];

/// Where containers are handed their secrets, and the machine keeps its passwords.
const OF_THE_MACHINE: &[&str] =
    &["/run/secrets", "/var/run/secrets", "/etc/shadow", "/etc/gshadow", "/etc/ssl/private"];

/// The usual stores of keys, whether they exist or not. Pass the environment from before its secrets were dropped.
pub fn key_stores(home: &Path, environment: &[(OsString, OsString)]) -> Vec<PathBuf> {
    let mut stores: Vec<PathBuf> = OF_THE_MACHINE.iter().map(PathBuf::from).collect();
    for (variable, usual_place, names) in STORES {
        let moved = folder_in(environment, variable).filter(|_| *variable != "HOME");
        for folder in moved.into_iter().chain([home.join(usual_place)]) {
            stores.extend(names.iter().map(|name| folder.join(name)));
        }
    }
    let named = environment.iter().filter(|(name, _)| NAMED_BY.iter().any(|known| name == known));
    // `HISTFILE=/dev/null` is common, and a variable that names the home folder itself must not hide every tool in it.
    let is_store =
        |path: &PathBuf| path.is_absolute() && !path.starts_with("/dev") && !home.starts_with(path);
    stores.extend(named.flat_map(|(_, paths)| std::env::split_paths(paths)).filter(is_store));
    stores.sort();
    stores.dedup();
    stores
}
