//! Decides whether a tool call may run, and with which arguments.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{
    environment::SHELL_TIMEOUT_MS,
    limits::{Access, ONLY_READS, Supervisor, WorkerLimits},
    patch,
};
use crate::{
    Dialect,
    path_rules::normalized,
    rules::{WEB_TOOLS, tool_prefix},
    tool_calls::SUBAGENT_TOOLS,
};

pub(super) const SHELL_TOOLS: [&str; 2] = ["bash", "shell"];
/// `invalid` is how 1.x tells the model about a call that it could not read.
pub(super) const HARMLESS_TOOLS: [&str; 5] =
    ["skill", "todoread", "todowrite", "invalid", "StructuredOutput"];
const PATH_KEYS: [&str; 2] = ["filePath", "path"];

/// Reads paths as the host does in one directory.
pub(super) struct Paths {
    pub dialect: Dialect,
    pub directory: PathBuf,
    pub home: PathBuf,
}

impl Paths {
    pub fn absolute(&self, given: &str) -> PathBuf {
        let in_home =
            Path::new(given).strip_prefix("~").ok().filter(|_| self.dialect == Dialect::V2);
        normalized(&in_home.map_or_else(|| self.directory.join(given), |rest| self.home.join(rest)))
    }
}

pub(super) struct Review<'a> {
    pub paths: &'a Paths,
    pub limits: &'a WorkerLimits,
    pub supervisor: &'a dyn Supervisor,
}

impl Review<'_> {
    /// The arguments to replace, or why the call may not run.
    pub fn changes(&self, tool: &str, args: &Value) -> Result<Value, String> {
        let limits = self.limits;
        let is_handed_over =
            limits.handed_over.iter().any(|server| tool.starts_with(&tool_prefix(server)));
        match tool {
            "read" | "lsp" => self.file(args, Access::Read),
            "grep" | "glob" | "list" => self.folder(args, "path"),
            "write" | "edit" | "multiedit" if limits.edits.is_some() => {
                self.file(args, Access::Edit)
            }
            "patch" | "apply_patch" if limits.edits.is_some() => self.patch(args),
            "write" | "edit" | "multiedit" | "patch" | "apply_patch" => Err(ONLY_READS.into()),
            "question" if !limits.unattended => Ok(json!({})),
            _ if SHELL_TOOLS.contains(&tool) && limits.shell => self.shell(args),
            _ if SUBAGENT_TOOLS.contains(&tool) => self.subagent(args),
            _ if WEB_TOOLS.contains(&tool) && limits.network => Ok(json!({})),
            _ if HARMLESS_TOOLS.contains(&tool) || is_handed_over => Ok(json!({})),
            _ => Err(format!("this task may not use the tool `{tool}`.")),
        }
    }

    fn locate(&self, given: &str, access: Access) -> Result<String, String> {
        let path = self.paths.absolute(given);
        let path = match self.limits.shell {
            true => self.supervisor.locate_beside_shell(&path, access)?,
            false => self.supervisor.locate(&path, access)?,
        };
        path.into_os_string().into_string().map_err(|path| format!("{path:?} is not valid UTF-8."))
    }

    fn file(&self, args: &Value, access: Access) -> Result<Value, String> {
        let mut changes = json!({});
        for key in PATH_KEYS.into_iter().filter(|key| !args[key].is_null()) {
            changes[key] = json!(self.locate(text(args, key)?, access)?);
        }
        if changes == json!({}) {
            return Err("the call names no file.".into());
        }
        // Each of `multiedit`'s edits may name a file too.
        if let Some(edits) = args["edits"].as_array() {
            changes["edits"] = json!(edits);
            for (index, edit) in
                edits.iter().enumerate().filter(|(_, edit)| !edit["filePath"].is_null())
            {
                changes["edits"][index]["filePath"] =
                    json!(self.locate(text(edit, "filePath")?, access)?);
            }
        }
        Ok(changes)
    }

    fn folder(&self, args: &Value, key: &str) -> Result<Value, String> {
        // Some models spell out that they give none.
        if args[key].is_null() || ["undefined", "null"].contains(&text(args, key)?) {
            return Ok(json!({}));
        }
        Ok(json!({ key: self.locate(text(args, key)?, Access::Read)? }))
    }

    fn patch(&self, args: &Value) -> Result<Value, String> {
        let patch = patch::with_paths(
            text(args, "patchText")?,
            self.paths.dialect,
            |given, is_removed| {
                let located = self.locate(given, Access::Edit)?;
                // What is located is the link's target, and removing that is not what the patch means.
                if is_removed && self.is_link(given) {
                    return Err(format!(
                        "{given} is a link, which a patch may not remove or move."
                    ));
                }
                Ok(located)
            },
        )?;
        Ok(json!({ "patchText": patch }))
    }

    fn is_link(&self, given: &str) -> bool {
        let path = self.paths.absolute(given);
        let folder =
            path.parent().and_then(|folder| self.supervisor.locate(folder, Access::Read).ok());
        folder
            .zip(path.file_name())
            .map_or(path.clone(), |(folder, name)| folder.join(name))
            .is_symlink()
    }

    fn shell(&self, args: &Value) -> Result<Value, String> {
        // 2.x reports such a command's output in a message, which no hook can mask.
        if args["background"] == true {
            return Err(
                "leave `background` out, and end the command with `> FILE 2>&1 &` instead.".into(),
            );
        }
        self.supervisor.ticket()?;
        let mut changes = self.folder(args, "workdir")?;
        changes["command"] = json!(self.supervisor.command(text(args, "command")?));
        if args["timeout"].is_null() {
            changes["timeout"] = json!(SHELL_TIMEOUT_MS);
        }
        Ok(changes)
    }

    fn subagent(&self, args: &Value) -> Result<Value, String> {
        Ok(match self.paths.dialect {
            Dialect::V1 => json!({ "prompt": without_mentions(text(args, "prompt")?) }),
            Dialect::V2 => json!({}),
        })
    }
}

fn text<'a>(args: &'a Value, key: &str) -> Result<&'a str, String> {
    args[key].as_str().ok_or_else(|| format!("`{key}` must be text."))
}

/// 1.x attaches any file that a subagent's prompt names as `@path`, past all rules and hooks,
/// unless a letter or a backtick comes before the `@`.
fn without_mentions(prompt: &str) -> String {
    let mut pieces = prompt.split('@');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |done, piece| {
        if done.ends_with(|c: char| c.is_ascii_alphanumeric() || "_`".contains(c)) {
            return format!("{done}@{piece}");
        }
        let (name, rest) = piece.split_at(piece.find(char::is_whitespace).unwrap_or(piece.len()));
        format!("{done}`@{name}`{rest}")
    })
}
