//! Finds the line of a place in a YAML text. The YAML library tells a position only with an error,
//! so this reads the text again and fails on purpose at that place.

use std::{collections::VecDeque, fmt};

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// The line of the last of these keys that the text has, or of `word` if that is written below it.
pub(crate) fn line_of(text: &str, keys: &[String], word: Option<&str>) -> usize {
    let text = text.trim_start_matches('\u{feff}');
    let document: Value = serde_yaml::from_str(text).unwrap_or_default();
    let (mut node, mut way) = (&document, Vec::new());
    // A place leaves out the operators of an expression, so a key may lie several levels down.
    for wanted in keys {
        let is_operator = |key: &str| key.starts_with('$') || key.parse::<usize>().is_ok();
        let Some((more, inner)) = nearest(node, |key, _| key == wanted, is_operator) else { break };
        way.extend(more);
        node = inner;
    }
    let is_word = |key: &str, value: &Value| {
        let variable = value.as_str().and_then(|text| text.strip_prefix('$')?.split('.').next());
        word.is_some() && [Some(key), value.as_str(), variable].contains(&word)
    };
    way.extend(nearest(node, is_word, |_| true).into_iter().flat_map(|(more, _)| more));
    let stopped = StopAt(&way).deserialize(serde_yaml::Deserializer::from_str(text));
    stopped.err().and_then(|error| error.location()).map_or(1, |location| location.line())
}

/// The way to the shallowest entry that is wanted, as the index of each step, and the entry's value.
fn nearest(
    from: &Value,
    is_wanted: impl Fn(&str, &Value) -> bool,
    may_enter: impl Fn(&str) -> bool,
) -> Option<(Vec<usize>, &Value)> {
    let mut open = VecDeque::from([(Vec::new(), from)]);
    while let Some((way, node)) = open.pop_front() {
        let fields =
            node.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value));
        let items = node
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(at, item)| (at.to_string(), item));
        for (index, (key, value)) in fields.chain(items).enumerate() {
            let way = [&way[..], &[index]].concat();
            if is_wanted(&key, value) {
                return Some((way, value));
            } else if may_enter(&key) {
                open.push_back((way, value));
            }
        }
    }
    None
}

/// Follows a way and fails at its end: at the key of a mapping's entry, or at a list's item.
struct StopAt<'a>(&'a [usize]);

impl<'de> DeserializeSeed<'de> for StopAt<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, node: D) -> Result<(), D::Error> {
        node.deserialize_any(self)
    }
}

/// A scalar fails by itself, since no method takes one.
impl<'de> Visitor<'de> for StopAt<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a mapping or a list")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (index, rest) = self.0.split_first().ok_or_else(|| Error::custom("here"))?;
        for _ in 0..*index {
            map.next_entry::<IgnoredAny, IgnoredAny>()?;
        }
        if rest.is_empty() {
            return map.next_key_seed(StopAt(rest)).map(drop);
        }
        map.next_key::<IgnoredAny>()?;
        map.next_value_seed(StopAt(rest))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let (index, rest) = self.0.split_first().ok_or_else(|| Error::custom("here"))?;
        for _ in 0..*index {
            list.next_element::<IgnoredAny>()?;
        }
        list.next_element_seed(StopAt(rest)).map(drop)
    }
}
