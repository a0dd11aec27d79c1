//! A route as its spec describes it, and how one is run.

use std::{path::Path, sync::Arc};

use futures::{FutureExt, future::BoxFuture};
use serde_json::Value;

use super::{Dialect, Site, shaping::holds};
use crate::error::{Code, Error, Result};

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
    pub result: Compute,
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
    Local { run: fn(&Path, &Value) -> Result<Value>, instead: Option<&'static str> },
    Unavailable { reason: &'static str, instead: Option<&'static str> },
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
    fn form(&self, dialect: Dialect) -> &Form {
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

    pub(super) fn run<'a>(
        &'static self,
        site: &'a Site,
        mut vars: Value,
    ) -> BoxFuture<'a, Result<Arc<Value>>> {
        async move {
            self.accepts(site.dialect(), &vars)?;
            let form = self.form(site.dialect());
            vars["directory"] = site.directory().into();
            for used in form.uses {
                if used.when.is_none_or(|when| holds(&when(&vars, &Value::Null))) {
                    vars[used.variable] = Arc::unwrap_or_clone(used.call.run(site, &vars).await?);
                }
            }
            let answer = match &form.action {
                Action::Http(request) => {
                    let answer = site.connection.send(request, site.directory(), &vars).await?;
                    vars["headers"] = answer.headers;
                    answer.body.into()
                }
                Action::Route(other) => other.run(site, &vars).await?,
                Action::Local { run, instead } => {
                    let remote = "This OpenCode has no route for that, and the project is not on this machine.";
                    let folder = site.local_folder().ok_or_else(|| unsupported(remote, *instead))?.to_owned();
                    let (run, vars) = (*run, vars.clone());
                    crate::blocking(move || run(&folder, &vars)).await?.into()
                }
                Action::Unavailable { reason, instead } => return Err(unsupported(reason, *instead)),
                Action::Nothing => Arc::default(),
            };
            Ok((form.result)(&vars, &answer).into())
        }
        .boxed()
    }
}

impl InnerCall {
    async fn run(&self, site: &Site, vars: &Value) -> Result<Arc<Value>> {
        site.run(self.route, (self.args)(vars, &Value::Null)).await
    }
}

fn unsupported(reason: &str, instead: Option<&str>) -> Error {
    let error = Code::UnsupportedCapability.error(reason);
    match instead {
        Some(tool) => error.next(format!("Use {tool} instead.")),
        None => error,
    }
}
