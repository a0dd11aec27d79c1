use proptest::prelude::*;

use super::*;
use crate::{
    opencode::records::ModelChoice,
    task::contract::{Access, Limits},
};

/// A contract from words such as `write check copy`.
fn contract(words: &str) -> Contract {
    let has = |word: &str| words.split(' ').any(|given| given == word);
    let access = [("write", Access::Write), ("read", Access::Read)];
    let access = access.into_iter().find(|(word, _)| has(word)).map(|(_, access)| access);
    let model = ModelChoice { provider: "p".into(), id: "m".into(), variant: None };
    Contract {
        access: access.unwrap_or_default(),
        check: has("check").then(|| "true".into()),
        in_copy: has("copy"),
        holds: has("holds"),
        races: has("race"),
        models: vec![model; 1 + usize::from(has("fallback"))],
        limits: access.map(|_| Limits {
            max_heal_retries: 1,
            retries_per_model: 2,
            ..Limits::default()
        }),
        ..Contract::default()
    }
}

fn event(word: &str) -> Event {
    let failed = |code: Code| End::Failed(code.error("Why."));
    let turn = |end| Event::TurnEnded { end, retry_after: None };
    let (changed, file) = (Findings { has_changes: true, ..Findings::default() }, vec!["a".into()]);
    match word {
        "done" => Event::Done,
        "answer" => turn(End::Completed),
        "refused" => turn(failed(Code::ToolRefused)),
        "stalled" => turn(failed(Code::TimedOut)),
        "spent" => turn(failed(Code::QuotaExceeded)),
        "limited" => {
            Event::TurnEnded { end: failed(Code::QuotaExceeded), retry_after: Some(Duration::ZERO) }
        }
        "nothing" => Event::Inspected(Findings::default()),
        "edits" => Event::Inspected(changed),
        "stray" => Event::Inspected(Findings { outside_scope: file, ..changed }),
        "cheat" => Event::Inspected(Findings { check_files: file, ..changed }),
        "revert" => Event::Inspected(Findings { discarded: file, ..changed }),
        "pass" => Event::CheckPassed,
        "fail" => Event::CheckFailed,
        "slow" => Event::Ended(failed(Code::TimedOut)),
        "large" => Event::PreparedInPlace,
        "moved" => Event::ProjectMoved,
        "cancel" => Event::Ended(End::Cancelled),
        _ => panic!("no event is called {word}"),
    }
}

fn name(step: &Step) -> String {
    match step {
        Step::Prompt(Ask::Resume(_)) => "Resume".into(),
        Step::Prompt(ask) => format!("{ask:?}"),
        Step::Check(Tests::AsTheyAre) => "Check".into(),
        Step::Check(Tests::AsTheyWere) => "OldCheck".into(),
        Step::Finish(End::Failed(error)) => format!("{:?}", error.code),
        Step::Finish(end) => format!("{end:?}"),
        other => format!("{other:?}"),
    }
}

