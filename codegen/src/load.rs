//! Reads the spec folder into a [`Spec`].

use std::{fs, io, path::Path};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    check,
    conform::conform,
    format::Map,
    mistakes::{Mistake, Mistakes, Place},
    model::{Entry, Spec},
};

const FILES: [&str; 7] =
    ["guidance", "params", "shapes", "resources", "profiles", "instructions", "settings"];
const FOLDERS: [&str; 3] = ["tools", "routes", "prompts"];

pub fn load(folder: &Path) -> Result<Spec, Mistakes> {
    match read_folder(folder) {
        Ok(files) => load_files(files.iter().map(|(name, text)| (name.as_str(), text.as_str()))),
        Err((file, error)) => {
            let mut found = Mistakes::default();
            found.add(&Place::file(&file), format!("cannot be read: {error}"));
            Err(found)
        }
    }
}

fn read_folder(folder: &Path) -> Result<Vec<(String, String)>, (String, io::Error)> {
    let mut files = Vec::new();
    for inner in
        [""].into_iter().chain(FOLDERS.into_iter().filter(|name| folder.join(name).exists()))
    {
        for entry in fs::read_dir(folder.join(inner)).map_err(|error| (inner.into(), error))? {
            let path = entry.map_err(|error| (inner.into(), error))?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let lower = name.to_lowercase();
            if !name.starts_with('.') && (lower.ends_with(".yaml") || lower.ends_with(".yml")) {
                let name = format!("{inner}/{name}").trim_start_matches('/').to_owned();
                let text = fs::read_to_string(&path).map_err(|error| (name.clone(), error))?;
                files.push((name, text));
            }
        }
    }
    files.sort();
    Ok(files)
}

/// Loads files given as their path inside the spec folder and their text.
pub fn load_files<'a>(
    files: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<Spec, Mistakes> {
    let mut spec = Spec::default();
    let mut reader = Reader::default();
    for (file, text) in files {
        spec.texts.insert(file.into(), text.into());
        match file.split(['/', '.']).next().unwrap_or_default() {
            "tools" => reader.read(file, text, &mut spec.tools),
            "routes" => reader.read(file, text, &mut spec.routes),
            "prompts" => reader.read(file, text, &mut spec.prompts),
            "params" => reader.read(file, text, &mut spec.groups),
            "shapes" => reader.read(file, text, &mut spec.shapes),
            "resources" => reader.read(file, text, &mut spec.resources),
            "profiles" => reader.read(file, text, &mut spec.profiles),
            "instructions" => reader.read(file, text, &mut spec.instructions),
            "guidance" => reader.read(file, text, &mut spec.guidance),
            "settings" => reader.read(file, text, &mut spec.settings),
            other => reader.found.unknown(&Place::file(file), "kind of file", other, FILES),
        }
    }
    check::everything(&spec, &reader.broken, &mut reader.found);
    reader.found.find_lines(&spec.texts);
    if reader.found.0.is_empty() { Ok(spec) } else { Err(reader.found) }
}

#[derive(Default)]
struct Reader {
    found: Mistakes,
    /// Entries that did not decode. A mention of one is not a second mistake.
    broken: Vec<String>,
}

impl Reader {
    fn read<T: DeserializeOwned + JsonSchema>(
        &mut self,
        file: &str,
        text: &str,
        into: &mut Map<Entry<T>>,
    ) {
        let entries = match parse(text) {
            Ok(entries) => entries,
            Err(error) => {
                let line = error.location().map(|location| location.line());
                let (place, message) = (Place::file(file), error.to_string());
                return self.found.0.push(Mistake { place, message, line });
            }
        };
        let schema = schemars::schema_for!(T).to_value();
        for (name, value) in entries {
            let at = Place::file(file).key(&name);
            if let Some(first) = into.get(&name) {
                self.found.add(&at, format!("already defined in {}", first.file));
                continue;
            }
            let before = self.found.0.len();
            conform(&value, &schema, &schema, &at, &mut self.found);
            match serde_json::from_value(value) {
                Ok(item) => drop(into.insert(name, Entry { file: file.into(), item })),
                Err(error) => {
                    if self.found.0.len() == before {
                        self.found.add(&at, error.to_string());
                    }
                    self.broken.push(name);
                }
            }
        }
    }
}

fn parse(text: &str) -> Result<Map<Value>, serde_yaml::Error> {
    // YAML's own mapping refuses a repeated key; JSON's would keep the last.
    let text = text.trim_start_matches('\u{feff}');
    let entries: Option<serde_yaml::Mapping> = serde_yaml::from_str(text)?;
    serde_yaml::from_value(entries.unwrap_or_default().into())
}
