//! Builds the packages for this platform, and proves that they install and work. Publishes nothing.

use std::{
    env::consts::{ARCH, EXE_SUFFIX, OS},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use ocmcp_tests::{Dialect, Home, Launch, Project, Script, Step, json, prerequisites};
use sha2::{Digest, Sha256};

use crate::{
    commands::{cargo, npm, succeed},
    fetch::fetch,
    workspace_root,
};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const DOCUMENTS: [&str; 3] = ["README.md", "CHANGELOG.md", "LICENSE"];

pub fn run(verify: bool) -> Result<()> {
    succeed(&mut cargo(&["build", "--release", "--locked", "--package", "ocmcp"]))?;
    let (target, name) = (prerequisites::target_dir(), format!("ocmcp-{VERSION}-{OS}-{ARCH}"));
    let (output, program) = (target.join("dist"), format!("ocmcp{EXE_SUFFIX}"));
    let staged = output.join(&name);
    _ = fs::remove_dir_all(&output);
    fs::create_dir_all(&staged)?;
    fs::copy(target.join("release").join(&program), staged.join(&program))?;
    for document in DOCUMENTS {
        fs::copy(workspace_root().join(document), staged.join(document)).context(document)?;
    }

    let archive = output.join(format!("{name}.tar.gz"));
    succeed(Command::new("tar").arg("-czf").arg(&archive).arg(&name).current_dir(&output))?;
    fs::write(staged.join("package.json"), npm_manifest(&program))?;
    succeed(npm().args(["pack", "--silent", "--pack-destination", ".."]).current_dir(&staged))?;
    let package = output.join(format!("ocmcp-{VERSION}.tgz"));
    fs::remove_dir_all(staged)?;
    for file in [&archive, &package] {
        let name = file.file_name().unwrap_or_default().display();
        fs::write(
            file.with_added_extension("sha256"),
            format!("{:x}  {name}\n", Sha256::digest(fs::read(file)?)),
        )?;
        println!("{} ({} MB)", file.display(), file.metadata()?.len() / 1_000_000);
    }
    if verify { install_and_try(&archive, &name, &package) } else { Ok(()) }
}

/// `bin` is the executable itself, so that no Node process stands before it.
fn npm_manifest(program: &str) -> String {
    let os = [("macos", "darwin"), ("windows", "win32")]
        .into_iter()
        .find(|(ours, _)| *ours == OS)
        .map_or(OS, |(_, theirs)| theirs);
    let cpu = [("x86_64", "x64"), ("aarch64", "arm64")]
        .into_iter()
        .find(|(ours, _)| *ours == ARCH)
        .map_or(ARCH, |(_, theirs)| theirs);
    let manifest = json!({
        "name": "ocmcp",
        "version": VERSION,
        "description": "An MCP server that hands work to OpenCode and remembers a project",
        "license": env!("CARGO_PKG_LICENSE"),
        "os": [os],
        "cpu": [cpu],
        "bin": { "ocmcp": program },
    });
    format!("{manifest:#}\n")
}

fn install_and_try(archive: &Path, name: &str, package: &Path) -> Result<()> {
    fetch()?;
    let place = Home::new();
    let folder = |name: &str| place.path().join(name);

    succeed(Command::new("tar").arg("-xzf").arg(archive).current_dir(place.path()))?;
    try_out("the archive", folder(name).join("ocmcp"))?;

    succeed(
        npm()
            .args(["install", "--global", "--offline", "--silent", "--prefix"])
            .arg(folder("npm"))
            .arg(package),
    )?;
    try_out("the npm package", folder("npm/bin/ocmcp"))?;

    // This builds what is committed. The target folder only saves compiling the dependencies again.
    let url = format!("file://{}", workspace_root().display());
    let mut install = cargo(&["install", "--locked", "--git", &url, "ocmcp", "--root"]);
    succeed(
        install
            .arg(folder("cargo"))
            .arg("--target-dir")
            .arg(prerequisites::target_dir())
            .current_dir(place.path()),
    )?;
    try_out("cargo install", folder("cargo/bin/ocmcp"))
}

fn try_out(what: &str, program: PathBuf) -> Result<()> {
    for dialect in Dialect::ALL {
        let project = Project::new();
        let mcp = Launch::with_own_host(dialect)
            .program(&program)
            .cwd(project.path())
            .with_embedding_model()
            .spawn();
        let script = Script::new([Step::write("a.txt", "hello"), Step::say("Done.")]);
        let job = mcp.call("opencode_run", json!({ "prompt": script.prompt() })).ok();
        ensure!(
            job["text"] == "Done." && project.read("a.txt") == "hello",
            "{what} did not complete a task: {job}"
        );

        for note in ["Releases go out on Tuesdays.", "Amounts are stored in cents."] {
            mcp.call("learn_context", json!({ "information": note })).ok();
        }
        let found = mcp
            .call("search_memory", json!({ "query": "how is money represented", "limit": 1 }))
            .text;
        ensure!(found.contains("cents"), "{what} did not find a note by its meaning: {found}");
    }
    println!("{what} runs a task on both hosts and searches memory");
    Ok(())
}
