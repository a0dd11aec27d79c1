//! Runs a route in one directory: from the cache, or by its form for the host's dialect.

use std::{path::Path, sync::Arc, time::Duration};

use futures::{FutureExt, future::BoxFuture};
use serde_json::Value;

use super::{
    connection::Connection,
    route::{Action, Explanation, Failure, Form, InnerCall, Route},
    secrets,
    shaping::{holds, text},
};
use crate::error::{Code, Error, Result};

#[derive(Clone, Copy)]
pub(super) struct RouteRunner<'a> {
    pub connection: &'a Arc<Connection>,
    pub directory: &'a str,
    /// The host's files are not on this machine.
    pub is_remote: bool,
}

impl<'a> RouteRunner<'a> {
    pub fn local_folder(self) -> Option<&'a Path> {
        Some(Path::new(self.directory))
            .filter(|folder| !self.is_remote && folder.is_absolute() && folder.is_dir())
    }

    pub async fn run(self, route: &'static Route, args: Value) -> Result<Arc<Value>> {
        let connection = self.connection;
        // Without the event stream, nothing would tell us that a cached value is stale.
        if let Some(caching) = &route.cache
            && connection.listen().await.is_ok()
        {
            let key = connection.cache_key(route.name, caching, self.directory, &args);
            let lifetime = Duration::from_secs(caching.seconds);
            return connection.cache.get_or_load(key, lifetime, self.uncached(route, args)).await;
        }
        let result = self.uncached(route, args).await;
        if route.clears_cache {
            connection.clear_cache();
        }
        if route.pins_directory {
            connection.directories.pin(self.directory);
        }
        result
    }

    fn uncached(self, route: &'static Route, mut vars: Value) -> BoxFuture<'a, Result<Arc<Value>>> {
        async move {
            let dialect = self.connection.dialect();
            route.accepts(dialect, &vars)?;
            if route.holds_secrets {
                secrets::remember(&vars);
            }
            let form = route.form(dialect);
            vars["directory"] = self.directory.into();
            let answer = self.answer(form, &mut vars).await.map_err(|mut error| {
                if route.holds_secrets {
                    error.message = secrets::without_echo(&error.message);
                }
                explained(form, error)
            })?;
            if route.holds_secrets {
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

    async fn answer(self, form: &Form, vars: &mut Value) -> Result<Arc<Value>> {
        for used in form.uses {
            if used.when.is_none_or(|when| holds(&when(vars, &Value::Null))) {
                let result = self.inner(&used.call, vars).await?;
                vars[used.variable] = Arc::unwrap_or_clone(result);
            }
        }
        match &form.action {
            Action::Http(request) => {
                let answer = self.connection.send(request, self.directory, vars).await?;
                vars["headers"] = answer.headers;
                Ok(answer.body.into())
            }
            Action::Route(other) => self.inner(other, vars).await,
            Action::Local { run, remote, instead } => match (self.local_folder(), remote) {
                (Some(folder), _) => {
                    let (run, folder, vars) = (*run, folder.to_owned(), vars.clone());
                    crate::blocking(move || run(&folder, &vars)).await.map(Arc::new)
                }
                (None, Some(other)) => self.inner(other, vars).await,
                (None, None) => Err(unsupported(
                    "This OpenCode has no route for that, and the project is not on this machine.",
                    *instead,
                )),
            },
            Action::Unavailable { reason, instead } => Err(unsupported(reason, *instead)),
            Action::Nothing => Ok(Arc::default()),
        }
    }

    async fn inner(self, call: &InnerCall, vars: &Value) -> Result<Arc<Value>> {
        self.run(call.route, (call.args)(vars, &Value::Null)).await
    }
}

fn explained(form: &Form, error: Error) -> Error {
    match &form.if_refused {
        Some(Explanation { code, next })
            if matches!(error.code, Code::InvalidArgument | Code::HostError) =>
        {
            Error { code: code.unwrap_or(error.code), ..error }.next(*next)
        }
        _ => error,
    }
}

fn unsupported(reason: &str, instead: Option<&str>) -> Error {
    let error = Code::UnsupportedCapability.error(reason);
    match instead {
        Some(tool) => error.next(format!("Use {tool} instead.")),
        None => error,
    }
}
