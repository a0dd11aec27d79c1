//! Times both snapshots of a small task against one `git status`.
//!
//! `cargo run --release -p ocmcp-tree --example snapshot_speed -- 5000 50000`

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use ocmcp_tree::Store;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROUNDS: usize = 21;

fn main() -> Result<()> {
    std::env::args().skip(1).try_for_each(|files| measure(files.parse()?))
}

fn measure(files: usize) -> Result<()> {
    let temp = tempfile::tempdir()?;
    let (root, state) = (temp.path().join("project"), temp.path().join("state"));
    fill(&root, files)?;
    let store = Store::open(&state)?;
    let first = task(&store, &root, 0)?;

    let [mut status, mut warm, mut restarted] = [const { Vec::new() }; 3];
    for round in 1..=ROUNDS {
        status.push(timed(|| git(&root, "status --porcelain"))?.0);
        warm.push(task(&store, &root, round)?);
    }
    for round in 1..=ROUNDS {
        restarted.push(task(&Store::open(&state)?, &root, ROUNDS + round)?);
    }
    let worktree = timed(|| Ok(store.worktree(&root)?))?.0;
    fs::remove_dir_all(root.join(".git"))?;
    let without_git = task(&Store::open(&temp.path().join("other"))?, &root, 3 * ROUNDS)?;

    let status = median(status);
    println!("{files} files, git status {status:.1?}");
    for (name, time) in [
        ("both snapshots, warm", median(warm)),
        ("both snapshots, after a restart", median(restarted)),
        ("both snapshots, first time", first),
        ("both snapshots, first time without git", without_git),
        ("making a worktree", worktree),
    ] {
        println!("  {name:40} {time:>8.1?} {:>6.1}x", time.div_duration_f64(status));
    }
    Ok(())
}

/// Files of about 2 KiB, twenty to a folder, all committed.
fn fill(root: &Path, files: usize) -> Result<()> {
    for number in 0..files {
        let folder = root.join(format!("package{}/module{}", number / 500, number / 20));
        fs::create_dir_all(&folder)?;
        fs::write(
            folder.join(format!("file{number}.rs")),
            format!("const VALUE: usize = {number};\n").repeat(75),
        )?;
    }
    fs::write(root.join(".gitignore"), "target/\nnode_modules/\n*.log\n.env\n")?;
    // Files as young as the index would make git read them on every status.
    std::thread::sleep(Duration::from_secs(2));
    ["init -q", "add -A", "-c gc.auto=0 commit -qm first", "status"]
        .iter()
        .try_for_each(|line| git(root, line))
}

/// Edits a tracked file that no earlier round touched, and returns the time spent in both snapshots.
fn task(store: &Store, root: &Path, round: usize) -> Result<Duration> {
    let (before, snapshot) = timed(|| Ok(store.snapshot(root)?))?;
    fs::write(
        root.join(format!("package0/module{}/file{round}.rs", round / 20)),
        format!("// round {round}\n"),
    )?;
    let (after, changes) = timed(|| Ok(snapshot.changes()?))?;
    assert_eq!(changes.files().len(), 1);
    Ok(before + after)
}

fn git(root: &Path, line: &str) -> Result<()> {
    let identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"];
    let output =
        Command::new("git").args(identity).args(line.split(' ')).current_dir(root).output()?;
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(Duration, T)> {
    let started = Instant::now();
    let value = work()?;
    Ok((started.elapsed(), value))
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
