//! The three ways in, sharing one home.

use std::time::{Duration, Instant};

use ocmcp_tests::{HttpClient, HttpServer, Launch, Mcp, Value};

use super::{medians, ours, report};

#[derive(Clone, Copy)]
pub enum Way {
    Stdio,
    Http,
    CommandLine,
}

impl Way {
    pub const ALL: [Self; 3] = [Self::Stdio, Self::Http, Self::CommandLine];
}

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
        let launch = ours(launch);
        let server = launch.serve_http();
        Self { stdio: launch.spawn(), http: server.client(), _server: server, launch }
    }

    /// The text of a result that is no error.
    pub fn call(&self, way: Way, tool: &str, arguments: Value) -> String {
        match way {
            Way::Stdio => self.stdio.call(tool, arguments).ok_text().into(),
            Way::Http => self.http.call(tool, arguments).ok_text().into(),
            Way::CommandLine => self.launch.run(&["call", tool, &arguments.to_string()]).ok(),
        }
    }

    pub fn compare(
        &self,
        name: &str,
        rounds: usize,
        (floor_name, floor): (&str, &dyn Fn() -> Duration),
        case: Case,
    ) {
        let [by_stdio, by_http, by_shell] =
            Way::ALL.map(|way| move || case.time(|given| self.call(way, case.tool, given)));
        let [floor, times @ ..] = medians(rounds, [floor, &by_stdio, &by_http, &by_shell]);
        report::compare(name, (floor_name, floor), &times);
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
