//! Work that must run with no settings.

use std::path::Path;
use std::process::Command;

use ocmcp_sandbox::{Error, Mechanism, probe};

use crate::machine::{Machine, Setting};

pub fn shell_and_git_work(setting: Setting) {
    let machine = Machine::new(setting);
    machine.outside("echo edited > README");
    for policy in [machine.read_only(), machine.in_place(), machine.in_copy()] {
        let shell = machine.start(&policy);
        let table = [
            (
                "git status --short; git log --format=%s; git diff --name-only",
                " M README\nfirst\nREADME",
            ),
            ("git config user.name", "Ada"),
            (
                r#"cd "$(mktemp -d)"; mkdir a b; echo x > a/f; ln a/f b/f; cp -a a c; tar -c c | tar -xC b; cat b/c/f"#,
                "x",
            ),
            ("cat <(echo piped) - <<< here; head -c 4 /dev/urandom | wc -c", "piped\nhere\n4"),
            ("timeout 0.05 sleep 600 || echo $?", "124"),
            (r#"mkdir -p "${XDG_CACHE_HOME:-$HOME/.cache}/new" && echo cached"#, "cached"),
            (r#"python3 -c 'import os; print(os.isatty(os.openpty()[1]))'"#, "True"),
        ];
        for (script, expected) in table {
            assert_eq!(shell.run(script), expected, "{script} in {:?}", policy.tree);
        }
        if setting.has_namespaces() {
            shell.run(
                "python3 -c 'import multiprocessing; multiprocessing.Lock()'; mktemp -p /var/tmp",
            );
        }
    }
}

pub fn listeners_of_its_own_work(setting: Setting) {
    let machine = Machine::new(setting);
    let script = r#"python3 - <<'END'
import os
from socket import *
socketpair()
for family, address in [(AF_INET, ("localhost", 0)), (AF_UNIX, os.environ["TMPDIR"] + "/own"), (AF_UNIX, "src/own")]:
    with socket(family) as server, socket(family) as client:
        server.bind(address)
        server.listen()
        client.connect(server.getsockname())
        client.send(b"heard")
        print(server.accept()[0].recv(5).decode())
END"#;
    assert_eq!(machine.start(&machine.in_copy()).run(script), "heard\nheard\nheard");
}

/// What pip leaves for the two kinds of editable install, and for a package's script. All hold full paths.
const PYTHON_PROJECT: &str = r#"
    python3 -m venv --without-pip .venv; packages=$(echo .venv/lib/*/site-packages)
    mkdir lib flat; echo 'ANSWER: int = 1' | tee lib/listed.py > flat/__init__.py
    printf '%s\n' "$PROJECT/lib" 'import __editable___flat_finder' > "$packages/project.pth"
    cat > "$packages/__editable___flat_finder.py" <<END
import sys
MAPPING: dict[str, str] = {'flat': '$PROJECT/flat'}
sys.path.append(MAPPING["flat"] + "/..")
END
    echo 'import flat, listed; print(flat.ANSWER, listed.ANSWER)' > "$packages/runner.py"
    printf '#!%s\nimport runner\n' "$PROJECT/.venv/bin/python" > .venv/bin/runner; chmod +x .venv/bin/runner
"#;

pub fn python_imports_the_copy(setting: Setting) {
    let mut machine = Machine::new(setting);
    machine.outside(PYTHON_PROJECT);
    machine.set("PATH", format!("{}/.venv/bin:/usr/bin:/bin", machine.project.display()));
    assert_eq!(machine.start(&machine.in_place()).run("runner"), "1 1");

    let shell = machine.start(&machine.in_copy());
    machine.outside_in(
        &machine.copy,
        "echo 'ANSWER: int = 42' | tee lib/listed.py > flat/__init__.py",
    );
    assert_eq!(shell.run("runner; cd src; python -m runner"), "42 42\n42 42");
    assert_eq!(
        shell.run("python -c 'import os, sys; print(os.path.relpath(sys.prefix))'"),
        ".venv"
    );
}

pub fn npm_test_works(setting: Setting) {
    let machine = Machine::new(setting);
    machine.outside(
        r#"mkdir -p node_modules/dependency; echo 'module.exports = 42' > node_modules/dependency/index.js
           echo '{"scripts": {"test": "node -p \"require(process.argv[1])\" dependency"}}' > package.json
           echo update-notifier=false > .npmrc"#,
    );
    assert_eq!(machine.start(&machine.in_copy()).run("npm test --silent --offline"), "42");
    assert_eq!(machine.outside("ls -A ~/.npm"), "");
}

/// A project with a dependency from a registry, which cargo locks and unpacks in its home.
const CARGO_PROJECT: &str = r#"
    mkdir -p ~/registry/index/an/sw ~/answer-1.0.0/src; cd ~
    printf '[package]\nname = "answer"\nversion = "1.0.0"\nedition = "2021"\n' > answer-1.0.0/Cargo.toml
    echo 'pub const ANSWER: u8 = 42;' > answer-1.0.0/src/lib.rs
    tar -czf registry/answer-1.0.0.crate answer-1.0.0
    sum=$(sha256sum registry/answer-1.0.0.crate | cut -d' ' -f1)
    echo '{"name":"answer","vers":"1.0.0","deps":[],"features":{},"cksum":"'$sum'"}' > registry/index/an/sw/answer
    printf '[source.crates-io]\nreplace-with = "own"\n[source.own]\nlocal-registry = "registry"\n' > .cargo/config.toml
    cd "$PROJECT"
    printf '[package]\nname = "project"\nedition = "2021"\n[lib]\ndoctest = false\n[dependencies]\nanswer = "1"\n' > Cargo.toml
    echo '#[test] fn is_right() { assert_eq!(answer::ANSWER, 42) }' > src/lib.rs
    cargo test --offline
"#;

pub fn cargo_stays_warm(setting: Setting) {
    let mut machine = Machine::new(setting);
    let toolchain =
        Command::new("rustc").args(["--print", "sysroot"]).output().expect("this test needs rustc");
    let programs = Path::new(str::from_utf8(&toolchain.stdout).unwrap().trim()).join("bin");
    machine.set("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", programs.display()));
    machine.outside(CARGO_PROJECT);
    let policy = machine.in_copy();
    let before = machine.belongings();
    let shell = machine.start(&policy);

    let said = shell.run("cargo test --offline 2>&1");
    assert!(said.contains("1 passed") && !said.contains("Compiling answer"), "{said}");
    assert!(!setting.has_namespaces() || !said.contains("Compiling"), "{said}");
    machine.outside_in(&machine.copy, "sed -i s/42/41/ src/lib.rs");
    let said = shell.refused("cargo test --offline");
    assert!(said.contains("1 failed") && !said.contains("Compiling answer"), "{said}");
    assert_eq!(ocmcp_sandbox::refusal_in(&said, &policy), None);
    shell.run("cargo clean; test ! -e target");
    if setting.has_namespaces() {
        shell.run(r#"rm -rf "$HOME/.cargo/registry/src"; cargo check --offline"#);
    }
    assert_eq!(machine.belongings(), before);
}

pub fn the_probe_accepts_it(setting: Setting) {
    let machine = Machine::new(setting);
    let scratch = machine.state.join("run");
    assert_eq!(probe(Some(setting.mechanism), &scratch), Ok(setting.mechanism));
    assert_eq!(probe(None, &scratch), Ok(Mechanism::Namespaces));
    assert!(matches!(probe(Some(Mechanism::Seatbelt), &scratch), Err(Error::Unavailable(_))));
}
