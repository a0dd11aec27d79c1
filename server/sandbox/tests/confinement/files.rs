//! What a command sees of the tree, and where its writes land.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use ocmcp_sandbox::{Error, NOT_RUN, Sandbox, Tree};

use crate::machine::{Machine, SECRET, Setting, is_root};

pub fn a_copy_stands_in_for_the_project(setting: Setting) {
    let machine = Machine::with_project_named("a, b: \\c", setting);
    let mut policy = machine.in_copy();
    if let Tree::Copy { layered, .. } = &mut policy.tree {
        layered.push(OsStr::from_bytes(b"not\xffunicode").into());
    }
    machine.outside("echo later > later.txt");
    let before = machine.belongings();
    let shell = machine.start(&policy);

    let seen_at = if setting.has_namespaces() { &machine.project } else { &machine.copy };
    assert_eq!(shell.run("pwd"), seen_at.to_str().unwrap());
    assert_eq!(
        shell.run("cat dist/app src/generated/code big.bin; git status --short"),
        "built\nmade\nbig"
    );
    shell.run(r#"echo changed > "$PROJECT/src/main.txt"; rm "$COPY/src/old.txt"; echo more >> data/db; touch new"#);
    assert_eq!(shell.run(r#"cat "$COPY/src/main.txt" "$COPY/data/db""#), "changed\nrows\nmore");
    shell.refused(r#"cat src/old.txt || cat "$ORIGINAL/src/old.txt" || cat "$ORIGINAL/later.txt""#);
    assert_eq!(shell.run("rm -rf dist && mkdir dist && touch dist/fresh && ls dist"), "fresh");
    shell.run("git add -A && git commit -qm second && git clean -fdxq && test ! -e data && test ! -e src/generated");

    assert_eq!(
        machine
            .outside(r#"cd "$COPY"; cat src/main.txt; test ! -e src/old.txt; git log --format=%s"#),
        "changed\nsecond\nfirst"
    );
    assert_eq!(machine.belongings(), before);

    if setting.has_namespaces() {
        shell.run("rm -rf src; mkdir src");
        assert_eq!(machine.start(&policy).run("cat src/generated/code"), "made");
    }
}

pub fn the_project_may_be_on_another_file_system(setting: Setting) {
    let elsewhere = tempfile::tempdir_in("/dev/shm").unwrap();
    let machine =
        Machine::with_project_named(elsewhere.path().join("project").to_str().unwrap(), setting);
    for policy in [machine.in_copy(), machine.in_place()] {
        let script = "git log --format=%s; cat data/db; echo changed > src/main.txt; git status --short; rm data/db || :";
        assert_eq!(machine.start(&policy).run(script), "first\nrows\n M src/main.txt");
        assert_eq!(machine.outside("cat data/db"), "rows");
    }
}

/// Programs outside the sandbox run git in the copy, and git runs what its settings name.
pub fn a_copys_git_settings_stay_as_they_are(setting: Setting) {
    let machine = Machine::new(setting);
    let mut policy = machine.in_copy();
    policy.read_only = vec![".git/config".into(), ".git/hooks".into()];
    let shell = machine.start(&policy);
    let acts = [
        "git config core.fsmonitor planted",
        "touch .git/hooks/planted",
        "mv .git moved; git init -q; touch .git/planted",
    ];
    shell.run("echo changed > README; git commit -qam second");
    for act in acts {
        // Landlock names this among what it lacks.
        assert_eq!(shell.attempt(act).0, !setting.has_namespaces(), "{act}");
    }
}

/// Without a link, git objects are layered like any other folder, or read where they are.
pub fn git_objects_can_be_borrowed_without_a_link(setting: Setting) {
    let machine = Machine::new(setting);
    let mut policy = machine.in_copy();
    policy.readable = vec![machine.project.join(".git/objects")];
    policy.read_only.push(".git/config".into());
    if let Tree::Copy { layered, .. } = &mut policy.tree {
        layered.push(".git/objects".into());
    }
    machine.outside(r#"echo "$PROJECT/.git/objects" > "$COPY/.git/objects/info/alternates""#);
    let before = machine.belongings();
    let said = machine
        .start(&policy)
        .run("echo changed > README; git commit -qam second; git log --format=%s");
    assert_eq!(said, "second\nfirst");
    assert_eq!(machine.belongings(), before);
}

pub fn edits_from_outside_are_seen(setting: Setting) {
    let machine = Machine::new(setting);
    for (policy, folder) in
        [(machine.in_copy(), &machine.copy), (machine.in_place(), &machine.project)]
    {
        let shell = machine.start(&policy);
        shell.run("cat README src/old.txt; test ! -e added; sleep 600 > /dev/null 2>&1 &");
        machine.outside_in(
            folder,
            "echo added > added; echo replaced > new; mv new README; rm src/old.txt",
        );
        assert_eq!(
            shell.run("echo more >> added; cat added README; test ! -e src/old.txt"),
            "added\nmore\nreplaced"
        );
    }
}

pub fn work_in_place_spares_what_is_ignored(setting: Setting) {
    let machine = Machine::with_project_named("a, b: c", setting);
    machine.outside("mkdir docs");
    let shell = machine.start(&machine.in_place());
    shell.run("echo changed > src/main.txt; echo page > docs/new; sed -i s/page/text/ docs/new; chmod +x docs/new");
    assert_eq!(shell.run("cat data/db big.bin"), "rows\nbig");
    shell.refused("git commit -qam second");
    if setting.has_namespaces() {
        shell.run("echo more >> data/db; touch top");
        assert_eq!(shell.run("cat data/db"), "rows\nmore");
    }
    assert_eq!(machine.outside("cat src/main.txt docs/new; test -x docs/new"), "changed\ntext");
    shell.attempt("git clean -fdx");
    assert_eq!(
        machine.outside("cat data/db dist/app src/generated/code big.bin .env"),
        "rows\nbuilt\nmade\nbig\ns3cr3t"
    );
}

pub fn exceptions_are_honoured(setting: Setting) {
    let machine = Machine::new(setting);
    machine.outside(r#"mkdir "$STATE/shown" ~/output; echo shown > "$STATE/shown/file"; ln -s ~/documents src/link"#);
    let mut policy = machine.in_place();
    policy.readable = vec![machine.state.join("shown"), ".env".into()];
    policy.writable = vec![machine.home.join("output"), "src/link".into()];
    let shell = machine.start(&policy);
    assert_eq!(
        shell.run(r#"cat "$STATE/shown/file" .env; echo kept > "$HOME/output/file""#),
        format!("shown\n{SECRET}")
    );
    assert_eq!(machine.outside("cat ~/output/file"), "kept");
    for script in [
        r#"touch "$STATE/shown/new""#,
        r#"cat "$STATE/store""#,
        r#"touch "$STATE/new""#,
        "touch src/link/new",
    ] {
        shell.refused(script);
    }
}

pub fn a_failed_step_runs_nothing(setting: Setting) {
    let machine = Machine::new(setting);
    let (root, missing) = (machine.project.clone(), machine.home.join("missing"));
    let trees = [
        Tree::ReadOnly { root: missing },
        Tree::InPlace { root: root.clone(), layered: vec!["../other".into()] },
        Tree::Copy { copy: root.join("src"), project: root, layered: Vec::new() },
    ];
    for tree in trees {
        let mut policy = machine.read_only();
        policy.tree = tree;
        assert!(
            matches!(Sandbox::start(setting.mechanism, &policy), Err(Error::Policy(_))),
            "{:?}",
            policy.tree
        );
    }

    let shell = machine.start(&machine.in_place());
    let missing_program =
        shell.sandbox.command(["no-such-program"]).current_dir(&machine.project).output().unwrap();
    assert_eq!(missing_program.status.code(), Some(NOT_RUN));
    assert!(String::from_utf8_lossy(&missing_program.stderr).contains("no-such-program"));

    let mut too_late = shell.command("echo late > src/main.txt");
    drop(shell);
    let output = too_late.output().unwrap();
    assert_eq!(output.status.code(), Some(NOT_RUN));
    assert!(String::from_utf8_lossy(&output.stderr).contains(Error::Ended.next_step()));
    assert_eq!(machine.outside("cat src/main.txt"), "original");
}

pub fn files_of_other_users_keep_their_rights(setting: Setting) {
    let machine = Machine::new(setting);
    machine.outside(if is_root() {
        "chown -R 1234:1234 src data; chmod -R go= src data"
    } else {
        "chmod -R go= src data"
    });
    let owner = machine.outside("stat -c %u src/main.txt");
    let shell = machine.start(&machine.in_copy());
    assert_eq!(
        shell.run("echo more >> src/main.txt; echo more >> data/db; stat -c %u data/db"),
        owner
    );
}
