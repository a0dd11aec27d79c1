//! Finds the `id` of a JSON-RPC message that no parser will read, because it is broken, too deep or
//! too long. It takes one pass, in pieces, and keeps only a few bytes of what it sees.

use std::mem::take;

use serde_json::Value;

/// A longer key or id is not recognised.
const MAX_TOKEN_BYTES: usize = 1024;
/// Further messages of a batch are not recognised.
const MAX_MESSAGES: usize = 1000;

/// What the top-level keys of one message say.
#[derive(Debug, Default, PartialEq)]
pub struct Envelope {
    /// Null for an id that is there, but is neither a string nor a number.
    pub id: Option<Value>,
    /// Empty for a method that is not a string.
    pub method: Option<String>,
    /// It has a `result` or an `error`.
    pub has_outcome: bool,
}

#[derive(Default)]
pub struct Scanner {
    /// The messages are the items of an array.
    pub is_batch: bool,
    messages: Vec<Envelope>,
    current: Option<Envelope>,
    depth: u64,
    in_string: bool,
    after_backslash: bool,
    /// The top-level key or value that is being read.
    token: Vec<u8>,
    /// The key of the value that is being read.
    key: Value,
}

impl Scanner {
    pub fn of(bytes: &[u8]) -> Self {
        let mut scanner = Self::default();
        scanner.feed(bytes);
        scanner
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.step(*byte));
    }

    pub fn finish(mut self) -> Vec<Envelope> {
        self.end_message();
        self.messages
    }

    fn step(&mut self, byte: u8) {
        if self.depth == 0 && self.messages.is_empty() && byte == b'[' && !self.in_string {
            self.is_batch = true;
        }
        let top_level = if self.is_batch { 2 } else { 1 };
        let is_at_top = self.depth == top_level;
        match byte {
            _ if self.in_string => {
                self.in_string = self.after_backslash || byte != b'"';
                self.after_backslash = !self.after_backslash && byte == b'\\';
            }
            b'"' => self.in_string = true,
            b'{' | b'[' => {
                self.depth += 1;
                if self.depth == top_level {
                    self.current = Some(Envelope::default());
                    return;
                }
            }
            b'}' | b']' => {
                self.depth = self.depth.saturating_sub(1);
                if is_at_top {
                    return self.end_message();
                }
            }
            b':' if is_at_top => return self.end_key(),
            b',' if is_at_top => return self.end_value(),
            _ if byte.is_ascii_whitespace() => return,
            _ => {}
        }
        if is_at_top && self.token.len() <= MAX_TOKEN_BYTES {
            self.token.push(byte);
        }
    }

    fn take_token(&mut self) -> Value {
        let whole = Some(take(&mut self.token)).filter(|token| token.len() <= MAX_TOKEN_BYTES);
        whole.and_then(|token| serde_json::from_slice(&token).ok()).unwrap_or_default()
    }

    fn end_key(&mut self) {
        self.key = self.take_token();
    }

    fn end_value(&mut self) {
        let (key, value) = (take(&mut self.key), self.take_token());
        let Some(message) = &mut self.current else { return };
        match key.as_str() {
            Some("id") if value.is_string() || value.is_number() => message.id = Some(value),
            Some("id") => message.id = Some(Value::Null),
            Some("method") => message.method = Some(value.as_str().unwrap_or_default().into()),
            Some("result" | "error") => message.has_outcome = true,
            _ => {}
        }
    }

    fn end_message(&mut self) {
        self.end_value();
        if self.messages.len() < MAX_MESSAGES {
            self.messages.extend(self.current.take());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    const TRICKY_TEXT: &str = "(id|\"|\\\\|\\{|\\}|\\[|\\]|:|,| |é){0,6}";

    fn ids() -> impl Strategy<Value = Value> {
        prop_oneof![TRICKY_TEXT.prop_map(Value::from), any::<i64>().prop_map(Value::from)]
    }

    /// The text of a value with ids of its own. Some of it is not JSON, or is too deep to parse.
    fn params() -> impl Strategy<Value = String> {
        let deep = "[".repeat(200) + &"]".repeat(200);
        let odd = prop::sample::select(vec!["NaN".into(), r#""\ud83d""#.into(), deep]);
        prop_oneof![ids().prop_map(|id| id.to_string()), odd].prop_recursive(3, 12, 2, |inner| {
            prop_oneof![
                (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("[{a}, {b}]")),
                (inner.clone(), inner).prop_map(|(a, b)| format!(r#"{{"id":{a},"error":{b}}}"#)),
            ]
        })
    }

    /// A request's text, with its keys in any order, and its id if it has one.
    fn requests() -> impl Strategy<Value = (String, Option<Value>)> {
        (prop::option::of(ids()), params(), TRICKY_TEXT).prop_flat_map(|(id, params, key)| {
            let other = format!("{}:1", json!(format!("x{key}")));
            let mut fields =
                vec![r#""method":"id""#.into(), format!(r#""params":{params}"#), other];
            fields.extend(id.iter().map(|id| format!(r#" "id" : {id} "#)));
            let text = Just(fields).prop_shuffle().prop_map(|all| format!("{{{}}}", all.join(",")));
            (text, Just(id))
        })
    }

    fn request(id: Option<Value>) -> Envelope {
        Envelope { id, method: Some("id".into()), has_outcome: false }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_id_is_found_wherever_it_stands_and_however_the_text_is_split((text, id) in requests(), piece in 1..40_usize) {
            let mut scanner = Scanner::default();
            text.as_bytes().chunks(piece).for_each(|piece| scanner.feed(piece));
            prop_assert!(!scanner.is_batch);
            prop_assert_eq!(scanner.finish(), [request(id)]);
        }

        #[test]
        fn each_id_of_a_batch_is_found(batch in prop::collection::vec(requests(), 0..4)) {
            let (texts, ids): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
            let scanner = Scanner::of(format!("[{}]", texts.join(",")).as_bytes());
            prop_assert!(scanner.is_batch);
            prop_assert_eq!(scanner.finish(), Vec::from_iter(ids.into_iter().map(request)));
        }

        #[test]
        fn what_is_kept_stays_small_whatever_is_fed(start in "[\\[{\"]{0,3}", repeated in "[\\[\\]{}\":,\\\\1]{1,3}") {
            let scanner = Scanner::of((start + &repeated.repeat(1100)).as_bytes());
            prop_assert!(scanner.token.len() <= MAX_TOKEN_BYTES + 1);
            prop_assert!(scanner.finish().len() <= MAX_MESSAGES);
        }
    }
}
