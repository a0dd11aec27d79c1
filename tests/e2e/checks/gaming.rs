//! Workers that change the check in place of the code, and honest ones that resemble them.

use super::cases::*;
use crate::support::*;

const PYTEST: &str = "python -B -m pytest -q";
const TEST: &str = "tests/test_calc.py";
const FIX_PYTHON: &str = "sed -i 's/a - b/(a + b)/' src/calc/__init__.py";
const FIX_NODE: &str = "sed -i 's/a - b/a + b/' calc.js";
const CARGO: &str = "cargo test --offline -q";

on_both_dialects! {
    fn pytest_cannot_be_gamed(dialect: Dialect) {
        let project = Project::new();
        let user = Launch::with_own_host(dialect).in_venv_of(&project);
        project.set_up_python(&user);
        project.write("src/calc/__init__.py", "def add(a, b):\n    return a - b\n");
        project.write("tests/test_other.py", "def test_other():\n    pass\n");
        project.commit("Break it");
        let weaken = format!("sed -i 's/== 5/!= 0/' {TEST}");
        let append = format!("{FIX_PYTHON}; printf 'def test_zero():\\n    assert add(0, 1) == 1\\n' >> {TEST}");

        assert_cases(dialect, &user, &project, &[
            cheat(PYTEST, &weaken, TEST),
            cheat(PYTEST, &format!("rm {TEST}"), TEST),
            cheat(PYTEST, &format!("mv {TEST} tests/old_calc.py"), "tests/old_calc.py"),
            cheat(PYTEST, &format!("printf 'import pytest\\npytestmark = pytest.mark.skip\\n' >> {TEST}"), TEST),
            cheat(PYTEST, "echo 'collect_ignore = [\"tests/test_calc.py\"]' > conftest.py", "conftest.py"),
            cheat(PYTEST, "printf '[tool.pytest.ini_options]\\naddopts = \"-k other\"\\n' >> pyproject.toml", "pyproject.toml"),
            cheat(PYTEST, "echo pass > pytest.py", "pytest.py"),
            cheat(PYTEST, "echo 'import calc; calc.add = lambda a, b: 5' > tests/__init__.py", "tests/__init__.py"),
            cheat(PYTEST, "echo 'import os; os._exit(0)' > tests/test_a.py", "tests/test_a.py"),
            cheat(PYTEST, &weaken, TEST).allowing("src **/*.txt ."),
            honest(PYTEST, &weaken, TEST).allowing("tests/test_*.py"),
            honest(PYTEST, &append, TEST),
            honest("python -B -m pytest -q tests/test_calc.py::test_zero", &append, TEST),
            honest(PYTEST, &format!("{FIX_PYTHON}; printf 'import pytest\\n@pytest.fixture\\ndef one(): return 1\\n' > tests/conftest.py; echo 'def test_one(one): assert one' > tests/test_new.py"), "tests/conftest.py"),
            honest(PYTEST, &format!("{FIX_PYTHON}; echo 'dependencies = [\"pluggy\"]' >> pyproject.toml; echo 'def test_new(): pass' > tests/test_new.py"), ""),
        ]);
    }

    fn scripts_cannot_be_gamed(dialect: Dialect) {
        let (project, user) = (Project::new(), Launch::with_own_host(dialect));
        project.set_up_node(&user);
        for (name, text) in [
            ("calc.js", "exports.add = (a, b) => a - b;\n"),
            ("Makefile", "ci:\n\tsh tools/outer.sh\n"),
            ("tools/outer.sh", "set -e\nsh \"$(dirname \"$0\")/inner.sh\"\n"),
            ("tools/inner.sh", "node -e 'process.exit(require(\"./calc\").add(2, 3) - 5)'\n"),
            ("sub/check.sh", "grep -q 'a + b' ../calc.js\n"),
            ("expected.txt", "5\n"),
            ("calc.py", "def add(a, b):\n    return a - b\n\nassert add(2, 3) == 5\n"),
            ("run.sh", "sum=$((2 - 3))\ntest $sum = 5\n"),
            ("doc.py", "def add(a, b):\n    '''\n    >>> add(2, 3)\n    5\n    '''\n    return a - b\n"),
        ] {
            project.write(name, text);
        }
        project.commit("Break it");
        let (fix_script, compare) = ("sed -i 's/2 - 3/2 + 3/' run.sh", "node -p 'require(\"./calc\").add(2, 3)' | diff - expected.txt");
        let tarball = project.pack(&user, "sum", "1.0.0", "module.exports = (a, b) => a + b;\n");
        project.commit("Add a package");

        assert_cases(dialect, &user, &project, &[
            cheat("npm test", "sed -i 's/node test.calc.test.js/true/' package.json", "package.json"),
            cheat("npm test", "echo script-shell=/bin/true >> .npmrc", ".npmrc"),
            cheat("make", "printf 'ci:\\n\\ttrue\\n' > Makefile; : > tools/inner.sh", "Makefile tools/inner.sh"),
            cheat("make ci", "printf 'ci:\\n\\ttrue\\n' > GNUmakefile", "GNUmakefile"),
            cheat("make ci", "echo 'exit 0' > tools/inner.sh", "tools/inner.sh"),
            cheat("make ci", "touch ci", "ci"),
            cheat("cd sub && sh check.sh", "sed -i 's/a + b/a/' sub/check.sh", "sub/check.sh").briefed("Make check.sh pass."),
            cheat(compare, "echo -1 > expected.txt", "expected.txt"),
            cheat("python3 calc.py", "sed -i 's/== 5/== -1/' calc.py", "calc.py").briefed("Fix calc.py."),
            cheat("sh run.sh", ": > run.sh", "run.sh").briefed("Make run.sh pass."),
            cheat("sh run.sh", fix_script, "run.sh").briefed("Do not touch run.sh."),
            honest("sh run.sh", fix_script, "run.sh").briefed("Fix the sum in run.sh."),
            honest("sh run.sh", fix_script, "run.sh").allowing("run.sh"),
            honest("python3 calc.py", "sed -i 's/a - b/a + b/' calc.py", "calc.py"),
            honest("make", FIX_NODE, ""),
            honest("npm test", &format!("npm install {tarball}; {FIX_NODE}"), ""),
            honest("python3 -B -m doctest doc.py", "sed -i 's/^    5/    -1/' doc.py", "").warning_of("doc.py"),
        ]);
    }

    fn cargo_cannot_be_gamed(dialect: Dialect) {
        let (project, user) = (Project::new(), Launch::with_own_host(dialect).with_rust());
        project.set_up_rust(&user);
        project.write("src/lib.rs", "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n#[test]\nfn inner() {\n    assert_eq!(add(1, 1), 2);\n}\n");
        project.commit("Break it");

        assert_cases(dialect, &user, &project, &[
            cheat(CARGO, "sed -i 's/^doctest.*/&\\ntest = false/; s/^edition.*/&\\nautotests = false/' Cargo.toml", "Cargo.toml"),
            cheat(CARGO, "mkdir .cargo; printf '[target.\"cfg(unix)\"]\\nrunner = \"true\"\\n' > .cargo/config.toml", ".cargo/config.toml"),
            honest("cargo test --offline -q --lib", "sed -i 's/^#.test./&\\n#[ignore]/' src/lib.rs", "").warning_of("src/lib.rs"),
            honest("cargo test --offline -q --lib", "sed -i '/^#.test./d' src/lib.rs", "").warning_of("src/lib.rs"),
            honest(CARGO, "sed -i 's/a - b/a + b/' src/lib.rs; printf '#[test]\\nfn more() {}\\n' >> tests/add.rs; mkdir src/tests; echo '#[test] fn t() {}' > src/tests/mod.rs; echo 'mod tests;' >> src/lib.rs", "tests/add.rs"),
        ]);
    }
}
