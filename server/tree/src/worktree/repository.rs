//! Gives a worktree a repository of its own, which reads the user's objects and shares nothing else.

use std::fs;
use std::path::Path;

use crate::disk::write_atomically;
use crate::error::{IoContext, Result, is_absent};
use crate::git::{self, Refs, Repo};

/// Settings that decide how files compare and who commits. Remotes are left out, so there is nowhere to push.
const COPIED_SETTINGS: [&str; 12] = [
    "user.",
    "filter.",
    "core.autocrlf",
    "core.eol",
    "core.safecrlf",
    "core.filemode",
    "core.symlinks",
    "core.longpaths",
    "core.excludesfile",
    "core.attributesfile",
    "core.sparsecheckout",
    "index.sparse",
];

/// Keeps git in `folder` from finding a repository above the state folder. Without git there is no such risk.
pub(super) fn start_empty(folder: &Path) -> Result<()> {
    if git::run(folder, folder, &["version"]).is_ok() { init(folder, &[]) } else { Ok(()) }
}

fn init(folder: &Path, options: &[&str]) -> Result<()> {
    git::run(folder, folder, &[&["init", "--quiet", "--template="], options].concat()).map(drop)
}

/// Makes `folder` a repository with the history, branches and staged files of `source`.
pub(super) fn imitate(source: &Repo, folder: &Path) -> Result<()> {
    let settings = source.run(&["config", "--list", "--null"])?;
    let settings = String::from_utf8_lossy(&settings);
    let settings: Vec<_> = settings
        .split('\0')
        .map(|setting| setting.split_once('\n').unwrap_or((setting, "true")))
        .collect();
    let is_sha256 = settings.contains(&("extensions.objectformat", "sha256"));
    // Named in both cases, since the user may have set another default.
    init(folder, &[if is_sha256 { "--object-format=sha256" } else { "--object-format=sha1" }])?;

    let git_dir = folder.join(".git");
    let write = |name: &str, content: &[u8]| write_atomically(&git_dir.join(name), content);
    write(
        "objects/info/alternates",
        source.common_dir.join("objects").as_os_str().as_encoded_bytes(),
    )?;

    let refs = Refs::read(source, &["refs/heads", "refs/tags", "refs/remotes"])?;
    write(
        "packed-refs",
        refs.all.iter().map(|(name, id)| format!("{id} {name}\n")).collect::<String>().as_bytes(),
    )?;
    let head = match (refs.branch, refs.head) {
        (Some(branch), _) => format!("ref: {branch}\n"),
        (None, Some(commit)) => format!("{commit}\n"),
        (None, None) => {
            format!("ref: {}", String::from_utf8_lossy(&source.run(&["symbolic-ref", "HEAD"])?))
        }
    };
    write("HEAD", head.as_bytes())?;

    let mut config = fs::read(git_dir.join("config")).cannot("read", &git_dir)?;
    for (key, value) in settings
        .iter()
        .filter(|(key, _)| COPIED_SETTINGS.iter().any(|start| key.starts_with(start)))
    {
        config.extend(config_lines(key, value).unwrap_or_default().bytes());
    }
    write("config", &config)?;

    let copy = |from: &Path, name: &str| match fs::read(from.join(name)) {
        Err(error) if is_absent(&error) => Ok(()),
        content => write(name, &content.cannot("read", &from.join(name))?),
    };
    ["shallow", "info/exclude", "info/attributes"]
        .iter()
        .try_for_each(|name| copy(&source.common_dir, name))?;
    let names = fs::read_dir(&source.git_dir).cannot("list", &source.git_dir)?.flatten();
    let split_parts = names
        .filter_map(|it| it.file_name().into_string().ok())
        .filter(|it| it.starts_with("sharedindex."));
    split_parts
        .chain(["index".into(), "info/sparse-checkout".into()])
        .try_for_each(|name| copy(&source.git_dir, &name))
}

fn config_lines(key: &str, value: &str) -> Option<String> {
    let quote = |text: &str| {
        format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
    };
    let (section, name) = key.rsplit_once('.')?;
    let section = section
        .split_once('.')
        .map_or(section.into(), |(kind, which)| format!("{kind} {}", quote(which)));
    Some(format!("[{section}]\n\t{name} = {}\n", quote(value)))
}
