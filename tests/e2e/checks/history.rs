//! A delegation's diff and undo, through every tool that offers them.

use crate::support::*;

on_both_dialects! {
    fn every_tool_gives_the_diff_and_a_revert_takes_the_work_back(dialect: Dialect) {
        let (user, project) = (Launch::with_own_host(dialect), Project::new());
        let mcp = user.spawn();
        for isolation in ["worktree", "none"] {
            let script = Script::new([Step::write("a.txt", "one\n"), Step::write("sub/a é.txt", "two\n"), Step::say("Done.")]);
            let first = delegate(&mcp, &script, &project, json!({ "isolation": isolation }));
            let (job, session) = (handle(&first), json!({ "id": first["sessionId"] }));
            let diff_of = |file: &str| mcp.call("opencode_diff", with(job.clone(), json!({ "file": file })));
            for (tool, arguments) in [
                ("opencode_diff", job.clone()),
                ("opencode_session_diff", session.clone()),
                ("opencode_review_changes", json!({ "sessionId": first["sessionId"] })),
                ("opencode_check", with(job.clone(), json!({ "detailed": true }))),
            ] {
                let shown = mcp.call(tool, arguments).text;
                assert!(shown.contains("+one") && shown.contains("+two"), "{tool}, {isolation}: {shown}");
            }
            assert_contains(user.run(&["jobs", first["jobId"].as_str().unwrap()]).ok(), "+two");
            for (file, has, lacks) in [("a.txt", "+one", "+two"), ("./sub", "+two", "+one"), (&format!("{}/sub/a é.txt", project.dir()), "+two", "+one")] {
                let part = diff_of(file).text;
                assert!(part.contains(has) && !part.contains(lacks), "{file}: {part}");
            }
            assert_eq!([diff_of("é.txt").error_code(), diff_of("sub/a").error_code()], ["NOT_FOUND"; 2]);

            let second = go_on(&mcp, &first, &writing("c.txt", "three\n"));
            let message = mcp.call("opencode_check", with(handle(&second), json!({ "detailed": true }))).json()["messageId"].clone();
            let (session, turn) = (json!({ "id": second["sessionId"] }), json!({ "messageID": message }));
            let of_turn = mcp.call("opencode_session_diff", with(session.clone(), turn.clone())).text;
            assert!(of_turn.contains("+three") && !of_turn.contains("+one"), "{isolation}, {message}: {of_turn}");
            mcp.call("opencode_session_revert", with(session.clone(), turn)).ok();
            assert_eq!((project.exists("a.txt"), project.exists("c.txt")), (true, false));
            project.write("c.txt", "mine\n");
            assert_eq!(mcp.call("opencode_session_unrevert", session.clone()).error_code(), "CONFLICT");
            project.git(&["clean", "-f", "c.txt"]);
            mcp.call("opencode_session_unrevert", session).ok();
            assert_eq!(project.read("c.txt"), "three\n");

            for report in [&second, &first] {
                mcp.call("opencode_undo", handle(report)).ok();
            }
            assert_eq!(project.git(&["status", "--porcelain"]), "");
        }
    }
}
