//! Made-up sentences about a system, a different one for each number.

const PARTS: &str = "billing search login gateway scheduler mailer importer cache ledger router uploader \
    dashboard archive checkout inventory profile catalog notifier exporter sandbox";
const ACTIONS: &str = "retries validates compresses logs rejects signs batches queues encrypts indexes \
    throttles merges caches deletes copies counts sorts splits streams tags";
const THINGS: &str = "invoices tokens images orders sessions reports webhooks refunds comments receipts \
    avatars coupons backups metrics drafts labels tickets contracts alerts payloads";
const TIMES: &str = "hourly nightly weekly twice first last lazily eagerly slowly quietly rarely daily \
    monthly early late once often safely locally remotely";

fn pick(words: &'static str, number: usize) -> &'static str {
    words.split(' ').cycle().nth(number % 20).expect("an endless list")
}

pub fn sentence(number: usize) -> String {
    // Coprime to the 160,000 combinations, so it shuffles them without repeating one.
    let number = number * 7919;
    format!(
        "The {} {} {} {}.",
        pick(PARTS, number),
        pick(ACTIONS, number / 20),
        pick(THINGS, number / 400),
        pick(TIMES, number / 8000)
    )
}

pub fn question(number: usize) -> String {
    format!("What does the {} service do with {}?", pick(PARTS, number), pick(THINGS, number / 20))
}
