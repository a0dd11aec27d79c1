use super::*;

fn index(mcp: &Mcp, project: &Project) -> Value {
    let done =
        mcp.call("index_codebase", json!({ "path": project.dir(), "timeoutSeconds": 80 })).ok();
    assert_eq!(done["status"], "completed");
    done
}

#[test]
fn code_is_found_by_name_and_by_meaning_and_stays_fresh() {
    let project = Project::new();
    project.write("src/tax.py", "import math\n\n\ndef add_vat(price):\n    return price * 1.19\n");
    project
        .write("src/cart.py", "def total(items):\n    return add_vat(sum(items)) + add_vat(0)\n");
    project.write(
        "src/mail.rs",
        "fn send_email(recipient: &str) {\n    smtp::deliver(recipient);\n}\n",
    );
    let mcp = Launch::new().with_embedding_model().cwd(project.path()).spawn();

    let first = index(&mcp, &project);
    assert_eq!((&first["filesChanged"], &first["chunks"]), (&json!(4), &first["chunksEmbedded"]));
    assert_eq!(index(&mcp, &project)["filesChanged"], 0);
    assert_contains(best_hit(&search(&mcp, "add_vat")), "[code] src/tax.py:");
    assert_contains(
        best_hit(&search(&mcp, "post a message to someone's inbox")),
        "src/mail.rs:1-3",
    );

    project.write("src/tax.py", "def add_vat(price):\n    return price * 1.21\n");
    std::fs::remove_file(project.path().join("src/mail.rs")).unwrap();
    project.write("src/new.go", "func ShipParcel() {}\n");

    assert_lacks(search(&mcp, "add_vat"), "1.19");
    assert_lacks(search(&mcp, "send_email"), "smtp");
    eventually("the changes are found", || {
        search(&mcp, "ShipParcel").contains("src/new.go:1-1")
            && search(&mcp, "add_vat").contains("1.21")
    });
}

#[test]
fn secret_ignored_and_binary_files_are_never_stored() {
    let project = Project::new();
    project.write(".gitignore", "build/\n");
    for path in [".env", "api/.env.production", "deploy/id_rsa", "tls/server.key", "build/out.js"] {
        project.write(path, "token = hunter2");
    }
    project.write("notes.txt", "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n");
    project.write("image.dat", b"\0\x01 token hunter2");
    project.write("auth.js", "const token = process.env.TOKEN;\n");
    let mcp = Launch::new().cwd(project.path()).spawn();

    index(&mcp, &project);

    let found = search(&mcp, "token hunter2");
    assert_contains(&found, "auth.js:1-1");
    assert_lacks(&found, "hunter2");
    for (path, content) in files_in(&mcp.home().path().join(".local/share/ocmcp")) {
        assert!(!String::from_utf8_lossy(&content).contains("hunter2"), "{}", path.display());
    }
    assert_eq!(project.git(&["status", "--porcelain", "--ignored", ".data"]), "");
}

#[test]
fn windows_text_is_found_at_the_right_lines_without_its_marks() {
    let project = Project::named_without_git("my prøject");
    project.write("größe.cs", "\u{feff}class Parcel {\r\n    int Weight() { return 3; }\r\n}\r\n");
    let mcp = Launch::new().cwd(project.path()).spawn();
    index(&mcp, &project);
    learn(&mcp, "\u{feff}Parcel rules:\r\n- no glass\r\n");

    let found = search(&mcp, "Parcel");

    assert_contains(&found, "größe.cs:1-3\nclass Parcel {\n");
    assert_contains(&found, "\nParcel rules:\n- no glass");
    assert!(!found.contains(['\r', '\u{feff}']), "{found:?}");
}

#[test]
fn without_git_a_project_is_the_folder_named_whatever_lies_above_or_below() {
    let home = Home::new();
    home.write(".git/HEAD", "ref: refs/heads/main");
    home.write("app/src/pay.py", "def charge(): pass");
    home.write("app/opencode.json", r#"{ "charge": "quince" }"#);
    let (mcp, app) = (
        Launch::new().home(&home).cwd(home.path()).spawn(),
        json!({ "directory": home.path().join("app") }),
    );

    mcp.call("index_codebase", with(app.clone(), json!({ "path": "src" }))).ok();

    let found = mcp.call("search_memory", with(app, json!({ "query": "charge" }))).text;
    assert_contains(&found, "src/pay.py");
    assert_lacks(found, "quince");
    assert_eq!(
        mcp.call("learn_context", json!({ "information": DEPLOYS })).error_code(),
        "INVALID_ARGUMENT"
    );
    mcp.call("learn_context", json!({ "information": DEPLOYS, "scope": "global" })).ok();
}
