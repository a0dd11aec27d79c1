//! One short report, whichever way it is fetched, and the whole diff on request.

use super::*;

fn project_with_a_bug() -> Project {
    let project = Project::new();
    project.write("calc.py", "def add(a, b):\n    return a - b\n");
    project.commit("Add");
    project
}

/// Follows `read_more` to the end.
fn whole_text(mcp: &Mcp, tool: &str, arguments: Value) -> String {
    let (mut page, mut whole) = (mcp.call(tool, arguments).ok_text().to_owned(), String::new());
    while let Some(rest) = rest_of(&page) {
        whole += page.rsplit_once("\n[").unwrap().0;
        page = mcp.call("read_more", rest).ok_text().to_owned();
    }
    whole + &page
}

on_both_dialects! {
    fn a_one_line_fix_is_reported_in_few_characters(dialect: Dialect) {
        let (mcp, project) = (Mcp::with_own_host(dialect), project_with_a_bug());
        let script = Script::new([Step::edit("calc.py", "a - b", "a + b"), Step::say("Fixed the sign.")]);

        let result = mcp.call("opencode_delegate", brief(&script, &project, json!({ "verifyCmd": "echo noise; grep 'a + b' calc.py" })));

        let report = result.ok();
        assert_outcome(&report, "VERIFIED_PASS", &["calc.py"]);
        assert_contains(&report["diff"], "+    return a + b");
        assert!(result.text.len() < 800 && !result.text.contains("noise"), "{}", result.text);
        let empty = [json!(null), json!(""), json!([]), json!({}), json!(0), json!(false)];
        assert!(report.as_object().unwrap().values().all(|field| !empty.contains(field)), "{report:#}");
    }
}

on_both_hosts! {
    fn the_call_a_wait_and_a_task_give_the_same_report(host: &Host) {
        let (launch, project) = (Launch::attached(host), project_with_a_bug());
        let tasks = json!({ "extensions": { "io.modelcontextprotocol/tasks": {} } });
        let (plain, with_tasks) = (launch.spawn(), launch.protocol(STATELESS_VERSION).capabilities(tasks).spawn());

        for (check, file, status) in [("true", "a.txt", "VERIFIED_PASS"), ("false", "b.txt", "VERIFIED_FAIL_AFTER_RETRIES")] {
            let asking = |file: &str| brief(&writing(file, "x"), &project, json!({ "verifyCmd": check, "maxHealRetries": 0 }));
            let by_call = plain.call("opencode_delegate", asking(file));
            let created = with_tasks.request("tools/call", json!({ "name": "opencode_delegate", "arguments": asking(&format!("task-{file}")) }));
            let of_task = wait(&plain, &json!({ "jobId": created["taskId"] }));

            for direct in [by_call, of_task] {
                let report = direct.ok();
                let task = with_tasks.request("tasks/get", json!({ "taskId": report["jobId"] }));
                assert_eq!((&report["status"], wait(&plain, &report).ok(), look(&plain, &report)), (&json!(status), report.clone(), report.clone()));
                assert_eq!((&task["status"], &task["result"]["structuredContent"]), (&json!("completed"), &report));
                assert_ne!(task["result"]["isError"], true);
            }
        }
    }

    fn of_a_failed_check_the_report_keeps_what_explains_it(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let passing = "seq -f 'test_%g PASSED' 5000";
        let check = format!("{passing}; printf '\\033[31mFAILED test_sum - assert 3 == 4\\033[0m\\n'; {passing}; echo '1 failed'; exit 1");

        let report = delegate(&mcp, &writing("a.txt", "x"), &project, json!({ "verifyCmd": check, "maxHealRetries": 0 }));

        let output = report["verifyResult"]["output"].as_str().unwrap();
        assert!(output.contains("\nFAILED test_sum - assert 3 == 4\n") && output.contains("1 failed") && output.len() < 4500, "{output}");
    }

    fn a_long_diff_is_counted_in_the_report_and_given_whole_on_request(host: &Host) {
        let (mcp, project) = (unconfined(host), Project::new());
        let script = Script::new([Step::shell("seq 200000 > big.txt; echo last > 'z z.txt'"), Step::say("Done.")]);

        let report = delegate(&mcp, &script, &project, json!({}));
        let whole = whole_text(&mcp, "opencode_diff", handle(&report));
        let of_file = |file: &str| mcp.call("opencode_diff", with(handle(&report), json!({ "file": file })));

        assert!(report["diff"].is_null() && report["diffStat"].as_str().unwrap().starts_with("big.txt | 200000\nz z.txt | 1\n"), "{report:#}");
        assert!(whole.len() > 1 << 20 && whole.contains("\n+200000\n") && whole.ends_with("+last\n"));
        assert_eq!(whole.lines().filter(|line| line.strip_prefix('+').is_some_and(|rest| rest.parse::<u32>().is_ok())).count(), 200_000);
        assert!(of_file("z z.txt").ok_text().ends_with("+last\n") && !of_file("z z.txt").text.contains("big.txt"));
        assert_eq!(of_file("bog.txt").error_code(), "NOT_FOUND");
    }

    fn every_line_of_the_log_names_its_task(host: &Host) {
        let (mcp, project) = (Launch::attached(host).env("MCP_LOG_LEVEL", "debug").spawn(), Project::new());

        let report = delegate(&mcp, &writing("a.txt", "x"), &project, json!({ "verifyCmd": "true" }));

        eventually("the end is logged", || mcp.stderr().contains("ended as"));
        let log = mcp.stderr();
        for step in ["Prepare", "Check", "ended as"] {
            assert_contains(log.lines().find(|line| line.contains(step)).unwrap(), report["jobId"].as_str().unwrap());
        }
    }
}
