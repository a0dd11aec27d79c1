//! One short report, whichever way it is fetched.

use super::*;

on_both_dialects! {
    fn a_one_line_fix_is_reported_in_few_characters(dialect: Dialect) {
        let (mcp, project) = (Mcp::with_own_host(dialect), Project::new());
        project.write("calc.py", "def add(a, b):\n    return a - b\n");
        project.commit("Add");
        let script = Script::new([Step::edit("calc.py", "a - b", "a + b"), Step::say("Fixed the sign.")]);

        let result = mcp.call("opencode_delegate", brief(&script, &project, json!({ "verifyCmd": "echo noise; grep 'a + b' calc.py" })));

        assert_outcome(&result.ok(), "VERIFIED_PASS", &["calc.py"]);
        assert_contains(&result.ok()["diff"], "+    return a + b");
        assert!(result.text.len() < 800 && !result.text.contains("noise"), "{}", result.text);
    }
}
