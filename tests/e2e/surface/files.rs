//! Files, searches and projects.

use super::Case;
use crate::support::*;

pub const CASES: &[Case] = &[
    ("opencode_file_list", |s| {
        assert_contains(s.text("opencode_file_list", json!({})), "src/\n");
        assert_eq!(
            s.text("opencode_file_list", json!({ "path": s.project.path().join("src") })),
            "src/lib.rs"
        );
        assert_eq!(
            s.call("opencode_file_list", json!({ "path": "nowhere" })).error_code(),
            "NOT_FOUND"
        );
    }),
    ("opencode_file_read", |s| {
        let read = |path: &str| s.call("opencode_file_read", json!({ "path": path }));
        assert_eq!(read("src/lib.rs").ok_text(), s.project.read("src/lib.rs"));
        assert_eq!(read(&format!("{}/README.md", s.project.dir())).ok_text(), "# Project\n");
        s.project.write("ignored/a b#.bin", [0xff, 0, 1]);
        assert_eq!(read("ignored/a b#.bin").ok_text(), "[A binary file of 3 bytes.]");
        assert_eq!(read("nowhere.txt").error_code(), "NOT_FOUND");
        assert_eq!(read("../project/README.md").error_code(), "NOT_FOUND");
    }),
    ("opencode_file_status opencode_context opencode_vcs_info", |s| {
        s.project.write("new.txt", "a\nb\n");
        let change =
            json!({ "file": "new.txt", "status": "added", "additions": 2, "deletions": 0 });
        assert_eq!(record(&s.get("opencode_file_status"), "file", "new.txt"), change);
        assert_eq!(s.get("opencode_vcs_info")["branch"], "main");
        let context = s.get("opencode_context");
        assert_eq!(
            (&context["defaultModel"], &context["agents"][0]),
            (&json!("scripted/model"), &json!("build"))
        );
    }),
    ("opencode_find_file", |s| {
        let find = |arguments: Value| {
            s.text(
                "opencode_find_file",
                with(json!({ "query": "lib.rs", "type": "file", "limit": 1 }), arguments),
            )
        };
        // The hosts index a folder in the background.
        eventually("the project's index", || find(json!({})) == "src/lib.rs");
        eventually("the folder's index", || find(json!({ "searchDirectory": "src" })) == "lib.rs");
    }),
    ("opencode_find_text", |s| {
        let find = |pattern: &str, limit: u32| {
            s.call("opencode_find_text", json!({ "pattern": pattern, "limit": limit }))
        };
        assert_eq!(
            find("ne+dle", 2).ok_text(),
            "src/lib.rs:1: // A needle.\nsrc/lib.rs:2: pub fn sharpen_needle() {}"
        );
        assert_contains(find("needle", 1).ok_text(), "needle.\n[The search stopped early.");
        assert_eq!(find("(", 1).error_code(), "INVALID_ARGUMENT");
    }),
    ("opencode_find_symbol", |s| {
        assert_eq!(
            s.text("opencode_find_symbol", json!({ "query": "Needle" })),
            "src/lib.rs:2: pub fn sharpen_needle() {}"
        );
    }),
    ("opencode_project_current opencode_project_list opencode_path_get", |s| {
        let id = s.get("opencode_project_current")["id"].take();
        assert_eq!(record(&s.get("opencode_project_list"), "id", id)["root"], s.project.dir());
        assert_eq!(s.get("opencode_path_get")["worktree"], s.project.dir());
    }),
    ("opencode_project_init", |s| {
        let path = s.project.outside("fresh/inner");
        let init = || s.call("opencode_project_init", json!({ "path": path })).ok();
        assert_eq!((&init()["created"], path.is_dir()), (&json!(true), true));
        assert_eq!(
            (&init()["created"], &init()["data"]["directory"]),
            (&json!(false), &json!(path))
        );
        let session = s.call("opencode_session_create", json!({ "directory": path })).ok();
        assert_completed(&reply(&s.mcp, &session, &Script::saying("Here.")), "Here.");
        assert_eq!(
            s.call("opencode_project_init", json!({ "path": "./fresh" })).error_code(),
            "INVALID_ARGUMENT"
        );
    }),
];
