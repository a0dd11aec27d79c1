//! The harness against the real hosts, without `ocmcp`, so that a failure here is never the server's.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

use ocmcp_tests::{
    DEFAULT_REPLY, Dialect, Gate, Host, PATIENCE, Project, Proxy, Question, Script, Step,
    eventually, is_running, json, on_both_dialects, on_both_hosts,
};

on_both_hosts! {
    fn steps_use_the_tools_of_each_dialect(host: &Host) {
        let project = Project::named("prøject 一");
        let child = Script::new([Step::write("child.txt", "child"), Step::say("Child done.")]);
        let script = Script::new([
            Step::write("a.txt", "one").after_saying("Writing."),
            Step::edit("a.txt", "one", "two"),
            Step::shell("cp a.txt b.txt"),
            Step::read("README.md"),
            Step::grep("two"),
            Step::subagent("general", &child),
            Step::say("Done."),
        ]);

        assert_eq!(host.api(project.path()).run(&script.prompt()), "Done.");

        assert_eq!(project.read("b.txt"), "two");
        assert_eq!(project.read("child.txt"), "child");
        let results = script.tool_results();
        for (result, expected) in results[3..6].iter().zip(["# Project", "b.txt", "Child done."]) {
            assert!(result.contains(expected), "{results:#?}");
        }
    }

    fn each_session_has_its_own_place_in_a_script(host: &Host) {
        let project = Project::without_git();
        let api = host.api(project.path());
        let gate = Gate::new();
        let script = Script::new([Step::gate(&gate), Step::say("First."), Step::say("Second.")]);

        thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    let session = api.create_session();
                    assert_eq!(api.prompt(&session, &script.prompt()), "First.");
                    assert_eq!(api.prompt(&session, "Go on"), "Second.");
                    assert_eq!(api.prompt(&session, "Go on"), DEFAULT_REPLY);
                });
            }
            gate.wait_for_arrivals(2);
            gate.open();
        });
    }

    fn a_refused_request_is_retried_on_the_branch_of_its_model(host: &Host) {
        let project = Project::without_git();
        let script = Script::new([Step::by_model([
            ("spare", vec![Step::say("Wrong model.")]),
            ("model", vec![Step::status(429).retry_after(1).times(2), Step::say("At last.")]),
        ])]);

        assert_eq!(host.api(project.path()).run(&script.prompt()), "At last.");
        assert_eq!(script.requests().len(), 3);
    }

    fn answers_to_questions_reach_the_model(host: &Host) {
        let project = Project::without_git();
        let api = host.api(project.path());
        let session = api.create_session();
        let questions = [
            Question::new("Colour?", &["Red", "Blue"]),
            Question::new("Sizes?", &["Small", "Large"]).multiple(),
        ];
        let script = Script::new([Step::questions(questions), Step::say("Noted.")]);

        thread::scope(|scope| {
            scope.spawn(|| assert_eq!(api.prompt(&session, &script.prompt()), "Noted."));
            let pending_id = || api.get(host.dialect().pick("/question", "/api/form"))[0]["id"].as_str().map(str::to_owned);
            eventually("the question", || pending_id().is_some());
            let id = pending_id().unwrap();
            let (path, answer) = host.dialect().pick(
                (format!("/question/{id}/reply"), json!({ "answers": [["Blue"], ["Small", "Large"]] })),
                (
                    format!("/api/session/{session}/form/{id}/reply"),
                    json!({ "answer": { "q0": "Blue", "q1": ["Small", "Large"] } }),
                ),
            );
            api.post(&path, answer);
        });

        let result = &script.tool_results()[0];
        assert!(result.contains("Blue") && result.contains("Large"), "{result}");
    }

    fn the_proxy_holds_and_drops_responses(host: &Host) {
        let proxy = Proxy::start(host);
        let gate = proxy.hold_response("GET", "/info");
        proxy.drop_response("GET", "/info");

        let held = send_get(&proxy, "/api/info");
        gate.wait_until_reached();
        assert_eq!(read_all(send_get(&proxy, "/api/info")), "");
        gate.open();

        held.peek(&mut [0]).unwrap();
        held.shutdown(std::net::Shutdown::Write).unwrap();
        assert!(read_all(held).starts_with("HTTP/1.1 401"));
        assert_eq!(proxy.count("GET", "/api/info"), 2);
    }
}

on_both_dialects! {
    fn a_restarted_host_keeps_its_sessions(dialect: Dialect) {
        let project = Project::without_git();
        let host = Host::start(dialect);
        let api = host.api(project.path());
        let session = api.create_session();
        let first_pid = host.pid();

        host.restart();

        assert!(!is_running(first_pid));
        assert_eq!(api.get(&api.session_path(&session))["id"], session);
    }
}

fn send_get(proxy: &Proxy, path: &str) -> TcpStream {
    let mut connection = TcpStream::connect(proxy.url().trim_start_matches("http://")).unwrap();
    connection.set_read_timeout(Some(PATIENCE)).unwrap();
    write!(connection, "GET {path} HTTP/1.1\r\nhost: 127.0.0.1\r\n\r\n").unwrap();
    connection
}

fn read_all(mut connection: TcpStream) -> String {
    let mut response = String::new();
    connection.read_to_string(&mut response).unwrap();
    response
}
