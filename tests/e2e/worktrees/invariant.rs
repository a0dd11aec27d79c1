//! After a pass, the user's own run of the check passes. After anything else, the project is as it
//! was and the work is kept. `SEED` picks other cases, and `ROUNDS` more of them.

use super::scene::*;

const FILES: [&str; 10] = [
    "a.txt",
    "src/b.txt",
    "src/deep/c.txt",
    "notes.tmp",
    "src/d.tmp",
    "build/out",
    "src/cache/e",
    "node_modules/dep/i.js",
    "node_modules/new/i.js",
    "node_modules/@scope/new/i.js",
];
const RULES: [&str; 6] = ["*.tmp", "build/", "cache/", "/src/deep", "!notes.tmp", "a.txt"];

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn file(&mut self) -> &'static str {
        FILES[self.below(FILES.len())]
    }

    /// A shell command that changes something, and a test of its effect.
    fn edit(&mut self) -> (String, String) {
        let (file, word) = (self.file(), format!("word{}", self.below(100_000)));
        let folder = format!("mkdir -p $(dirname {file})");
        let holds_word = format!("grep -qs {word} {file}");
        match self.below(9) {
            0 => (format!("rm -f {file}"), format!("test ! -e {file}")),
            1 => (format!("{folder}; touch {file}; chmod +x {file}"), format!("test -x {file}")),
            2 => (format!("{folder}; echo {word} > moved; mv moved {file}"), holds_word),
            3 => {
                let rule = RULES[self.below(RULES.len())];
                (format!("echo '{rule}' >> .gitignore"), format!("grep -qF '{rule}' .gitignore"))
            }
            4 => {
                let folder = ["src", "src/deep", "build", "node_modules/dep"][self.below(4)];
                (format!("rm -rf {folder}"), format!("test ! -e {folder}"))
            }
            _ => (format!("{folder}; echo {word} >> {file}"), holds_word),
        }
    }
}

fn number(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |text| text.parse().expect("a number"))
}

everywhere!(a_pass_is_true_and_nothing_else_lands);
fn a_pass_is_true_and_nothing_else_lands(launch: Launch, _: Sandbox) {
    let (scene, project) = (Scene::new(launch), &Project::new());
    let first = number("SEED", 1);
    let mut passes = Vec::new();
    for seed in first..first + number("ROUNDS", 16) {
        scene.case(&format!("seed {seed}"), || passes.push(round(&scene, project, Random(seed))));
    }
    assert!(passes.contains(&true) && passes.contains(&false), "{passes:?}");
}

/// Returns whether the task passed.
fn round(scene: &Scene, project: &Project, mut random: Random) -> bool {
    scene.run(project, "git rm -rq --cached --ignore-unmatch . && rm -rf ./*");
    let rules: Vec<_> = RULES.into_iter().filter(|_| random.below(2) == 0).collect();
    project.write(".gitignore", format!("node_modules/\n{}\n", rules.join("\n")));
    project.write(".worktreeinclude", "build/\ncache/\ndeep/\n");
    for file in FILES[..8].iter().filter(|_| random.below(4) > 0) {
        project.write(file, "first\n");
    }
    scene.run(project, "git add -A && git commit -q --allow-empty -m Round");

    let (edits, tests): (Vec<_>, Vec<_>) = (0..=random.below(3)).map(|_| random.edit()).unzip();
    let users: Vec<_> = (0..random.below(3)).map(|_| random.edit().0).collect();
    let work = format!("{}; echo done > work.txt", edits.join("; "));
    let line = tests.join(" && ");
    let story = format!("rules: {rules:?}\nworker: {work}\nuser: {users:?}\ncheck: {line}");
    eprintln!("{story}");

    let mut before = Contents::new();
    let report = scene.work_while(project, vec![Step::shell(&work)], check(&line), || {
        scene.run(project, &format!("true; {}", users.join("; ")));
        before = contents(project.path());
    });

    if report["status"] == PASS {
        assert_eq!(scene.user.shell(project, &line).code, Some(0), "{report:#}");
        assert_eq!(project.read("work.txt"), "done\n");
        scene.mcp.call("opencode_undo", handle(&report)).ok();
    } else {
        let patch = report["patch"].as_str().unwrap_or_else(|| panic!("{report:#}"));
        assert_contains(std::fs::read_to_string(patch).unwrap(), "b/work.txt");
    }
    assert_same(&before, project);
    report["status"] == PASS
}
