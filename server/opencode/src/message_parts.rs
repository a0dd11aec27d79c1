//! Functions of `spec/shapes.yaml` that read the parts of a host's messages.

use serde_json::Value;

/// How every refusal of our own begins, which tells it from a tool's failure.
pub(crate) const OUR_REFUSAL: &str = "ocmcp refused";

/// 1.x files a compaction, and the prompts that it writes itself, under `user` and `assistant`.
pub fn role_v1(message: &Value) -> Value {
    let parts = message["parts"].as_array().map_or(&[][..], Vec::as_slice);
    if message["info"]["summary"] == true || parts.iter().any(|part| part["type"] == "compaction") {
        "compaction".into()
    } else if !parts.is_empty() && parts.iter().all(|part| part["synthetic"] == true) {
        "synthetic".into()
    } else {
        message["info"]["role"].clone()
    }
}

pub fn is_our_refusal(text: &Value) -> Value {
    text.as_str().is_some_and(|text| text.starts_with(OUR_REFUSAL)).into()
}

/// The files that a call of an edit tool names, or null. They are read from its arguments, since a
/// call that was refused or that failed has no result.
pub fn files_of_call(tool: &Value, arguments: &Value) -> Value {
    let files = match tool.as_str() {
        Some("edit" | "write") => Vec::from_iter(
            arguments["path"].as_str().into_iter().chain(arguments["filePath"].as_str()),
        ),
        Some("apply_patch" | "patch") => {
            files_of_patch(arguments["patchText"].as_str().unwrap_or_default())
        }
        _ => Vec::new(),
    };
    if files.is_empty() { Value::Null } else { files.into() }
}

fn files_of_patch(patch: &str) -> Vec<&str> {
    let (mut files, mut is_in_update) = (Vec::new(), false);
    for line in patch.lines() {
        // 2.x takes an indented header, except in an update, where such a line is context.
        let line = if is_in_update { line } else { line.trim_start() };
        let Some((header, path)) = line.strip_prefix("*** ").and_then(|rest| rest.split_once(':'))
        else {
            continue;
        };
        match header {
            "Add File" | "Delete File" => is_in_update = false,
            "Update File" | "Move to" => is_in_update = true,
            _ => continue,
        }
        let path = path.trim();
        if !path.is_empty() && !files.contains(&path) {
            files.push(path);
        }
    }
    files
}

/// The codes in a provider's error body, or null. They can say more than its message: Gemini words
/// its limits per minute and per day alike.
pub fn error_details(body: &Value) -> Value {
    fn collect<'a>(value: &'a Value, codes: &mut Vec<&'a str>) {
        for item in value.as_array().into_iter().flatten() {
            collect(item, codes);
        }
        for (key, field) in value.as_object().into_iter().flatten() {
            match (key.as_str(), field.as_str()) {
                ("code" | "type" | "quotaId", Some(code)) if !codes.contains(&code) => {
                    codes.push(code);
                }
                _ => collect(field, codes),
            }
        }
    }
    let body = body.as_str().and_then(|body| serde_json::from_str(body).ok()).unwrap_or_default();
    let mut codes = Vec::new();
    collect(&body, &mut codes);
    if codes.is_empty() { Value::Null } else { codes.join(" ").into() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_patch_names_its_files_whatever_they_hold(
            sections in prop::collection::vec((0..4, "[a-zé:*][a-zé :*/]{0,300}[a-z]"), 1..6),
            line_end in prop::sample::select(vec!["\n", "\r\n"]),
        ) {
            let (mut patch, mut expected) = (String::from("*** Begin Patch\n"), Vec::new());
            for (number, (kind, name)) in sections.iter().enumerate() {
                let path = format!("{name}{number}");
                let change = "@@\n *** Add File: context\n-*** Delete File: old\n+*** Move to: new\n";
                patch += &match kind {
                    0 => format!("*** Add File: {path}\n+*** Add File: content\n"),
                    1 => format!("*** Delete File: {path}\n"),
                    2 => format!("*** Update File: {path}\n{change}*** End of File\n"),
                    _ => format!("*** Update File: {path}\n*** Move to: {path}.moved\n{change}"),
                };
                expected.push(path.clone());
                expected.extend((*kind == 3).then(|| format!("{path}.moved")));
            }
            let patch = (patch + "*** End Patch").replace('\n', line_end);
            prop_assert_eq!(files_of_patch(&patch), expected);
        }
    }
}
