//! The three ways in, sharing one home.

use std::time::{Duration, Instant};

use ocmcp_tests::{HttpClient, HttpServer, Launch, Mcp, Value};

use super::{medians, report};

pub struct Ways {
    pub launch: Launch,
    pub stdio: Mcp,
    http: HttpClient,
    _server: HttpServer,
}

/// A tool call whose result must hold `proof`, so that a quick wrong answer cannot pass.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub tool: &'a str,
    pub arguments: &'a dyn Fn() -> Value,
    pub proof: &'a str,
}

impl Ways {
    pub fn open(launch: Launch) -> Self {
        let server = launch.serve_http();
        Self { stdio: launch.spawn(), http: server.client(), _server: server, launch }
    }

    pub fn compare(
        &self,
        name: &str,
        rounds: usize,
        (floor_name, floor): (&str, &dyn Fn() -> Duration),
        case: Case,
    ) {
        let tool = case.tool;
        let by_stdio = || case.time(|given| self.stdio.call(tool, given).ok_text().into());
        let by_http = || case.time(|given| self.http.call(tool, given).ok_text().into());
        let by_shell =
            || case.time(|given| self.launch.run(&["call", tool, &given.to_string()]).ok());
        let [floor, ours @ ..] = medians(rounds, [floor, &by_stdio, &by_http, &by_shell]);
        report::compare(name, (floor_name, floor), &ours);
    }
}

impl Case<'_> {
    pub fn time(&self, call: impl FnOnce(Value) -> String) -> Duration {
        let (arguments, start) = ((self.arguments)(), Instant::now());
        let result = call(arguments);
        let time = start.elapsed();
        assert!(result.contains(self.proof), "{} gave {result:.500}", self.tool);
        time
    }
}
