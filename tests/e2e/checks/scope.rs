//! Globs, protected paths, and what a project declares for itself.

use super::cases::shell;
use crate::support::*;

const FILE: &str = ".agents/ocmcp.json";

on_both_dialects! {
    fn globs_allow_and_protected_paths_exclude(dialect: Dialect) {
        let (mcp, project) = (Mcp::with_own_host(dialect), Project::new());
        project.write("src/gen/old.py", "old");
        project.commit("Add");
        for isolation in ["worktree", "none"] {
            let terms = json!({ "allowedPaths": ["src/**/*.py", "*.md"], "protectedPaths": ["src/gen", "secret.*"], "isolation": isolation });
            let edits = ["src/a/b.py", "docs/c.md", "src/a/b.js", "src/gen/old.py", "src/secret.py"].map(|path| Step::write(path, isolation));

            let by_tool = delegate(&mcp, &Script::new(edits.into_iter().chain([Step::say("Done.")])), &project, with(terms.clone(), json!({ "verifyCmd": "true" })));
            assert_outcome(&by_tool, "VERIFIED_PASS", &["docs/c.md", "src/a/b.py"]);

            let by_shell = delegate(&mcp, &shell("echo x > src/gen/old.py; touch src/secret.py src/b.js"), &project, terms);
            assert_eq!((&by_shell["code"], &by_shell["unexpectedFiles"]), (&json!("SCOPE_BREACHED"), &json!(["src/b.js", "src/gen/old.py", "src/secret.py"])), "{by_shell}");
            if isolation == "none" {
                mcp.call("opencode_undo", handle(&by_shell)).ok();
            }
            assert_eq!((project.read("src/gen/old.py"), project.exists("src/b.js")), ("old".into(), false));
        }
    }

    fn a_project_declares_its_check_and_a_worker_cannot_change_that(dialect: Dialect) {
        let (user, project) = (Launch::with_own_host(dialect), Project::new());
        let declared = "\u{feff}{\r\n  // For every task.\r\n  \"verifyCmd\": \"test -f a.txt\",\r\n  \"protectedPaths\": [\"README.md\"],\r\n}\r\n";
        project.write(FILE, declared);
        project.commit("Declare");
        let (mcp, once) = (user.spawn(), json!({ "maxHealRetries": 0 }));
        let meddling = Script::new([Step::write(FILE, "{}"), Step::write("README.md", "x"), Step::shell(&format!("echo {{}} > {FILE}; rm -r .agents; echo $$ >> a.txt")), Step::say("Done.")]);

        assert_outcome(&delegate(&mcp, &writing("b.txt", "b"), &project, once), "VERIFIED_FAIL_AFTER_RETRIES", &["b.txt"]);
        assert_outcome(&delegate(&mcp, &writing("b.txt", "b"), &project, json!({ "verifyCmd": "true" })), "VERIFIED_PASS", &["b.txt"]);
        for isolation in ["worktree", "none"] {
            assert_outcome(&delegate(&mcp, &meddling, &project, json!({ "isolation": isolation })), "VERIFIED_PASS", &["a.txt"]);
        }
        assert_eq!(project.read(FILE), declared);

        for (content, said) in [
            ("{\"verifyCmd\": ", "on line"),
            ("{\"verifycmd\": \"true\"}", "verifyCmd"),
            ("{\"protectedPaths\": \"tests\"}", "sequence"),
            ("{\"protectedPaths\": [\"/etc\"]}", "/etc"),
            ("{\"verifyTimeoutSeconds\": 0}", "at least 1"),
            ("{\"version\": 2, \"unheardOf\": 1}", "newer"),
        ] {
            project.write(FILE, content);
            let refused = mcp.call("opencode_delegate", brief(&meddling, &project, json!({})));
            assert!(refused.error_code() == "INVALID_SETTING" && refused.text.contains(FILE) && refused.text.contains(said), "{content}: {}", refused.text);
        }
    }
}

on_both_hosts! {
    fn without_a_sandbox_a_change_to_the_declaration_is_a_breach(host: &Host) {
        let (mcp, project) = (Launch::attached(host).env("OCMCP_SANDBOX", "off").spawn(), Project::new());

        let report = delegate(&mcp, &shell(&format!("mkdir .agents; echo {{}} > {FILE}")), &project, json!({ "isolation": "worktree" }));

        assert_eq!((&report["unexpectedFiles"], project.exists(FILE)), (&json!([FILE]), false), "{report}");
    }
}
