//! The names of a project's dependencies. A manifest that cannot be read names none.

use std::{fs, path::Path};

use serde_json::Value;

const MOST_BYTES: u64 = 1 << 20;

type Reader = fn(&str) -> Vec<String>;

const READERS: [(&str, Reader); 8] = [
    ("package.json", |text| keys(&json(text), &["/dependencies", "/devDependencies"])),
    ("composer.json", |text| keys(&json(text), &["/require"])),
    ("Cargo.toml", |text| keys(&toml(text), &["/dependencies", "/workspace/dependencies"])),
    ("pyproject.toml", pyproject),
    ("requirements.txt", |text| text.lines().filter_map(requirement).collect()),
    ("go.mod", |text| text.lines().filter_map(go_module).collect()),
    ("Gemfile", |text| text.lines().filter_map(gem).collect()),
    ("pom.xml", pom),
];

/// In lower case.
pub fn dependencies(folder: &Path) -> Vec<String> {
    let read = |(name, reader): &(&str, Reader)| {
        let path = folder.join(name);
        fs::metadata(&path).ok().filter(|file| file.is_file() && file.len() <= MOST_BYTES)?;
        Some(reader(&encoding_rs::UTF_8.decode(&fs::read(path).ok()?).0))
    };
    READERS.iter().filter_map(read).flatten().map(|name| name.to_lowercase()).collect()
}

fn json(text: &str) -> Value {
    crate::files::parse_json(text).unwrap_or_default()
}

fn toml(text: &str) -> Value {
    toml::from_str(text).unwrap_or_default()
}

/// Leaves out the project's own packages, which have no public documentation.
fn keys(manifest: &Value, tables: &[&str]) -> Vec<String> {
    let is_own = |source: &Value| {
        let version = source.as_str().unwrap_or_default();
        source.get("path").is_some()
            || ["workspace:", "file:"].iter().any(|kind| version.starts_with(kind))
    };
    let entries = tables.iter().filter_map(|table| manifest.pointer(table)?.as_object()).flatten();
    entries.filter(|(_, source)| !is_own(source)).map(|(name, _)| name.clone()).collect()
}

fn pyproject(text: &str) -> Vec<String> {
    let manifest = toml(text);
    let listed = manifest["project"]["dependencies"].as_array().into_iter().flatten();
    let listed = listed.filter_map(|line| requirement(line.as_str()?));
    listed.chain(keys(&manifest, &["/tool/poetry/dependencies"])).collect()
}

fn requirement(line: &str) -> Option<String> {
    let name = line.trim().split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).next()?;
    name.starts_with(char::is_alphanumeric).then(|| name.replace('_', "-"))
}

fn go_module(line: &str) -> Option<String> {
    let mut words = line.trim().trim_start_matches("require").split_whitespace();
    let (path, version) = (words.next()?, words.next()?);
    let is_major_version =
        |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let name = path.rsplit('/').find(|part| !is_major_version(part))?;
    (path.contains('/')
        && !path.starts_with("//")
        && version.starts_with('v')
        && !line.contains("// indirect"))
    .then(|| name.into())
}

fn between<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).filter_map(move |rest| rest.split(end).next())
}

fn gem(line: &str) -> Option<String> {
    let arguments = line.trim().strip_prefix("gem").filter(|rest| !rest.starts_with("spec"))?;
    arguments.split(['"', '\'']).nth(1).map(Into::into)
}

fn pom(text: &str) -> Vec<String> {
    let live: String = text.split("-->").filter_map(|part| part.split("<!--").next()).collect();
    let dependencies = between(&live, "<dependency>", "</dependency>");
    dependencies
        .flat_map(|each| between(each, "<artifactId>", "<"))
        .map(|name| name.trim().into())
        .collect()
}

#[test]
fn every_kind_of_manifest_is_read() {
    let folder = tempfile::TempDir::new().unwrap();
    for (name, text) in [
        (
            "package.json",
            "\u{feff}{\"dependencies\": {\"react\": \"19\", \"own\": \"workspace:*\"}}",
        ),
        ("composer.json", "{ not JSON"),
        ("Cargo.toml", "[dependencies]\r\naxum = \"0.8\"\r\nown = { path = \"own\" }\r\n"),
        ("pyproject.toml", "[project]\ndependencies = [\"Django>=5\"]"),
        ("requirements.txt", "# pinned\n-r more.txt\ncelery[redis]==5\n"),
        (
            "go.mod",
            "module a.b/own\nrequire (\n\ta.b/go-chi/chi/v5 v5.0.0\n//a.b/old v1.0.0\n\ta.b/c v1.0.0 // indirect\n)",
        ),
        ("Gemfile", "# gem 'old'\ngem('rails', '~> 8')\n"),
        (
            "pom.xml",
            "<artifactId>own</artifactId><!-- <dependency><artifactId>old</artifactId></dependency> --><dependency><artifactId> junit </artifactId></dependency>",
        ),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    assert_eq!(
        dependencies(folder.path()),
        ["react", "axum", "django", "celery", "chi", "rails", "junit"]
    );
}
