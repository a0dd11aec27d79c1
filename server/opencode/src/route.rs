//! A route as its spec describes it.

use std::path::Path;

use serde_json::Value;

use super::{Dialect, shaping::holds};
use crate::error::{Code, Result};

/// A compiled expression, from the variables and the current value.
pub type Compute = fn(&Value, &Value) -> Value;

/// A route's typed arguments.
pub trait RouteCall: serde::Serialize {
    fn route(&self) -> &'static Route;
}

pub struct Route {
    pub name: &'static str,
    pub cache: Option<Caching>,
    pub clears_cache: bool,
    pub pins_directory: bool,
    pub holds_secrets: bool,
    pub v1: Form,
    pub v2: Form,
}

pub struct Caching {
    pub seconds: u64,
    pub cleared_by: &'static [&'static str],
}

pub struct Form {
    /// A parameter, and why it cannot be honoured.
    pub refuses: &'static [(&'static str, &'static str)],
    pub uses: &'static [Use],
    pub action: Action,
    pub fails: &'static [Failure],
    pub if_refused: Option<Explanation>,
    pub result: Compute,
}

pub struct Failure {
    pub when: Compute,
    pub code: Code,
    pub message: Compute,
}

pub struct Explanation {
    pub code: Option<Code>,
    pub next: &'static str,
}

pub struct Use {
    pub variable: &'static str,
    pub when: Option<Compute>,
    pub call: InnerCall,
}

pub struct InnerCall {
    pub route: &'static Route,
    pub args: Compute,
}

pub enum Action {
    Http(Http),
    Route(InnerCall),
    Local {
        run: fn(&Path, &Value) -> Result<Value>,
        remote: Option<InnerCall>,
        instead: Option<&'static str>,
    },
    Unavailable {
        reason: &'static str,
        instead: Option<&'static str>,
    },
    Nothing,
}

pub struct Http {
    pub method: &'static str,
    pub path: &'static [Segment],
    pub query: Compute,
    pub body: Option<Compute>,
    pub raw: bool,
}

pub enum Segment {
    Fixed(&'static str),
    Variable(&'static str),
    Rest(&'static str),
}

impl Route {
    pub(super) fn form(&self, dialect: Dialect) -> &Form {
        match dialect {
            Dialect::V1 => &self.v1,
            Dialect::V2 => &self.v2,
        }
    }

    /// Fails if the dialect cannot honour one of these arguments.
    pub fn accepts(&self, dialect: Dialect, args: &Value) -> Result<()> {
        match self.form(dialect).refuses.iter().find(|(param, _)| holds(&args[param])) {
            Some((param, reason)) => Err(Code::UnsupportedCapability
                .error(reason)
                .next(format!("Call again without `{param}`."))),
            None => Ok(()),
        }
    }
}
