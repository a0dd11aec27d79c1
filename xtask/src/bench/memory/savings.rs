//! How much less the calling model has to read.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ocmcp_tests::{Mcp, Value, WebServer, context7_answer, json};

use super::{launch, prose};
use crate::bench::report;

/// The stand-in for Context7 takes this long for each request.
const LATENCY: Duration = Duration::from_millis(150);

/// A note, and a question that it answers. Both were written by a model.
const PROJECT_FACTS: [(&str, &str); 7] = [
    (
        "Sessions expire after 30 minutes without activity, and the limit is set in auth/config.ts.",
        "When does a session expire?",
    ),
    (
        "We deploy to production on Tuesdays, through the release workflow, never by hand.",
        "How do we deploy to production?",
    ),
    (
        "Money is stored as integer cents in the amount_cents column, never as a float.",
        "How is money stored in our database?",
    ),
    (
        "Our React components use named exports and live in src/ui, one component a file.",
        "Where do I put a new React component?",
    ),
    (
        "Failed webhooks are retried five times with exponential backoff, then go to the dead-letter queue.",
        "What happens when a webhook fails?",
    ),
    (
        "Database migrations must be reversible and are reviewed by the platform team.",
        "What are our rules for migrations?",
    ),
    (
        "Feature flags are read through useFlag, and are removed two releases after launch.",
        "How do I check a feature flag?",
    ),
];
const FRAMEWORK_QUESTIONS: [&str; 3] = [
    "How does useTransition work in React?",
    "How do I write a nested create in Prisma?",
    "How do I configure a proxy in Vite?",
];

fn timed(mcp: &Mcp, tool: &str, arguments: Value) -> (Duration, String) {
    let start = Instant::now();
    let result = mcp.call(tool, arguments);
    (start.elapsed(), result.ok_text().to_owned())
}

pub fn long_note() -> Result<()> {
    let filler = |paragraph: usize| {
        (0..7).map(|line| prose::sentence(7 * paragraph + line)).collect::<Vec<_>>().join(" ")
    };
    let mut paragraphs: Vec<String> = (0..32).map(filler).collect();
    let (fact, question) = PROJECT_FACTS[0];
    paragraphs.insert(17, format!("{} {fact}", filler(40)));
    let mut note = paragraphs.join("\n\n");
    note.truncate(8000);

    let mcp = launch().spawn();
    timed(&mcp, "learn_context", json!({ "information": note }));
    let (_, best) = timed(&mcp, "search_memory", json!({ "query": question, "limit": 1 }));
    ensure!(best.contains(fact), "the best passage is not the answer: {best}");
    let (_, refined) = timed(&mcp, "refine_prompt", json!({ "prompt": question }));
    report::figure(
        &format!("A question on a note of {} characters", note.len()),
        format!(
            "{} characters in the best hit, {} in the refined prompt",
            best.len(),
            refined.len()
        ),
    );
    Ok(())
}

pub fn hybrid_routing() {
    let context7 = WebServer::start(|request| {
        thread::sleep(LATENCY);
        context7_answer(request)
    });
    let questions =
        || PROJECT_FACTS.map(|(_, question)| question).into_iter().chain(FRAMEWORK_QUESTIONS);
    let project = ocmcp_tests::Project::without_git();
    project.write("package.json", r#"{ "dependencies": { "react": "19", "prisma": "6" } }"#);
    let measure = |is_hybrid: bool| {
        let launch = launch().cwd(project.path()).env("CONTEXT7_API_URL", context7.url());
        let mcp =
            launch.env("ENABLE_CONTEXT7", "true").env("USE_HYBRID", is_hybrid.to_string()).spawn();
        for (fact, _) in PROJECT_FACTS {
            timed(&mcp, "learn_context", json!({ "information": fact }));
        }
        let refine = |question| timed(&mcp, "refine_prompt", json!({ "prompt": question }));
        let (times, texts): (Vec<Duration>, Vec<String>) = questions().map(refine).unzip();
        let local = texts.iter().filter(|text| text.contains(r#"source="local""#)).count();
        (times.iter().sum::<Duration>(), texts.concat().len() / 4, local)
    };
    let ((time, tokens, local), (always_time, always_tokens, _)) = (measure(true), measure(false));
    let mix = format!(
        "{} project and {} framework questions",
        PROJECT_FACTS.len(),
        FRAMEWORK_QUESTIONS.len()
    );
    report::figure(
        &format!("Hybrid routing, {mix}: tokens at 4 bytes each"),
        format!(
            "{tokens} against {always_tokens} always on ({}% saved); {local} stayed local",
            100_usize.saturating_sub(100 * tokens / always_tokens)
        ),
    );
    let name = format!("The same: time, with a mock Context7 at {LATENCY:?} a request");
    report::compare(&name, ("always on", always_time), &[time]);
}
