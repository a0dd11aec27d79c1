//! The expressions that build requests from arguments and results from answers.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::mistakes::unknown;

/// Functions of the server's `shaping` module, with their number of arguments; `None` is any.
pub const FUNCTIONS: &[(&str, Option<usize>)] = &[
    ("absolute", Some(2)),
    ("all", None),
    ("any", None),
    ("concat", None),
    ("contains", Some(2)),
    ("count", Some(1)),
    ("eq", Some(2)),
    ("error_details", Some(1)),
    ("files_of_call", Some(2)),
    ("first", None),
    ("is_our_refusal", Some(1)),
    ("item", Some(2)),
    ("join", Some(2)),
    ("mask", Some(1)),
    ("merge", None),
    ("message_id", Some(0)),
    ("not", Some(1)),
    ("redact", Some(1)),
    ("relative", Some(2)),
    ("reverse", Some(1)),
    ("role_v1", Some(1)),
    ("sum", None),
    ("take", Some(2)),
    ("trim", Some(1)),
];

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "Value")]
pub enum Expr {
    Literal(Value),
    /// `$variable.key`, or `.key` of the current value.
    Path {
        variable: Option<String>,
        keys: Vec<String>,
    },
    Object(Vec<(String, Expr)>),
    List(Vec<Expr>),
    Function {
        name: String,
        args: Vec<Expr>,
    },
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Each {
        of: Box<Expr>,
        name: Option<String>,
        filter: Option<Box<Expr>>,
        to: Box<Expr>,
    },
    Shape {
        name: String,
        of: Box<Expr>,
    },
    /// Kept in the tree, so that every mistake in it gets reported.
    Invalid(String),
}

impl Expr {
    pub fn variable(name: &str) -> Self {
        Self::Path { variable: Some(name.into()), keys: Vec::new() }
    }

    pub fn current() -> Self {
        Self::Path { variable: None, keys: Vec::new() }
    }

    pub fn children(&self) -> Vec<&Expr> {
        match self {
            Self::Literal(_) | Self::Path { .. } | Self::Invalid(_) => Vec::new(),
            Self::Object(fields) => fields.iter().map(|(_, field)| field).collect(),
            Self::List(args) | Self::Function { args, .. } => args.iter().collect(),
            Self::If { condition, then, otherwise } => vec![condition, then, otherwise],
            Self::Each { of, filter, to, .. } => {
                [Some(of), filter.as_ref(), Some(to)].into_iter().flatten().map(|e| &**e).collect()
            }
            Self::Shape { of, .. } => vec![of],
        }
    }
}

impl From<Value> for Expr {
    fn from(value: Value) -> Self {
        match value {
            Value::String(text) if text.starts_with(['$', '.']) => path(&text),
            Value::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Value::Object(map) if map.keys().any(|key| key.starts_with('$')) => {
                operator(map).unwrap_or_else(Self::Invalid)
            }
            Value::Object(map) => {
                Self::Object(map.into_iter().map(|(k, v)| (k, v.into())).collect())
            }
            literal => Self::Literal(literal),
        }
    }
}

fn path(text: &str) -> Expr {
    if text == "." {
        return Expr::current();
    }
    let mut parts = text[1..].split('.').map(String::from);
    let variable = text.starts_with('$').then(|| parts.next()).flatten();
    let keys: Vec<String> = parts.collect();
    if variable.iter().chain(&keys).any(|part| part.is_empty() || part.contains(' ')) {
        return Expr::Invalid(format!("`{text}` is not a path; for text write `$literal`"));
    }
    Expr::Path { variable, keys }
}

fn operator(mut map: Map<String, Value>) -> Result<Expr, String> {
    let mut take = |key: &str| map.shift_remove(key);
    let boxed = |value: Option<Value>, absent: Expr| Box::new(value.map_or(absent, Expr::from));
    let word = |value: Value| match value {
        Value::String(word) if word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => {
            Ok(word)
        }
        other => Err(format!("expected a name, found {other}")),
    };
    let null = || Expr::Literal(Value::Null);
    let (expr, keys): (_, &[&str]) = if let Some(of) = take("$each") {
        let each = Expr::Each {
            of: Box::new(of.into()),
            name: take("$as").map(word).transpose()?,
            filter: take("$where").map(|filter| Box::new(filter.into())),
            to: boxed(take("$to"), Expr::current()),
        };
        (each, &["$as", "$where", "$to"])
    } else if let Some(condition) = take("$if") {
        let (then, otherwise) = (boxed(take("$then"), null()), boxed(take("$else"), null()));
        (Expr::If { condition: Box::new(condition.into()), then, otherwise }, &["$then", "$else"])
    } else if let Some(name) = take("$shape") {
        (Expr::Shape { name: word(name)?, of: boxed(take("$of"), Expr::current()) }, &["$of"])
    } else if let Some(literal) = take("$literal") {
        (Expr::Literal(literal), &[])
    } else {
        (function(&mut map)?, &[])
    };
    match map.keys().next() {
        Some(extra) => Err(unknown("key", extra, keys)),
        None => Ok(expr),
    }
}

fn function(map: &mut Map<String, Value>) -> Result<Expr, String> {
    let found = FUNCTIONS
        .iter()
        .find_map(|(name, arity)| Some((name, arity, map.shift_remove(&format!("${name}"))?)));
    let Some((name, arity, args)) = found else {
        let names =
            FUNCTIONS.iter().map(|(name, _)| *name).chain(["each", "if", "shape", "literal"]);
        let given = map.keys().find(|key| key.starts_with('$')).map_or("", String::as_str);
        return Err(unknown("operator", given, names.map(|name| format!("${name}"))));
    };
    let args = match (arity, args) {
        (Some(1), only) => vec![only],
        (_, Value::Array(args)) if arity.is_none_or(|arity| arity == args.len()) => args,
        (Some(arity), _) => return Err(format!("`${name}` takes a list of {arity} arguments")),
        (None, _) => return Err(format!("`${name}` takes a list of arguments")),
    };
    Ok(Expr::Function { name: (*name).into(), args: args.into_iter().map(Expr::from).collect() })
}

impl JsonSchema for Expr {
    fn schema_name() -> Cow<'static, str> {
        "Expression".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "`$variable.key`, `.key` of the answer, an object, a list, a literal, or an operator such as `$each`."
        })
    }
}
