//! A route as its spec describes it, and how one is run.

use std::{path::Path, sync::Arc};

use futures::{FutureExt, future::BoxFuture};
use serde_json::Value;

use super::{
    Dialect, Site, secrets,
    shaping::{holds, text},
};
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
            if self.holds_secrets {
                secrets::remember(&vars);
            }
            let form = self.form(site.dialect());
            vars["directory"] = site.directory().into();
            let answer = form.answer(site, &mut vars).await.map_err(|mut error| {
                if self.holds_secrets {
                    error.message = secrets::without_echo(&error.message);
                }
                form.explained(error)
            })?;
            if self.holds_secrets {
                secrets::remember(&answer);
            }
            match form.fails.iter().find(|failure| holds(&(failure.when)(&vars, &answer))) {
                Some(Failure { code, message, .. }) => {
                    Err(code.error(secrets::redacted(&text(&message(&vars, &answer)))))
                }
                None => Ok((form.result)(&vars, &answer).into()),
            }
        }
        .boxed()
    }
}

impl Form {
    async fn answer(&self, site: &Site, vars: &mut Value) -> Result<Arc<Value>> {
        for used in self.uses {
            if used.when.is_none_or(|when| holds(&when(vars, &Value::Null))) {
                let result = used.call.run(site, vars).await?;
                vars[used.variable] = Arc::unwrap_or_clone(result);
            }
        }
        match &self.action {
            Action::Http(request) => {
                let answer = site.connection.send(request, site.directory(), vars).await?;
                vars["headers"] = answer.headers;
                Ok(answer.body.into())
            }
            Action::Route(other) => other.run(site, vars).await,
            Action::Local { run, remote, instead } => match (site.local_folder(), remote) {
                (Some(folder), _) => {
                    let (run, folder, vars) = (*run, folder.to_owned(), vars.clone());
                    crate::blocking(move || run(&folder, &vars)).await.map(Arc::new)
                }
                (None, Some(other)) => other.run(site, vars).await,
                (None, None) => Err(unsupported(
                    "This OpenCode has no route for that, and the project is not on this machine.",
                    *instead,
                )),
            },
            Action::Unavailable { reason, instead } => Err(unsupported(reason, *instead)),
            Action::Nothing => Ok(Arc::default()),
        }
    }

    fn explained(&self, error: Error) -> Error {
        match &self.if_refused {
            Some(Explanation { code, next })
                if matches!(error.code, Code::InvalidArgument | Code::HostError) =>
            {
                Error { code: code.unwrap_or(error.code), ..error }.next(*next)
            }
            _ => error,
        }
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
