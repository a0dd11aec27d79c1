use super::*;

#[test]
fn notes_move_between_machines_and_are_found_by_meaning_at_once() {
    let (laptop, desktop) = (Launch::new(), Launch::new().with_embedding_model());
    let learned =
        laptop.run_with_input(&["memory", "learn", "-", "--category", "auth"], SESSIONS).json();
    assert_eq!(learned["status"], "stored");
    let dropped = laptop.run(&["memory", "learn", DEPLOYS, "--global"]).json();
    laptop.run(&["memory", "forget", dropped["id"].as_str().unwrap()]).ok();
    let folder = Project::without_git();
    let file = format!("{}/notes.jsonl", folder.dir());

    assert_contains(laptop.run(&["memory", "export", &file]).ok(), "Wrote 1 notes");
    assert_eq!(
        desktop.run(&["memory", "import", &file]).json(),
        json!({ "added": 1, "duplicates": 0 })
    );

    let found = desktop.run(&["memory", "search", SIGN_OUT_QUESTION]).ok();
    assert!(found.starts_with("[auth] ") && found.ends_with(&format!("{SESSIONS}\n")), "{found}");
    assert!(
        desktop.run(&["memory", "search", "sourdough recipes"]).ok().starts_with("No close match")
    );
    assert_contains(desktop.run(&["memory", "list"]).ok(), &format!("[auth] {SESSIONS}"));
    let export = laptop.run(&["memory", "export"]).ok();
    assert_eq!(export, folder.read("notes.jsonl"));
    assert_eq!(laptop.run_with_input(&["memory", "import", "-"], &export).json()["duplicates"], 1);
    assert_eq!(laptop.run(&["memory", "export", &file]).code, Some(1), "an existing file is kept");
}

#[test]
fn exports_are_read_as_people_save_and_join_them() {
    let (launch, folder) = (Launch::new(), Project::without_git());
    let header = r#"{"format":"ocmcp-notes","version":1}"#;
    let text = format!(
        "\u{feff}{header}\r\n{{\"text\":\"é\"}}\r\n{header}\r\n{{\"Text\":\"b\",\"Scope\":\"Global\"}}"
    );
    let file =
        folder.write("notes", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());

    launch.run(&["memory", "import", file.to_str().unwrap()]).ok();

    let export = launch.run(&["memory", "export"]).ok();
    assert_contains(&export, r#""é","category":"general","scope":"project""#);
    assert_contains(&export, r#""b","category":"general","scope":"global""#);
}

#[test]
fn a_project_is_indexed_and_searched_from_elsewhere() {
    let (launch, project) = (Launch::new(), Project::new());
    project.write("tax.py", "def add_vat(price):\n    return price\n");

    assert_contains(launch.run(&["memory", "index", project.dir()]).ok(), "2 files");

    assert_contains(
        launch.run(&["memory", "search", "add_vat", "-C", project.dir()]).ok(),
        "tax.py:1-2",
    );
}

#[test]
fn a_failure_goes_to_stderr_and_stores_nothing() {
    let launch = Launch::new();
    let broken = "{\"format\":\"ocmcp-notes\",\"version\":1}\n{\"text\":\"Good\"}\n{broken";
    for (arguments, code, message) in [
        (&["memory", "import", "-"][..], 1, "Line 3"),
        (&["memory", "import", "missing.jsonl"], 1, "missing.jsonl"),
        (&["memory", "forget", "abc"], 1, "No note here has the id `abc`"),
        (&["memory", "learn", "Good", "--read-only"], 2, "turned off"),
    ] {
        let output = launch.run_with_input(arguments, broken);
        assert_eq!((output.code, output.stdout.as_str()), (Some(code), ""), "{}", output.stderr);
        assert_contains(output.stderr, message);
    }
    assert_lacks(launch.run(&["memory", "export", "--all"]).ok(), "Good");
}
