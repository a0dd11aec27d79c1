//! Where each client keeps its servers, commands, skills and rules.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use super::json::Shape;
use crate::{error::Result, settings::user_folders};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Client {
    #[value(alias = "claude")]
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Codex,
    Antigravity,
    #[value(aliases = ["vs-code", "code"])]
    Vscode,
    Windsurf,
    Opencode,
}

pub enum Scope {
    User,
    Project(PathBuf),
}

#[derive(Clone, Copy)]
pub enum Format {
    Json(Shape),
    Toml,
}

pub enum Commands {
    /// A folder of `NAME.md`, in which `$ARGUMENTS` is what the user typed.
    Templates(PathBuf),
    /// A folder, and the ending of its files. What the user typed follows the text.
    Plain(PathBuf, &'static str),
    /// The client runs a skill by name instead.
    Skills,
}

pub struct Layout {
    pub format: Format,
    /// The files that the client may read; see [`in_use`].
    pub configs: Vec<PathBuf>,
    pub commands: Commands,
    pub skills: Option<PathBuf>,
    /// As `configs`. Empty where rules are not kept in files.
    pub rules: Vec<PathBuf>,
    /// How to name the project, for a client that starts servers somewhere else.
    pub project_folder: Option<String>,
    pub note: Option<&'static str>,
}

/// The first file that exists, or else the one to create.
pub fn in_use(files: &[PathBuf]) -> &PathBuf {
    files.iter().find(|file| file.exists()).unwrap_or(&files[0])
}

impl Client {
    pub fn layout(self, scope: &Scope) -> Result<Option<Layout>> {
        match scope {
            Scope::User => self.for_user().map(Some),
            Scope::Project(root) => Ok(self.for_project(root)),
        }
    }

    fn format(self) -> Format {
        match self {
            Self::Codex => Format::Toml,
            Self::Vscode => Format::Json(Shape::Vscode),
            Self::Opencode => Format::Json(Shape::Opencode),
            _ => Format::Json(Shape::Common),
        }
    }

    fn keeping(self, root: &Path, configs: &[&str], skills: &str, rules: &[&str]) -> Layout {
        Layout {
            format: self.format(),
            configs: configs.iter().map(|file| below(root, file)).collect(),
            commands: Commands::Skills,
            skills: Some(below(root, skills)),
            rules: rules.iter().map(|file| below(root, file)).collect(),
            project_folder: None,
            note: None,
        }
    }

    fn for_user(self) -> Result<Layout> {
        let user = user_folders()?;
        let home = user.home_dir();
        let applications = if cfg!(target_os = "macos") {
            home.join("Library/Application Support")
        } else {
            user.config_dir()
        };
        Ok(match self {
            Self::ClaudeCode => {
                let chosen = folder_in("CLAUDE_CONFIG_DIR");
                let root = chosen.clone().unwrap_or_else(|| home.join(".claude"));
                Layout {
                    configs: vec![chosen.as_deref().unwrap_or(home).join(".claude.json")],
                    commands: Commands::Templates(root.join("commands")),
                    ..self.keeping(&root, &[], "skills", &["CLAUDE.md"])
                }
            }
            Self::ClaudeDesktop => Layout {
                skills: None,
                ..self.keeping(&applications, &["Claude/claude_desktop_config.json"], "", &[])
            },
            Self::Cursor => Layout {
                commands: Commands::Plain(below(home, ".cursor/commands"), ".md"),
                ..self.keeping(home, &[".cursor/mcp.json"], ".cursor/skills", &[])
            },
            Self::Codex => {
                let root = folder_in("CODEX_HOME").unwrap_or_else(|| home.join(".codex"));
                Layout {
                    skills: Some(below(home, ".agents/skills")),
                    ..self.keeping(&root, &["config.toml"], "", &["AGENTS.md"])
                }
            }
            Self::Antigravity => {
                let root = home.join(".gemini");
                let configs = ["config/mcp_config.json", "antigravity/mcp_config.json"];
                Layout {
                    commands: Commands::Plain(below(&root, "antigravity/global_workflows"), ".md"),
                    ..self.keeping(&root, &configs, "config/skills", &["GEMINI.md"])
                }
            }
            Self::Vscode => {
                let root = below(&applications, "Code/User");
                Layout {
                    commands: Commands::Plain(root.join("prompts"), ".prompt.md"),
                    skills: Some(below(home, ".copilot/skills")),
                    ..self.keeping(&root, &["mcp.json"], "", &["prompts/ocmcp.instructions.md"])
                }
            }
            Self::Windsurf => {
                let root = below(home, ".codeium/windsurf");
                let rules = ["memories/global_rules.md"];
                Layout {
                    commands: Commands::Plain(root.join("global_workflows"), ".md"),
                    ..self.keeping(&root, &["mcp_config.json"], "skills", &rules)
                }
            }
            Self::Opencode => {
                // OpenCode keeps to XDG on Windows too.
                let root = folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
                let root = root.join("opencode");
                let configs = ["opencode.json", "opencode.jsonc"];
                Layout {
                    commands: Commands::Templates(root.join("commands")),
                    ..self.keeping(&root, &configs, "skills", &["AGENTS.md"])
                }
            }
        })
    }

    fn for_project(self, root: &Path) -> Option<Layout> {
        let workspace_folder = Some("${workspaceFolder}".into());
        Some(match self {
            Self::ClaudeDesktop | Self::Windsurf => return None,
            Self::ClaudeCode => Layout {
                commands: Commands::Templates(below(root, ".claude/commands")),
                ..self.keeping(root, &[".mcp.json"], ".claude/skills", &["CLAUDE.md"])
            },
            Self::Cursor => {
                let rules = [".cursor/rules/ocmcp.mdc", ".cursorrules"];
                Layout {
                    commands: Commands::Plain(below(root, ".cursor/commands"), ".md"),
                    project_folder: workspace_folder,
                    ..self.keeping(root, &[".cursor/mcp.json"], ".cursor/skills", &rules)
                }
            }
            Self::Codex => Layout {
                note: Some("Codex reads a project's settings only once you trust the project."),
                ..self.keeping(root, &[".codex/config.toml"], ".agents/skills", &["AGENTS.md"])
            },
            Self::Antigravity => Layout {
                commands: Commands::Plain(below(root, ".agents/workflows"), ".md"),
                project_folder: Some(root.to_string_lossy().into()),
                ..self.keeping(root, &[".agents/mcp_config.json"], ".agents/skills", &["GEMINI.md"])
            },
            Self::Vscode => {
                let rules = [".github/copilot-instructions.md"];
                Layout {
                    commands: Commands::Plain(below(root, ".github/prompts"), ".prompt.md"),
                    project_folder: workspace_folder,
                    ..self.keeping(root, &[".vscode/mcp.json"], ".github/skills", &rules)
                }
            }
            Self::Opencode => {
                let configs = ["opencode.json", "opencode.jsonc"];
                // OpenCode reads `CLAUDE.md` only while there is no `AGENTS.md`.
                Layout {
                    commands: Commands::Templates(below(root, ".opencode/commands")),
                    ..self.keeping(root, &configs, ".opencode/skills", &["AGENTS.md", "CLAUDE.md"])
                }
            }
        })
    }
}

/// Joins with the system's own separator, since these paths are shown.
fn below(root: &Path, path: &str) -> PathBuf {
    path.split('/').fold(root.into(), |folder, name| folder.join(name))
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}
