//! Reads the generated profile as Seatbelt would, since only macOS can run it.

use std::iter::Peekable;
use std::str::Chars;

use super::*;
use crate::policy::{Policy, Tree};

#[derive(Debug)]
enum Form {
    Word(String),
    List(Vec<Form>),
}

impl Form {
    fn word(&self) -> Option<&str> {
        match self {
            Self::Word(word) => Some(word),
            Self::List(_) => None,
        }
    }

    fn list(&self) -> &[Form] {
        match self {
            Self::Word(word) => panic!("{word} is not a list"),
            Self::List(forms) => forms,
        }
    }
}

/// The forms up to the bracket that closes the current list.
fn parse(text: &mut Peekable<Chars>) -> Vec<Form> {
    let mut forms = Vec::new();
    loop {
        match text.next().expect("a list is not closed") {
            ')' => return forms,
            '(' => forms.push(Form::List(parse(text))),
            '"' => {
                forms.push(Form::Word(text.by_ref().take_while(|letter| *letter != '"').collect()))
            }
            '#' | ' ' | '\n' => {}
            first => {
                let rest = std::iter::from_fn(|| text.next_if(|letter| !" \n()".contains(*letter)));
                forms.push(Form::Word(std::iter::once(first).chain(rest).collect()));
            }
        }
    }
}

/// `object` is a path, the `host:port` at the far end of a connection, or the name of a service.
fn allows(profile: &Profile, operation: &str, object: &str) -> bool {
    let value = |form: &Form| match form.word() {
        Some(word) => word.to_owned(),
        None => {
            let definition = format!("-D{}=", form.list()[1].word().unwrap());
            let command = profile.command();
            command
                .get_args()
                .find_map(|argument| argument.to_str()?.strip_prefix(&definition))
                .unwrap()
                .to_owned()
        }
    };
    let fits = |filter: &Form| match (filter.list()[0].word().unwrap(), &filter.list()[1..]) {
        ("subpath", [folder]) => Path::new(object).starts_with(value(folder)),
        ("literal" | "global-name", [name]) => object == value(name),
        ("remote", [_, pattern]) => object.split_once(':').is_some_and(|(host, port)| {
            ["*:*", &format!("{host}:*"), &format!("{host}:{port}")]
                .contains(&value(pattern).as_str())
        }),
        ("local" | "require-all" | "target", _) => false,
        other => panic!("the filter {other:?} is unknown"),
    };
    let names = |word: &str| {
        word == "default"
            || word
                .strip_suffix('*')
                .map_or(word == operation, |start| operation.starts_with(start))
    };

    let text = format!("{})", profile.text);
    let mut letters = text.chars().peekable();
    let rules = parse(&mut letters);
    assert_eq!(letters.next(), None, "a list is closed twice");
    let deciding = rules[1..].iter().map(Form::list).rfind(|rule| {
        let filters = || rule.iter().filter(|form| form.word().is_none());
        rule[1..].iter().filter_map(Form::word).any(names)
            && (filters().next().is_none() || filters().any(fits))
    });
    deciding.unwrap()[0].word() == Some("allow")
}

fn profile(policy: &Policy) -> Profile {
    Profile::new(&Rules::of(policy, |path| Some(path.to_owned())), policy.network, &[5432])
}

#[test]
fn a_copy_is_all_that_can_be_written() {
    let tree = Tree::Copy {
        copy: "/u/state/copy".into(),
        project: "/u/project".into(),
        layered: Vec::new(),
    };
    let mut policy = Policy::new(tree, "/u/state/run".into());
    policy.hidden = vec!["/u/.ssh".into(), "/u/state".into(), ".env".into()];
    policy.readable = vec!["/u/project/.git/objects".into()];
    policy.read_only = vec![".opencode".into(), "/u/.ssh/config".into()];
    let table = [
        ("file-write-create", "/u/state/copy/new", true),
        ("file-write-create", "/u/state/copy/.opencode/plugin.js", false),
        ("file-write-unlink", "/u/thesis", false),
        ("file-write-mode", "/u/project/.git/objects/ab", false),
        ("file-write-data", "/dev/null", true),
        ("file-write-data", "/dev/disk0", false),
        ("file-read-data", "/usr/bin/git", true),
        ("file-read-data", "/u/.ssh/config", false),
        ("file-read-data", "/u/state/store", false),
        ("file-read-data", "/u/state/copy/.env", false),
        ("file-read-data", "/u/project/main.rs", false),
        ("file-read-data", "/u/project/.git/objects/ab", true),
        ("file-read-metadata", "/u/state", true),
        ("network-outbound", "/u/state/copy/own.sock", true),
        ("network-outbound", "/u/state/run/door", false),
        ("network-outbound", "/private/var/run/docker.sock", false),
        ("mach-lookup", "com.apple.SecurityServer", false),
    ];
    for network in [false, true] {
        policy.network = network;
        let with_network = [
            ("network-outbound", "localhost:50000", true),
            ("network-outbound", "localhost:5432", network),
            ("network-outbound", "192.0.2.1:443", network),
            ("network-outbound", "/private/var/run/mDNSResponder", network),
        ];
        for (operation, object, expected) in table.into_iter().chain(with_network) {
            assert_eq!(
                allows(&profile(&policy), operation, object),
                expected,
                "{operation} {object}, network: {network}"
            );
        }
    }
}

#[test]
fn odd_names_stay_text_and_a_protected_path_cannot_be_moved_away() {
    let folder = tempfile::Builder::new().prefix("\")) (allow default) ;").tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("vendor/.git")).unwrap();
    let mut policy = Policy::new(
        Tree::InPlace { root: folder.path().into(), layered: vec!["target".into()] },
        "/run".into(),
    );
    policy.read_only.push("vendor/.git".into());
    let profile = profile(&policy);
    assert!(!profile.text.contains("allow default"));
    for (path, expected) in [
        ("src", true),
        ("vendor/file", true),
        ("vendor", false),
        ("vendor/.git/HEAD", false),
        ("target/x", false),
    ] {
        assert_eq!(
            allows(&profile, "file-write-unlink", folder.path().join(path).to_str().unwrap()),
            expected,
            "{path}"
        );
    }
}

#[test]
fn listeners_are_read_from_netstat() {
    let table = "Proto Recv-Q Send-Q  Local Address    Foreign Address  (state)
tcp4       0      0  192.0.2.7.50112  192.0.2.1.443    ESTABLISHED
tcp6       0      0  ::1.5432         *.*              LISTEN
tcp4       0      0  127.0.0.1.5432   *.*              LISTEN
tcp46      0      0  *.3000           *.*              LISTEN     \n";
    assert_eq!(listening_ports(table), [3000, 5432]);
}
