//! The YAML format. The doc comments here are what editors show, through the generated schema.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::expr::Expr;

pub type Map<T> = IndexMap<String, T>;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    /// Written for a model that must choose among all tools.
    pub description: String,
    pub effect: Effect,
    /// Calling it again with the same arguments changes nothing more.
    #[serde(default)]
    pub idempotent: bool,
    /// It can reach beyond OpenCode and the project, as a model's turn or a download does.
    #[serde(default)]
    pub open_world: bool,
    /// Groups from `params.yaml`. A trailing `?` makes a group of one parameter optional.
    #[serde(default)]
    pub with: Vec<String>,
    #[serde(default)]
    pub params: Map<Param>,
    /// The route that does the work.
    pub route: Option<String>,
    /// The route's arguments. Those left out take the tool's parameter of the same name.
    #[serde(default)]
    pub args: Map<Expr>,
    /// The structured result, from the route's. The default is `{ data: . }`.
    pub result: Option<Expr>,
    /// A result that is text alone, for prose, files and diffs.
    pub text: Option<Expr>,
    /// A function marked `#[handler]`, named as the tool, does the work.
    #[serde(default)]
    pub handler: bool,
    /// The handler's routes that differ by dialect. The reference shows their fallbacks and refusals.
    #[serde(default)]
    pub relies_on: Vec<String>,
    /// Another name for that tool, with its parameters and its work.
    pub alias_of: Option<String>,
    /// The cargo feature without which the tool does not exist.
    pub feature: Option<String>,
}

