//! Puts found text into XML elements, escaped and within a budget of tokens.

use ocmcp_memory::Hit;

use super::context7::Documentation;

/// The usual estimate, since the caller's tokenizer is unknown.
const BYTES_PER_TOKEN: usize = 4;
const CUT_MARK: &str = "…";

pub fn tokens(text: &str) -> usize {
    text.len().div_ceil(BYTES_PER_TOKEN)
}

/// The element, or nothing without hits, and the hits that it holds. Only the best one is ever cut.
pub fn semantic_memory(hits: &[Hit], budget: usize) -> (String, Vec<&Hit>) {
    let mut room = room_in("semantic_memory", budget);
    let (mut items, mut shown) = (String::new(), Vec::new());
    for hit in hits {
        let (category, source) = (attribute(&hit.category), attribute(&hit.place.to_string()));
        let item = |text: &str| {
            format!(
                "<context_item category=\"{category}\" source=\"{source}\">{text}</context_item>\n"
            )
        };
        let Some(text_room) = room.checked_sub(item("").len()) else { continue };
        let text = escape(&hit.text);
        if text.len() <= text_room || (shown.is_empty() && text_room > CUT_MARK.len()) {
            let item = item(&cut(text, text_room));
            room -= item.len();
            items += &item;
            shown.push(hit);
        }
    }
    (element("semantic_memory", &items), shown)
}

/// The libraries share the budget evenly, and a short one leaves its rest to those after it.
pub fn external_documentation(libraries: &[Documentation], budget: usize) -> String {
    let mut room = room_in("external_documentation", budget);
    let mut sections = String::new();
    for (done, library) in libraries.iter().enumerate() {
        let heading = format!("--- [Docs for {}] ---\n", escape(&library.name));
        let text_room = (room / (libraries.len() - done)).saturating_sub(heading.len() + 1);
        if text_room > CUT_MARK.len() {
            let section = format!("{heading}{}\n", cut(escape(library.text.trim()), text_room));
            room -= section.len();
            sections += &section;
        }
    }
    element("external_documentation", &sections)
}

fn element(name: &str, lines: &str) -> String {
    if lines.is_empty() { String::new() } else { format!("<{name}>\n{lines}</{name}>") }
}

fn room_in(name: &str, budget: usize) -> usize {
    (budget * BYTES_PER_TOKEN).saturating_sub(element(name, "\n").len())
}

/// Also drops the control characters that XML cannot hold.
pub fn escape(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

pub fn attribute(text: &str) -> String {
    escape(text).replace('"', "&quot;")
}

/// Cuts escaped text at a line's end if one is near, and never inside an entity.
fn cut(text: String, room: usize) -> String {
    if text.len() <= room {
        return text;
    }
    let kept = &text[..text.floor_char_boundary(room - CUT_MARK.len())];
    let line_end = kept.rfind('\n').filter(|end| *end > kept.len() / 2);
    let open_entity = kept.rfind('&').filter(|start| !kept[*start..].contains(';'));
    format!("{}{CUT_MARK}", &kept[..line_end.or(open_entity).unwrap_or(kept.len())])
}

#[cfg(test)]
mod tests {
    use ocmcp_memory::Place;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_stays_within_the_budget_and_adds_no_markup(
            texts in prop::collection::vec("[<>&\"é\n a]{1,90}|\u{1}", 0..4),
            budget in 0..120_usize,
        ) {
            let hit = |text: &String| Hit {
                place: Place::Folder { path: "<\">".into() },
                category: "\"<".into(),
                text: text.clone(),
                confidence: 1.0,
            };
            let library = |text: &String| Documentation { name: "<".into(), text: text.clone() };
            let hits: Vec<_> = texts.iter().map(hit).collect();
            let (memory, shown) = semantic_memory(&hits, budget);
            let docs = external_documentation(&texts.iter().map(library).collect::<Vec<_>>(), budget);

            for (block, items) in [(memory, shown.len()), (docs, 0)] {
                prop_assert!(tokens(&block) <= budget);
                let tags = if block.is_empty() { 0 } else { 2 + 2 * items };
                prop_assert_eq!(block.matches('<').count(), tags);
                prop_assert_eq!(block.matches('&').count(), block.matches(';').count());
            }
        }
    }
}
