//! The dashboard in real Chromium. Its screenshots are left in `screenshots` in the target folder.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use crate::support::*;

const MARKUP: &str = "<img src=x onerror=alert(1)>";

/// What the script `tests/clients/dashboard.mjs` saw on one of its visits.
fn visit(launch: &Launch, name: &str) -> Value {
    let mut server = launch
        .command()
        .args(["dashboard", "--dashboard-port", "0"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let announcement =
        BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let mut browser = Command::new(prerequisites::node());
    browser
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/clients/dashboard.mjs"))
        .arg(prerequisites::chromium());
    browser
        .args([announcement.trim_start_matches("Open "), name])
        .arg(prerequisites::target_dir().join("screenshots"));
    let output = Output::of(browser.current_dir(prerequisites::typescript_client_dir()), "");
    server.kill().unwrap();
    server.wait().unwrap();
    let seen: Value = output.ok().parse().unwrap();
    assert_eq!(seen["errors"], json!([]));
    seen
}

#[test]
fn it_needs_the_token_and_says_how_to_fill_an_empty_view() {
    let seen = visit(&Launch::new(), "empty");

    assert_contains(&seen["locked"], "Open the link");
    assert_contains(&seen["jobs"], "ocmcp delegate");
    assert_contains(&seen["memory"], "ocmcp memory learn");
    assert!(!seen["address"].to_string().contains("token"));
}

#[test]
fn a_person_answers_requests_by_keyboard_and_reads_a_delegations_changes() {
    let (launch, project) =
        (Launch::attached(Host::shared(Dialect::V2)), Project::named("billing"));
    let mcp = launch.spawn();
    project.write(
        "src/invoice.py",
        "def total(lines):\n    return sum(line.price for line in lines)\n",
    );
    let delegate = |title: &str, steps: Vec<Step>, more: Value| {
        let brief = json!({ "brief": format!("{title}\n{}", Script::new(steps).prompt()), "directory": project.dir() });
        mcp.call("opencode_delegate", with(brief, more)).ok()
    };
    delegate(
        "Summarise the payment retry logic",
        vec![Step::say("It retries twice.")],
        json!({ "readOnly": true, "modelOverride": "tiny-free" }),
    );
    delegate(
        "Upgrade the date library",
        vec![Step::status(429).retry_after(3600)],
        json!({ "modelOverride": "other-free" }),
    );
    let rounding = Step::edit(
        "src/invoice.py",
        "sum(line.price for line in lines)",
        "round(sum(line.price for line in lines), 2)",
    );
    delegate(
        "Round invoice totals to cents",
        vec![rounding, Step::say("Totals are now rounded once, after summing.")],
        json!({ "verifyCmd": "grep -n round src/invoice.py" }),
    );
    let script = Script::new([
        Step::question("Which colour?", &["Red", "Blue"]),
        Step::write(project.outside("a"), "x"),
        Step::say(format!("Painted {MARKUP}")),
    ]);
    let job = mcp
        .call(
            "opencode_run",
            with(task(&script, &project), json!({ "title": "Restyle the invoice header" })),
        )
        .ok();

    let seen = visit(&launch, "jobs");

    assert_eq!(
        (&look(&mcp, &job)["status"], &seen["markup"], project.outside("a").exists()),
        (&json!("completed"), &json!(0), true)
    );
    assert_contains(&script.tool_results()[0], "Blue");
    assert_contains(&seen["answered"], MARKUP);
    assert_contains(&seen["delegated"], "+    return round(");
    assert_contains(seen["list"].as_str().unwrap(), "verified pass\tscripted/model\t240\t$0.0003");
}

#[test]
fn held_work_is_marked_and_a_person_applies_it() {
    let (launch, project) = (Launch::attached(Host::shared(Dialect::V2)), Project::new());
    let mcp = launch.spawn();
    for (title, file, check) in [
        ("Pass and wait", "passed.txt", "test -f passed.txt"),
        ("Fail the check", "failed.txt", "false"),
    ] {
        let script = writing(file, "new\n");
        let brief = format!("{title}\n{}", script.prompt());
        let terms =
            json!({ "brief": brief, "verifyCmd": check, "apply": false, "maxHealRetries": 0 });
        delegate(&mcp, &script, &project, terms);
        assert!(!project.exists(file));
    }

    let seen = visit(&launch, "held");

    assert_contains(&seen["before"], "verified pass, held");
    assert_contains(&seen["details"][0], "are not in the project");
    assert_contains(&seen["details"][1], "The check failed");
    assert_eq!([project.read("passed.txt"), project.read("failed.txt")], ["new\n"; 2]);
}

#[test]
fn memory_is_charted_searched_and_forgotten_in_either_theme() {
    let project = Project::named("billing");
    let launch = Launch::new().with_embedding_model().cwd(project.path());
    let mcp = launch.spawn();
    let notes = [
        ("process", "Releases go out on Tuesdays.", "project"),
        ("design", "Amounts are stored in cents.", "project"),
        ("design", MARKUP, "project"),
        ("style", "Prefer early returns.", "global"),
    ];
    for (category, information, scope) in notes {
        mcp.call(
            "learn_context",
            json!({ "information": information, "category": category, "scope": scope }),
        )
        .ok();
    }
    mcp.call("index_codebase", json!({})).ok();
    mcp.close_stdin();
    project.write("new.md", "Not indexed yet.");

    let seen = visit(&launch, "memory");

    let overview =
        seen["overview"].as_str().unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    ["design 2", "billing 3", "global 1", "MiniLM", "Stale files 1"]
        .iter()
        .for_each(|part| assert_contains(&overview, part));
    assert_contains(&seen["best"], "Tuesdays");
    assert_eq!(
        (&seen["markup"], &seen["backgrounds"]),
        (&json!(0), &json!(["rgb(20, 23, 28)", "rgb(244, 245, 247)"]))
    );
    assert!(!launch.run(&["memory", "search", "releases"]).ok().contains("Tuesdays"));
}