/// Gives the annotations, and decides what `--read-only` hides.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Read,
    Write,
    Destructive,
    Inherited,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Param {
    #[serde(rename = "type")]
    pub kind: Kind,
    pub description: Option<String>,
    #[serde(default)]
    pub required: bool,
    pub default: Option<Value>,
    #[serde(default, rename = "enum")]
    pub choices: Vec<String>,
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub items: Option<Box<Param>>,
    /// The keys of an object. Without any, every key is accepted.
    #[serde(default)]
    pub properties: Map<Param>,
    /// For an object: a bare word stands for an object with that word under this key.
    pub shorthand: Option<String>,
    /// Other names that callers may use.
    #[serde(default)]
    pub aliases: Vec<String>,
    /// Accepted and documented, but left out of `tools/list` to keep that short.
    #[serde(default)]
    pub unlisted: bool,
    /// It holds a session's id, which then chooses the host and the directory.
    #[serde(default)]
    pub session: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Route {
    /// Each parameter's type, with a trailing `?` when it is optional.
    #[serde(default)]
    pub params: Map<String>,
    pub cache: Option<Cache>,
    /// A write after which nothing cached from this host holds.
    #[serde(default)]
    pub clears_cache: bool,
    /// It leaves state in the host's memory, so the directory must not be released when idle.
    #[serde(default)]
    pub pins_directory: bool,
    /// Its arguments or its answer can hold secrets, which are then kept out of error messages.
    #[serde(default)]
    pub holds_secrets: bool,
    pub v1: Option<Form>,
    pub v2: Option<Form>,
    /// One form for both dialects.
    pub both: Option<Form>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cache {
    pub seconds: u64,
    /// Types of host events that clear it for their directory.
    #[serde(default)]
    pub cleared_by: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Form {
    /// Routes called first, in order. Each one's result becomes a variable.
    #[serde(default)]
    pub uses: Map<Use>,
    /// `METHOD /path/{param}`. `{param*}` may span several segments.
    pub call: Option<String>,
    #[serde(default)]
    pub query: Map<Expr>,
    pub body: Option<Expr>,
    /// The answer is a file, read as `{ text, bytes }`; `text` is absent unless it is UTF-8.
    #[serde(default)]
    pub raw: bool,
    /// What to do where the dialect has no route.
    pub no_route: Option<NoRoute>,
    /// The fields passed on. Without it the result is `true`.
    pub result: Option<Expr>,
    /// Answers that the host calls a success and we do not.
    #[serde(default)]
    pub fails: Vec<Failure>,
    /// What it means when the host answers 400 or 500, where the host does not say.
    pub if_refused: Option<Explanation>,
    /// Parameters that this dialect cannot honour, with the reason. Giving one is an error.
    #[serde(default)]
    pub refuses: Map<String>,
    /// Parameters without which this dialect gives the same outcome, with the reason.
    #[serde(default)]
    pub unneeded: Map<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Failure {
    pub when: Expr,
    pub code: ErrorCode,
    pub message: Expr,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Explanation {
    pub code: Option<ErrorCode>,
    /// The caller's next step.
    pub next: String,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    InvalidArgument,
    NotFound,
    ModelUnavailable,
    ProviderAuth,
    ProviderError,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Use {
    pub route: String,
    /// Those left out take the variable of the same name.
    #[serde(default)]
    pub args: Map<Expr>,
    /// Skips the call, leaving the variable null, unless this holds.
    pub when: Option<Expr>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoRoute {
    /// Another route that does the job. With `local` too, it serves projects on other machines.
    pub route: Option<String>,
    #[serde(default)]
    pub args: Map<Expr>,
    /// A function in `server/opencode/src/local`, for a project on this machine.
    pub local: Option<String>,
    /// Why it cannot be done.
    pub unavailable: Option<String>,
    /// The tool to use in its place.
    pub instead: Option<String>,
}

/// One of OpenCode's records, brought to the same fields from each dialect.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    /// It builds part of a request, so the dialects' fields may differ.
    #[serde(default)]
    pub request: bool,
    pub v1: Expr,
    pub v2: Expr,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prompt {
    pub description: String,
    #[serde(default)]
    pub arguments: Map<PromptArgument>,
    /// Paragraphs with `{argument}` holes. One whose argument was not given is left out.
    pub text: Vec<String>,
    /// The tools without which `text` is of no use.
    #[serde(default)]
    pub needs: Vec<String>,
    /// Given in place of `text` when the server's settings turn off a tool in `needs`.
    #[serde(default)]
    pub otherwise: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PromptArgument {
    pub description: String,
    #[serde(default)]
    pub required: bool,
}

/// Keyed by its URI, or by a URI template with whole segments as `{variables}`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resource {
    pub name: String,
    pub description: String,
    /// The reading tool whose result it is.
    pub tool: String,
    /// The tool's parameter for a variable, where their names differ.
    #[serde(default)]
    pub rename: Map<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub description: String,
    /// Tools and toolsets to list; `*` is all of them.
    pub tools: Vec<String>,
    /// Argument defaults per tool, in place of the tool's own.
    #[serde(default)]
    pub defaults: Map<Map<Value>>,
    /// Setting defaults, in place of those in `settings.yaml`.
    #[serde(default)]
    pub settings: Map<String>,
}

/// A sentence of the server's instructions.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Instruction {
    /// It is sent only when all these tools are listed.
    pub needs: Vec<String>,
    pub text: String,
}

/// A text that `ocmcp install --rules` gives a client's agent.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Guidance {
    pub kind: GuidanceKind,
    /// For a command or a skill: when to use it.
    pub description: Option<String>,
    /// The tools that the text names. It is written only when all of them can be called.
    #[serde(default)]
    pub needs: Vec<String>,
    /// Paragraphs of Markdown. A word in snake case must be one of those tools, or a parameter or a
    /// choice of one. In a command, `{request}` is what the user typed.
    pub text: Vec<String>,
}

/// A command is an MCP prompt too. The rules are joined into one section.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GuidanceKind {
    Command,
    Skill,
    Rule,
}

/// Keyed by its name in the config file, from which the flag's name follows.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    #[serde(rename = "type")]
    pub kind: SettingKind,
    pub description: String,
    /// Environment variables; the first that is set wins.
    pub env: Vec<String>,
    pub default: Option<String>,
    /// An empty value is a value of its own, not the same as leaving it unset.
    #[serde(default)]
    pub keep_empty: bool,
}

/// A `secret` has no flag, since other users can see a command line, and is never shown.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SettingKind {
    Text,
    Secret,
    Path,
    Paths,
    List,
    Switch,
    Count,
    Number,
    Port,
}
