//! `.agents/opencode-models.json`: a project's default model, fallbacks, aliases and policy.

use std::{
    collections::BTreeMap,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use etcetera::BaseStrategy;
use jsonc_parser::cst::CstRootNode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    error::{Code, Error, Result},
    files,
    settings::user_folders,
    task::Limits,
};

const NAME: &str = "opencode-models.json";
const VERSION: u32 = 1;

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModelsFile {
    version: u32,
    default_model: Option<String>,
    /// Where opencode-delegate's older files have the default.
    #[serde(skip_serializing)]
    lanes: Value,
    pub trigger_mode: Option<String>,
    pub fallbacks: Vec<String>,
    pub aliases: BTreeMap<String, String>,
    pub execution: Limits,
    /// The project's file, whether or not it exists yet.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    #[serde(skip)]
    text: String,
}

impl ModelsFile {
    /// The project's file, else the user's.
    pub fn read(project: Option<&Path>) -> Result<Self> {
        let path = project.map(|project| project.join(".agents").join(NAME));
        let users = user_folders().ok().map(|user| user.config_dir().join("ocmcp").join(NAME));
        for candidate in path.iter().chain(&users) {
            let text = match std::fs::read_to_string(candidate) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
                {
                    continue;
                }
                other => other.map_err(|error| invalid(candidate, error))?,
            };
            let written: Value = files::parse_json(&text).map_err(|why| invalid(candidate, why))?;
            // Only the text can tell the line of a value that has the wrong type.
            let file = Option::<Self>::deserialize(&written).or_else(|_| files::parse_json(&text));
            let file = file.map_err(|why| invalid(candidate, why))?.unwrap_or_default();
            if file.version > VERSION {
                return Err(invalid(
                    candidate,
                    format!("its version is {}, and this ocmcp reads {VERSION}", file.version),
                ));
            }
            if let Some(why) = misspelling(&written) {
                return Err(invalid(candidate, why));
            }
            return Ok(Self { path, text, ..file });
        }
        Ok(Self { path, ..Self::default() })
    }

    pub fn default_model(&self) -> Option<&str> {
        self.default_model
            .as_deref()
            .or(self.lanes["default"].as_str())
            .filter(|name| !name.is_empty())
    }

    pub fn alias(&self, name: &str) -> Option<&str> {
        self.aliases
            .iter()
            .find(|(alias, _)| alias.eq_ignore_ascii_case(name.trim()))
            .map(|(_, model)| model.as_str())
    }

    /// Writes the project's file with one key changed and all else as it was.
    pub fn set(&self, key: &str, value: &str) -> Result<()> {
        let path = self.path.as_deref().ok_or_else(|| {
            Code::UnsupportedCapability
                .error("The project is not on this machine.")
                .next("Edit the file there.")
        })?;
        let edit = |own: &str| {
            // A project's first file starts from the user's, which it then stands in for.
            let blank = format!("{{\n  \"version\": {VERSION}\n}}\n");
            let text = [own, self.text.trim_start_matches('\u{feff}')]
                .into_iter()
                .find(|text| !text.trim().is_empty())
                .unwrap_or(&blank);
            let document =
                CstRootNode::parse(text, &files::JSONC).map_err(|error| error.to_string())?;
            let root = document.object_value_or_set();
            match root.get(key) {
                Some(property) => property.set_value(value.into()),
                None => drop(root.append(key, value.into())),
            }
            Ok(Some(document.to_string()))
        };
        files::Change::edit(path, edit)?.map_or(Ok(()), |change| change.apply())
    }
}

/// Other keys are let be, since opencode-delegate's files have more.
fn misspelling(file: &Value) -> Option<String> {
    let plain =
        |key: &str| key.to_lowercase().replace(['_', '-'], "").trim_end_matches('s').to_owned();
    let keys = |file: &Value| -> Vec<String> {
        let sections = [file, &file["execution"]].into_iter().filter_map(Value::as_object);
        sections.flat_map(|section| section.keys().cloned()).collect()
    };
    let known = keys(&serde_json::json!(ModelsFile::default()));
    keys(file).iter().find_map(|key| {
        let meant = known.iter().find(|known| *known != key && plain(known) == plain(key))?;
        Some(format!("its key `{key}` must be spelled `{meant}`"))
    })
}

fn invalid(path: &Path, why: impl std::fmt::Display) -> Error {
    Code::InvalidSetting
        .error(format!("{}: {why}.", path.display()))
        .next("Correct that file; it was left as it is.")
}

#[test]
fn a_misspelled_key_is_named_and_a_foreign_one_is_not() {
    use serde_json::json;
    for (file, meant) in [
        (json!({ "default_model": "a" }), "`defaultModel`"),
        (json!({ "fallback": [] }), "`fallbacks`"),
        (json!({ "execution": { "timeoutMS": 1 } }), "`timeoutMs`"),
    ] {
        assert!(misspelling(&file).unwrap().ends_with(meant));
    }
    assert_eq!(
        misspelling(&json!({ "$schema": "a", "lanes": {}, "aliases": { "Fallback": "a" } })),
        None
    );
}