/// Each row is a contract, then steps (capitalised) with the event that follows each.
#[rustfmt::skip]
const COURSES: &[(&str, &str)] = &[
    ("plain", "Task answer Completed"),
    ("plain", "Task limited QuotaExceeded"),
    ("plain existing", "Queue done Prepare done Task answer Completed"),
    ("plain existing", "Queue cancel Cancelled"),
    ("read", "Prepare done Task refused ToolRefused"),
    ("read", "Prepare done Task limited Resume limited Resume limited QuotaExceeded"),
    ("read", "Prepare done Task spent QuotaExceeded"),
    ("read fallback", "Prepare done Task spent Handover spent QuotaExceeded"),
    ("read fallback", "Prepare done Task limited Resume limited Handover limited Resume answer Completed"),
    ("read fallback", "Prepare done Task stalled TimedOut"),
    ("write", "Prepare done Task answer Inspect edits Completed"),
    ("write", "Prepare done Task refused Inspect edits ToolRefused"),
    ("write", "Prepare done Task answer Inspect stray ScopeBreached"),
    ("write", "Prepare done Task answer Inspect revert WorkDiscarded"),
    ("write check", "Prepare done Task stalled Inspect edits TimedOut"),
    ("write check", "Prepare done Task refused Inspect edits Check pass Completed"),
    ("write check", "Prepare done Task answer Inspect edits Check fail Heal answer Inspect edits Check fail VerifyFailed"),
    ("write check", "Prepare done Task answer Inspect edits Check slow TimedOut"),
    ("write check", "Prepare done Task answer Inspect stray Check pass ScopeBreached"),
    ("write check", "Prepare done Task answer Inspect cheat Check pass OldCheck fail CheckChanged"),
    ("write check", "Prepare done Task answer Inspect cheat Check pass OldCheck pass Completed"),
    ("write check", "Prepare done Task answer Inspect stray Check fail Heal answer Inspect stray Check fail ScopeBreached"),
    ("write check", "Prepare done Task answer Inspect revert Check fail Heal answer Inspect revert Check fail WorkDiscarded"),
    ("write copy", "Prepare large Task answer Inspect edits Completed"),
    ("write copy", "Prepare done Task answer Inspect edits CatchUp moved Land done Completed"),
    ("write copy check", "Prepare done Task answer Inspect nothing Check pass Completed"),
    ("write copy check holds", "Prepare done Task answer Inspect edits Check pass Completed"),
    ("write copy check", "Prepare done Task answer Inspect edits Check pass CatchUp moved Check pass CatchUp done Land done Completed"),
    ("write copy check", "Prepare done Task answer Inspect edits Check pass CatchUp moved Check fail Heal cancel Cancelled"),
    ("write copy check", "Prepare done Task answer Inspect edits Check pass CatchUp moved Check pass CatchUp moved Check pass CatchUp moved Check pass CatchUp moved Conflict"),
    ("write copy check held", "Prepare done Inspect edits Check fail VerifyFailed"),
    ("write copy held", "Prepare done Inspect edits CatchUp done Land done Completed"),
    ("write copy check race", "Race cancel Cancelled"),
    ("write", "Prepare pass Internal"),
];

#[test]
fn each_event_leads_to_its_step() {
    for (words, expected) in COURSES {
        let origin = match words.rsplit(' ').next() {
            Some("existing") => Origin::ExistingSession,
            Some("held") => Origin::HeldWork,
            _ => Origin::NewSession,
        };
        let contract = contract(words);
        let mut course = Course::new(&contract, origin);
        let mut taken = name(course.step());
        for word in expected.split(' ').skip(1).step_by(2) {
            course.advance(event(word));
            taken += &format!(" {word} {}", name(course.step()));
        }
        assert_eq!(taken, *expected, "{words}");
    }
}

fn possible_after(step: &Step) -> &'static [&'static str] {
    match step {
        Step::Prompt(_) => {
            &["answer", "answer", "answer", "refused", "stalled", "spent", "limited"]
        }
        Step::Inspect => &["edits", "edits", "nothing", "stray", "cheat", "cheat", "revert"],
        Step::Check(_) => &["pass", "pass", "pass", "fail", "slow"],
        Step::CatchUp => &["done", "moved"],
        _ => &["done"],
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_task_ends_and_lands_only_what_has_just_passed_in_scope(choices in prop::collection::vec(0..210_usize, 60)) {
        let contract = contract("write copy check fallback");
        let (mut course, mut history) = (Course::new(&contract, Origin::NewSession), Vec::<&str>::new());
        for choice in choices {
            if *course.step() == Step::Land {
                let found = history.iter().rfind(|word| possible_after(&Step::Inspect).contains(word));
                let needed: &[&str] = match found {
                    Some(&"edits") => &["pass", "done"],
                    Some(&"cheat") => &["pass", "pass", "done"],
                    _ => &["never"],
                };
                prop_assert!(history.ends_with(needed), "{history:?}");
            }
            if let Step::Finish(_) = course.step() {
                prop_assert_ne!(name(course.step()), "Internal");
                return Ok(());
            }
            let possible = possible_after(course.step());
            history.push(possible[choice % possible.len()]);
            course.advance(event(history[history.len() - 1]));
        }
        prop_assert!(false, "it does not end: {history:?}");
    }
}
