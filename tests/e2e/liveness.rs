//! What a running job shows of its tool calls.

use std::time::Duration;

use crate::support::*;

fn until_exists(file: &str) -> Step {
    Step::shell(&format!("touch {file}.started; until [ -e {file} ]; do sleep 0.1; done"))
}

#[track_caller]
fn wait_for_call(mcp: &Mcp, job: &Value, tool: Option<&str>) {
    eventually(&format!("the open call is {tool:?}"), || {
        let job = look(mcp, job);
        let call = job["activity"].as_str().and_then(|text| text.strip_prefix("using "));
        call.and_then(|call| call.split([' ', ':']).next()) == tool
    });
}

on_both_hosts! {
    fn a_call_is_open_from_its_first_argument_to_its_result(host: &Host) {
        let (mcp, project, gate) = (Mcp::attached(host), Project::new(), Gate::new());
        let shell = host.dialect().pick("bash", "shell");
        let child = Script::new([Step::together([until_exists("go"), Step::read("README.md")]), Step::say("Child.")]);
        let endless = Step::write("a.txt", "x").slowly(Duration::from_secs(600));
        let job = fire(&mcp, &Script::new([Step::subagent("general", &child), Step::gate(&gate), endless]), &project);

        wait_for_call(&mcp, &job, Some(shell));
        project.write("go", "");
        gate.wait_until_reached();
        wait_for_call(&mcp, &job, None);
        gate.open();
        wait_for_call(&mcp, &job, Some("write"));

        assert_eq!(mcp.call("opencode_job_cancel", job).ok()["status"], "cancelled");
    }

    fn calls_that_begin_or_end_while_the_stream_is_down_are_known(host: &Host) {
        let (proxy, project, gates) = (Proxy::start(host), Project::new(), [(); 3].map(|()| Gate::new()));
        let (mcp, shell) = (Launch::through(&proxy).spawn(), host.dialect().pick("bash", "shell"));
        let child = Script::new([until_exists("second"), Step::say("Child.")]);
        let steps = [Step::gate(&gates[0]), until_exists("first"), Step::gate(&gates[1]), Step::subagent("general", &child), Step::gate(&gates[2]), Step::say("Done.")];
        let job = fire(&mcp, &Script::new(steps), &project);
        gates[0].wait_until_reached();

        proxy.cut_streams();
        gates[0].open();
        wait_for_call(&mcp, &job, Some(shell));
        project.write("first", "");
        wait_for_call(&mcp, &job, None);
        gates[1].open();
        eventually("the subagent's command runs", || project.exists("second.started"));
        wait_for_call(&mcp, &job, Some(shell));
        proxy.allow_streams();
        eventually("the stream is back", || proxy.open_streams() == 1);
        project.write("second", "");
        wait_for_call(&mcp, &job, None);

        gates[2].open();
        assert_completed(&wait(&mcp, &job), "Done.");
    }
}
