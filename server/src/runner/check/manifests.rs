//! Tells whether a change to a manifest steers the check.

use std::collections::BTreeSet;

use serde_json::Value;

use super::file_kinds::name_of;
use crate::files;

/// Manifests also list dependencies, which a fix may well change. Only these parts of them steer a check.
const MANIFEST_PARTS: [(&str, &str); 4] = [
    (
        "package.json",
        "/jest /mocha /ava /vitest /c8 /nyc /eslintConfig /eslintIgnore /workspaces /babel /config",
    ),
    (
        "pyproject.toml",
        "/tool/pytest /tool/coverage /tool/mypy /tool/ruff /tool/pyright /tool/tox /tool/hatch/envs /tool/pdm/scripts /tool/poe /project/entry-points/pytest11",
    ),
    (
        "Cargo.toml",
        "/lib/test /lib/doctest /lib/harness /lints /package/autotests /workspace/default-members /workspace/exclude /workspace/lints /profile/test",
    ),
    ("config.toml", "/alias /target /build /env"),
];

/// Cargo's lists of what to test. One more entry weakens nothing, unless it switches something off.
const CARGO_LISTS: [&str; 3] = ["/test", "/bin", "/workspace/members"];
/// Builds that are programs have no parts to compare, so their new lines are searched for these.
const BUILD_SWITCHES: [&str; 7] = [
    "skipTests",
    "<skip>",
    "test.skip",
    "testFailureIgnore",
    "ignoreFailures",
    "enabled = false",
    "exclude",
];

/// `texts` gives the file before and after, and `package_scripts` are those that the check runs.
pub(super) fn steers_check(
    path: &str,
    texts: impl Fn() -> [String; 2],
    package_scripts: &BTreeSet<String>,
) -> bool {
    let name = name_of(path);
    if ["pom.xml", "build.gradle", "build.gradle.kts"].contains(&name) {
        let [before, after] = texts();
        return BUILD_SWITCHES
            .iter()
            .any(|it| after.matches(it).count() > before.matches(it).count());
    }
    let Some((_, parts)) = MANIFEST_PARTS.iter().find(|(manifest, _)| *manifest == name) else {
        return false;
    };
    if name == "config.toml" && !path.ends_with(".cargo/config.toml") {
        return false;
    }
    let parse = |text: String| {
        let parsed = if name.ends_with(".json") {
            files::parse_json(&text).ok()
        } else {
            toml::from_str(&text).ok()
        };
        parsed.unwrap_or(Value::Null)
    };
    let [before, after] = texts().map(parse);
    // A new crate's own settings weaken no check that existed.
    if name == "Cargo.toml" && before.as_object().is_none_or(|parts| parts.is_empty()) {
        return false;
    }
    let scripts =
        package_scripts.iter().map(|script| format!("/scripts/{}", script.replace('/', "~1")));
    let mut parts = parts.split(' ').map(String::from).chain(scripts);
    parts.any(|part| before.pointer(&part) != after.pointer(&part))
        || (name == "Cargo.toml" && CARGO_LISTS.iter().any(|list| narrows(list, &before, &after)))
}

fn narrows(list: &str, before: &Value, after: &Value) -> bool {
    let [before, after] = [before, after]
        .map(|it| it.pointer(list).and_then(Value::as_array).cloned().unwrap_or_default());
    // A test target of this kind with a path takes the place of the file of its name.
    let switches_off = |entry: &Value| {
        entry["test"] == false
            || entry["harness"] == false
            || (list == "/test" && entry.get("required-features").or(entry.get("path")).is_some())
    };
    (list != "/bin" && before.iter().any(|entry| !after.contains(entry)))
        || after.iter().any(|entry| !before.contains(entry) && switches_off(entry))
}
