//! Guarded workers on real hosts of both dialects. This executable stands in for `ocmcp`, so it is
//! also the hosts' keeper and their shell.

mod plain;
mod projects;
mod scene;
mod tools;

use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};
use ocmcp_base::keeper;
use ocmcp_tests::Dialect;

type Test = (&'static str, fn(Dialect));

#[macro_export]
macro_rules! tests {
    ($(fn $name:ident($dialect:ident: Dialect) $body:block)*) => {
        $(fn $name($dialect: Dialect) $body)*
        pub const TESTS: &[$crate::Test] = &[$((stringify!($name), $name)),*];
    };
}

fn main() -> ExitCode {
    match ocmcp_opencode::shell_call() {
        // In place of a sandbox, the command gets its ticket to print.
        Some(Ok(call)) => {
            let ran = Command::new(&call.argv[0])
                .args(&call.argv[1..])
                .env("TICKET", call.ticket)
                .status();
            return ExitCode::from(u8::from(!ran.unwrap().success()));
        }
        Some(Err(why)) => {
            eprintln!("{why}");
            return ExitCode::from(126);
        }
        None => {}
    }
    let mut args = std::env::args_os().skip(1);
    if args.next().is_some_and(|first| first == keeper::ARGUMENT) {
        return keeper::run(args);
    }
    let tests = [tools::TESTS, projects::TESTS, plain::TESTS].concat();
    let trials = tests.into_iter().flat_map(|(name, test)| {
        Dialect::ALL.map(|dialect| {
            Trial::test(format!("{name}::{dialect}"), move || {
                test(dialect);
                Ok(())
            })
        })
    });
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials.collect());
    scene::Hosts::stop_all();
    conclusion.exit_code()
}
