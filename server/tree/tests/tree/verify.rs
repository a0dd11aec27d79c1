use std::fs;
use std::process::Command;
use std::time::Duration;

use ocmcp_tree::{Error, Verify};

use crate::fixture::{Fixture, eventually};

/// Starts one child in the shell's process group, and one in a group of its own.
const START_CHILDREN: &str =
    "sleep 300 & echo $! > pids; bash -c 'set -m; sleep 300 & echo $! >> pids'; touch ready";

async fn assert_children_end(it: &Fixture) {
    let pids = fs::read_to_string(it.root.join("pids")).unwrap();
    assert_eq!(pids.lines().count(), 2);
    for pid in pids.lines() {
        let state = || Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
        eventually("the child ends", || matches!(state().trim_ascii(), [] | [b'Z', ..])).await;
    }
}

#[tokio::test]
async fn output_keeps_its_order_and_input_is_closed() {
    let it = Fixture::plain("echo one > a");
    let verdict =
        Verify::new("cat a; echo two >&2; cat; echo three; exit 3", &it.root).run().await.unwrap();
    assert_eq!((verdict.output.as_str(), verdict.exit_code), ("one\ntwo\nthree\n", Some(3)));
    assert!(!verdict.passed() && !verdict.timed_out && !verdict.truncated);
}

#[tokio::test]
async fn a_long_output_keeps_its_start_and_end() {
    let it = Fixture::plain("");
    let verdict =
        Verify { max_output_bytes: 16, ..Verify::new("seq 99999", &it.root) }.run().await.unwrap();
    assert_eq!(verdict.output, "1\n2\n\n[... 588872 bytes left out ...]\n99998\n99999\n");
    assert!(verdict.passed() && verdict.truncated);
}

#[tokio::test]
async fn named_variables_are_removed() {
    let it = Fixture::plain("");
    let verify = Verify::new("echo ${HOME:+set}", &it.root);
    assert_eq!(verify.run().await.unwrap().output, "set\n");
    assert_eq!(
        Verify { remove_env: vec!["HOME".into()], ..verify }.run().await.unwrap().output,
        "\n"
    );
}

#[tokio::test]
async fn a_missing_folder_is_an_error() {
    let it = Fixture::plain("");
    assert!(matches!(Verify::new("true", it.root.join("none")).run().await, Err(Error::Io { .. })));
}

#[tokio::test]
async fn children_end_with_the_command() {
    let it = Fixture::plain("");
    assert!(Verify::new(START_CHILDREN, &it.root).run().await.unwrap().passed());
    assert_children_end(&it).await;
}

#[tokio::test]
async fn children_end_on_a_time_out() {
    let it = Fixture::plain("");
    let verify = Verify::new(format!("echo partial; {START_CHILDREN}; wait"), &it.root);
    let mut running = Box::pin(verify.run());
    tokio::select! {
        _ = &mut running => panic!("ended early"),
        () = eventually("the children start", || it.root.join("ready").exists()) => {}
    }
    tokio::time::pause();
    tokio::time::advance(verify.timeout + Duration::from_secs(1)).await;
    tokio::time::resume();
    let verdict = running.await.unwrap();
    assert!(verdict.timed_out && !verdict.passed() && verdict.output.starts_with("partial\n"));
    assert_children_end(&it).await;
}

#[tokio::test]
async fn children_end_when_the_call_is_dropped() {
    let it = Fixture::plain("");
    let verify = Verify::new(format!("{START_CHILDREN}; wait"), &it.root);
    let task = tokio::spawn(async move { verify.run().await });
    eventually("the children start", || it.root.join("ready").exists()).await;
    task.abort();
    assert_children_end(&it).await;
}
