//! Cuts results that are too long for a client, and keeps the whole for `read_more`.

use std::{sync::LazyLock, time::Duration};

use serde_json::{Value, json};

use crate::{
    cache::Cache,
    error::{Code, Result},
    stamps,
};

const KEPT_FOR: Duration = Duration::from_secs(30 * 60);
const KEPT_BYTES: u64 = 128 << 20;
const LEAST_CAP: usize = 1000;
/// Room for saying what was cut.
const NOTE_CHARS: usize = 300;

pub struct CutResults {
    /// The most characters that a result may have.
    cap: usize,
    kept: LazyLock<Cache>,
}

impl CutResults {
    pub fn new(max_chars: u64) -> Self {
        Self {
            cap: LEAST_CAP.max(max_chars as usize),
            kept: LazyLock::new(|| Cache::new(KEPT_BYTES)),
        }
    }

    pub async fn text(&self, text: String) -> String {
        if text.chars().count() <= self.cap {
            return text;
        }
        let id = new_id();
        let first_page = self.page(&text, &id, 0);
        self.kept.insert(id, KEPT_FOR, text.into()).await;
        first_page
    }

    pub async fn json(&self, value: Value) -> Value {
        let whole = value.to_string();
        let total = whole.chars().count();
        if total <= self.cap {
            return value;
        }
        // Only an object has a place for saying what was cut.
        let value = if value.is_object() { value } else { Value::from_iter([("data", value)]) };
        let (id, mut cut) = (new_id(), Vec::new());
        let mut fitted = fit(value, self.cap - NOTE_CHARS, "", &mut cut);
        if fitted["truncated"] == false {
            fitted["truncated"] = true.into();
        }
        let fields = crate::error::excerpt(&cut.join(", ")).chars().take(100).collect::<String>();
        fitted["cut"] = json!({ "fields": fields, "totalChars": total, "resultId": id, "next": "read_more gives the whole result, in pages." });
        self.kept.insert(id, KEPT_FOR, whole.into()).await;
        fitted
    }

    pub async fn read_more(&self, id: &str, offset: usize) -> Result<String> {
        let gone =
            || Code::NotFound.error("That result is no longer kept.").next("Call the tool again.");
        let whole = self.kept.get(id).await.ok_or_else(gone)?;
        let whole = whole.as_str().unwrap_or_default();
        match whole.chars().count() {
            total if offset >= total => {
                Err(Code::InvalidArgument.error(format!("`offset` must be below {total}.")))
            }
            _ => Ok(self.page(whole, id, offset)),
        }
    }

    fn page(&self, whole: &str, id: &str, offset: usize) -> String {
        let mut page: String = whole.chars().skip(offset).take(self.cap - NOTE_CHARS).collect();
        let (end, total) = (offset + page.chars().count(), whole.chars().count());
        if end < total {
            page += &format!(
                "\n[Cut at character {end} of {total}. Call read_more with {}.]",
                json!({ "resultId": id, "offset": end })
            );
        }
        page
    }
}

fn new_id() -> String {
    stamps::random()[..16].into()
}

fn size(value: &Value) -> usize {
    value.to_string().chars().count()
}

/// Shortens a value to about `budget` characters of JSON, and names the places where it did.
fn fit(value: Value, budget: usize, path: &str, cut: &mut Vec<String>) -> Value {
    if size(&value) <= budget {
        return value;
    }
    match value {
        Value::String(text) => {
            cut.push(path.into());
            let mut left = budget.saturating_sub(2);
            let fits = |c: &char| {
                left.checked_sub(size(&c.to_string().into()) - 2)
                    .inspect(|rest| left = *rest)
                    .is_some()
            };
            text.chars().take_while(fits).collect::<String>().into()
        }
        Value::Array(items) => {
            let (mut left, total, mut kept) = (budget.saturating_sub(2), items.len(), Vec::new());
            for item in items {
                let item = if kept.is_empty() {
                    fit(item, left.saturating_sub(1), &format!("{path}[0]"), cut)
                } else {
                    item
                };
                let Some(rest) = left.checked_sub(size(&item) + 1) else { break };
                left = rest;
                kept.push(item);
            }
            if kept.len() < total {
                cut.push(format!("{path} ({} of {total} items)", kept.len()));
            }
            kept.into()
        }
        // Small fields stay whole, and the large ones share what is left.
        Value::Object(mut fields) => {
            let mut by_size: Vec<(usize, String)> =
                fields.iter().map(|(key, field)| (size(field), key.clone())).collect();
            by_size.sort();
            let (mut left, mut dropped) =
                (budget.saturating_sub(2), std::collections::HashSet::new());
            for (done, (whole, key)) in by_size.iter().enumerate() {
                let label = size(&key.as_str().into()) + 2;
                let share = (left / (by_size.len() - done)).max(left.min(*whole + label).min(100));
                let inner = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                fields[key] = fit(fields[key].take(), share.saturating_sub(label), &inner, cut);
                match left.checked_sub(size(&fields[key]) + label) {
                    Some(rest) => left = rest,
                    None => drop(dropped.insert(key)),
                }
            }
            if !dropped.is_empty() {
                cut.push(format!("{path} ({} keys)", dropped.len()));
                fields.retain(|key, _| !dropped.contains(key));
            }
            fields.into()
        }
        scalar => scalar,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        prop_oneof!["[a\"\né]{0,300}".prop_map(Value::from), any::<i32>().prop_map(Value::from)]
            .prop_recursive(3, 30, 8, |inner| {
                prop_oneof![
                    prop::collection::vec(inner.clone(), 0..8).prop_map(Value::from),
                    prop::collection::btree_map("[a-z]{1,9}", inner, 0..8)
                        .prop_map(Value::from_iter),
                ]
            })
    }

    #[tokio::test]
    async fn a_long_result_that_is_no_object_is_cut_and_can_be_read_whole() {
        let results = CutResults::new(1000);
        for whole in [json!(vec!["item"; 170]), json!("x".repeat(1200))] {
            let cut = results.json(whole.clone()).await;
            assert!(size(&cut) <= 1000 && size(&cut["data"]) > 500, "{cut}");

            let id = cut["cut"]["resultId"].as_str().unwrap();
            let first = results.read_more(id, 0).await.unwrap();
            let read = first[..700].to_owned() + &results.read_more(id, 700).await.unwrap();
            assert_eq!(read, whole.to_string());
        }
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 200, ..crate::seeded() })]

        #[test]
        fn a_result_fits_keeps_its_small_fields_and_names_what_was_cut(data in values(), budget in 200..900_usize) {
            let (whole, mut cut) = (json!({ "data": data, "status": "completed" }), Vec::new());
            let fitted = fit(whole.clone(), budget, "", &mut cut);
            prop_assert!(size(&fitted) <= budget);
            prop_assert_eq!(&fitted["status"], "completed");
            prop_assert_eq!(cut.is_empty(), fitted == whole);
        }
    }
}
