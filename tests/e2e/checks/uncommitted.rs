//! Doing nothing, and undoing the user's work, are no successes.

use super::cases::shell;
use crate::support::*;

on_both_dialects! {
    fn changing_nothing_is_said_whatever_the_check_does(dialect: Dialect) {
        let (mcp, project) = (Mcp::with_own_host(dialect), Project::new());
        for (check, isolation) in [(json!("true"), "worktree"), (json!(""), "none"), (json!("false"), "worktree"), (json!("false"), "none")] {
            let script = Script::new([Step::write("README.md", "# Project\n"), Step::say("Fixed.")]);

            let report = delegate(&mcp, &script, &project, json!({ "verifyCmd": check, "isolation": isolation, "maxHealRetries": 0 }));

            assert_outcome(&report, "NO_CHANGES", &[]);
            assert_eq!((report["verifyResult"]["passed"] == false, report.get("patch")), (check == "false", None), "{report}");
        }
    }

    fn losing_uncommitted_work_is_never_a_quiet_success(dialect: Dialect) {
        let (mcp, project, mut faults) = (Mcp::with_own_host(dialect), Project::new(), Vec::new());
        let mine = "# Project\nMy draft.\n";
        // The last is what the report must say, and of which file.
        for (worker, isolation, (said, file)) in [
            ("git checkout .", "worktree", ("WORK_DISCARDED", "README.md")),
            ("git -c user.name=w -c user.email=w@example.com stash", "worktree", ("WORK_DISCARDED", "README.md")),
            ("git reset --hard; echo fix >> README.md", "worktree", ("WORK_DISCARDED", "README.md")),
            ("git clean -fd", "worktree", ("WORK_DISCARDED", "notes.txt")),
            ("cat notes.txt; git clean -fd", "none", ("WORK_DISCARDED", "notes.txt")),
            ("git show HEAD:README.md > README.md", "none", ("WORK_DISCARDED", "README.md")),
            ("printf '# Project\\nFix.\\n' > README.md", "worktree", ("VERIFIED_PASS", "README.md")),
            ("rm notes.txt", "none", ("VERIFIED_PASS", "notes.txt")),
        ] {
            project.git(&["clean", "-fd"]);
            project.write("README.md", mine);
            project.write("notes.txt", "Mine.\n");

            let report = delegate(&mcp, &shell(&format!("{worker}; touch fix.txt")), &project, json!({ "verifyCmd": "test -f fix.txt", "isolation": isolation }));

            let words = format!("{} {}", report["message"], report["warnings"]);
            if report["canUndo"] == true {
                mcp.call("opencode_undo", handle(&report)).ok();
            }
            let is_back = project.read("README.md") == mine && project.exists("notes.txt");
            if !(is_back && (report["code"] == said || report["status"] == said) && words.contains("uncommitted") && words.contains(file)) {
                faults.push(format!("{worker}, {isolation}: {report}"));
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n\n"));

        let unchecked = json!({ "verifyCmd": "true && no-such-program" });
        let first = delegate(&mcp, &shell("git reset --hard; echo fix >> README.md"), &project, unchecked);
        let follow_up = json!({ "sessionId": first["sessionId"], "deltaBrief": writing("b.txt", "b").prompt(), "verifyCmd": "true", "timeoutSeconds": 80 });
        assert_contains(&first["warnings"], "threw away your uncommitted work in: README.md");
        assert_eq!(mcp.call("opencode_continue", follow_up).ok()["code"], "WORK_DISCARDED");
        let reviewing = json!({ "sessionId": first["sessionId"], "readOnly": true, "models": ["spare", "tiny-free"] });
        assert_eq!(mcp.call("opencode_delegate", brief(&shell("true"), &project, reviewing)).error_code(), "INVALID_ARGUMENT");

        let report = delegate(&mcp, &shell("sed -i 's/Project/Title/' README.md"), &project, json!({}));
        assert_eq!((report.get("warnings"), project.read("README.md")), (None, "# Title\nMy draft.\n".into()));
    }
}
