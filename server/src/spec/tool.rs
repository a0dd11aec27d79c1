//! A tool as its spec describes it. `spec/generated/tools.schema.json` explains the fields.

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub toolset: &'static str,
    pub effect: Effect,
    pub alias_of: Option<&'static str>,
    /// The input schema as `tools/list` gives it, in JSON.
    pub schema: &'static str,
    pub annotations: &'static str,
    pub params: &'static [Param],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Read,
    Write,
    Destructive,
    Inherited,
}

pub struct Param {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
    /// In JSON.
    pub default: Option<&'static str>,
    pub choices: &'static [&'static str],
    pub minimum: Option<f64>,
    pub maximum: Option<f64>,
    pub items: Option<&'static Param>,
    pub properties: &'static [Param],
    pub shorthand: Option<&'static str>,
    pub aliases: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
}
