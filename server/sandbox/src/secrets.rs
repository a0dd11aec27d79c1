//! Tells the variables that hold a key from ordinary ones.

use std::ffi::OsString;

/// A name with one of these as a word, as in `NPM_TOKEN`, is a secret's. `KEYBOARD` and `TOKENIZERS` are other words.
#[rustfmt::skip]
const SECRET_WORDS: &[&str] = &[
    "KEY", "KEYS", "PASS", "PAT", "PW", "AUTH", "AUTHORIZATION", "BEARER", "JWT", "COOKIE", "CREDS", "DSN", "WEBHOOK", "HEADERS",
    "SALT", "MNEMONIC",
];

/// These also count at the end of a longer word, as in `PGPASSWORD`.
#[rustfmt::skip]
const SECRET_ENDINGS: &[&str] = &[
    "TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "ACCESSKEY", "PRIVATEKEY", "SECRETKEY",
    "CREDENTIAL", "CREDENTIALS", "ASKPASS", "SSHPASS",
];

/// Variables that lead to an agent or an unlocked vault, or that hold a secret under an ordinary name.
#[rustfmt::skip]
const SECRET_NAMES: &[&str] = &[
    "SSH_AGENT_PID", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS", "GNOME_KEYRING_CONTROL", "XAUTHORITY", "KRB5CCNAME",
    "BW_SESSION", "MYSQL_PWD", "OPENCODE_CONFIG_CONTENT",
];
const SECRET_NAME_STARTS: &[&str] =
    &["OP_SESSION_", "VSCODE_GIT_", "VSCODE_IPC_", "AWS_CONTAINER_"];

/// How the keys of well-known services begin.
#[rustfmt::skip]
const KEY_STARTS: &[&str] = &[
    "sk-", "sk_live_", "sk_test_", "rk_live_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xoxb-", "xoxp-",
    "xapp-", "AKIA", "ASIA", "AIza", "ya29.", "npm_", "pypi-", "hf_", "gsk_", "xai-", "ctx7sk-", "dop_v1_", "dckr_pat_", "hvs.",
    "SG.", "eyJ", "AGE-SECRET-KEY-",
];

/// The variables that a command may see. `pass_on` keeps one that looks secret, and `also_hide` wins over that.
pub fn without_secrets(
    variables: impl IntoIterator<Item = (OsString, OsString)>,
    also_hide: &[impl AsRef<str>],
    pass_on: &[impl AsRef<str>],
) -> Vec<(OsString, OsString)> {
    let mut variables: Vec<_> = variables.into_iter().collect();
    variables.retain(|(name, value)| {
        let name = name.to_string_lossy();
        let is_hidden = also_hide.iter().any(|hidden| hidden.as_ref() == name);
        let is_passed_on = pass_on.iter().any(|passed| passed.as_ref() == name);
        !is_hidden
            && (is_passed_on || !is_secret_name(&name) && !holds_secret(&value.to_string_lossy()))
    });
    drop_broken_git_settings(&mut variables);
    variables
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_secret_word = |word: &str| {
        let word = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
        SECRET_WORDS.contains(&word) || SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending))
    };
    // In git's numbered settings, a key is only the name of a setting.
    !name.starts_with("GIT_CONFIG_KEY_")
        && (SECRET_NAMES.contains(&name.as_str())
            || SECRET_NAME_STARTS.iter().any(|start| name.starts_with(start))
            || name.split(|letter: char| !letter.is_ascii_alphanumeric()).any(is_secret_word))
}

fn holds_secret(value: &str) -> bool {
    let lowercase = value.to_ascii_lowercase();
    let marks = [
        "private key-----",
        "authorization:",
        "password=",
        "token=",
        "secret=",
        "api_key=",
        "apikey=",
        "accountkey=",
    ];
    // Slashes stay inside a word, so that a folder's name is never taken for a key.
    let mut words =
        value.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_./".contains(letter));
    marks.iter().any(|mark| lowercase.contains(mark))
        || words.any(is_key)
        || value.split("://").skip(1).any(starts_with_password)
}

fn is_key(word: &str) -> bool {
    let is_random = |rest: &str| {
        rest.len() >= 16 && rest.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
    };
    KEY_STARTS.iter().filter_map(|start| word.strip_prefix(start)).any(is_random)
}

/// Whether what follows the scheme of a URL is `user:password@`, or a user name so long that it must be a token.
fn starts_with_password(after_scheme: &str) -> bool {
    let authority = after_scheme.split(['/', ' ']).next().unwrap_or_default();
    authority.rsplit_once('@').is_some_and(|(user, _)| user.contains(':') || user.len() >= 20)
}

/// Git refuses to run if one of its numbered settings lacks a half, so they all go when one has.
fn drop_broken_git_settings(variables: &mut Vec<(OsString, OsString)>) {
    let value =
        |wanted: &str| variables.iter().find(|(name, _)| name == wanted).map(|(_, value)| value);
    let count =
        value("GIT_CONFIG_COUNT").and_then(|count| count.to_str()?.parse().ok()).unwrap_or(0_usize);
    let is_whole = |index| {
        ["KEY", "VALUE"].iter().all(|half| value(&format!("GIT_CONFIG_{half}_{index}")).is_some())
    };
    if !(0..count).all(is_whole) {
        variables.retain(|(name, _)| name != "GIT_CONFIG_COUNT");
    }
}
