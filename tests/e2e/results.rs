//! Results that are too long for a client, or that the host cannot give.

use crate::support::*;

on_both_hosts! {
    fn a_3_mb_file_and_its_diff_come_in_pages(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let content: String = (0..30_000).map(|line| format!("{line:é>52}\n")).collect();
        project.write(".git/source.txt", &content);
        // The hosts take no snapshot of a new file over 2 MB.
        let halves = "head -n 15000 .git/source.txt > a.txt; tail -n 15000 .git/source.txt > b.txt";
        let job = run(&mcp, &Script::new([Step::shell(halves), Step::say("Copied.")]), &project).ok();

        project.write("big.txt", &content);
        let first = mcp.call("opencode_file_read", json!({ "directory": project.dir(), "path": "big.txt" })).text;
        let second = mcp.call("read_more", rest_of(&first).unwrap()).text;
        let last = with(rest_of(&first).unwrap(), json!({ "offset": content.chars().count() - 6 }));

        let joined: String = [&first, &second].map(|page| page.rsplit_once("\n[Cut").unwrap().0).concat();
        assert!(content.len() > 2_900_000 && first.chars().count() <= 20_000 && content.starts_with(&joined));
        assert_eq!(mcp.call("read_more", last).ok_text(), "29999\n");
        eventually("the diff", || {
            let diff = mcp.call("opencode_session_diff", json!({ "id": job["sessionId"] })).text;
            assert!(diff.chars().count() <= 20_000);
            diff.starts_with("added a.txt +15000 -0\nadded b.txt +15000 -0\n") && rest_of(&diff).is_some()
        });
    }

    fn a_cut_record_stays_json_and_read_more_gives_the_whole(host: &Host) {
        let (mcp, project) = (Launch::attached(host).args(["--max-result-chars", "1000"]).spawn(), Project::new());
        (0..40).for_each(|number| drop(project.write(&format!("{number}.txt"), "x\n")));

        let cut = mcp.call("opencode_file_status", json!({ "directory": project.dir() }));

        assert!(cut.text.len() <= 1000, "{}", cut.text);
        assert_contains(&cut.ok()["cut"]["fields"], "of 40 items");
        let (mut whole, mut next) = (String::new(), Some(json!({ "resultId": cut.ok()["cut"]["resultId"] })));
        while let Some(arguments) = next {
            let page = mcp.call("read_more", arguments).text;
            whole += page.split("\n[Cut").next().unwrap();
            next = rest_of(&page);
        }
        assert_eq!(column(&serde_json::from_str::<Value>(&whole).unwrap()["data"], "file").len(), 40);
    }

    fn a_project_on_another_machine_is_searched_by_its_host_or_not_at_all(host: &Host) {
        let (home, project) = (Home::new(), Project::new());
        let config = format!(
            "[hosts.default]\nurl = '{}'\npassword = '{}'\nremote = true\n",
            host.url(),
            host.password()
        );
        home.write(".config/ocmcp/config.toml", config);
        let mcp = Launch::attached(host).home(&home).spawn();

        let found = mcp.call("opencode_find_text", json!({ "directory": project.dir(), "pattern": "Proj" }));
        let symbols = mcp.call("opencode_find_symbol", json!({ "directory": project.dir(), "query": "Proj" }));

        assert_contains(&found.text, host.dialect().pick("README.md:1: # Project", "not on this machine"));
        assert_contains(&symbols.text, host.dialect().pick("Nothing matches.", "Use opencode_shell_execute instead."));
    }
}

#[test]
fn a_prompt_that_1x_cannot_read_back_is_explained() {
    let (mcp, project) = (Mcp::attached(Host::shared(Dialect::V1)), Project::new());
    let format = json!({ "format": { "type": "json_schema", "schema": { "type": "object" } } });
    let script = Script::new([Step::tool("StructuredOutput", json!({ "done": true }))]);
    let job = mcp.call("opencode_run", with(task(&script, &project), format)).ok();

    for tool in ["opencode_conversation", "opencode_message_list", "opencode_review_changes"] {
        assert_contains(
            &mcp.call(tool, json!({ "sessionId": job["sessionId"] })).json()["error"]["next"],
            "JSON schema",
        );
    }
    let answer =
        mcp.call("opencode_conversation", json!({ "sessionId": job["sessionId"], "limit": 1 }));
    assert_contains(answer.ok_text(), r#"{"done":true}"#);
}
