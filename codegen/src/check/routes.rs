//! Checks routes: each dialect has a form, and no form drops a parameter.

use super::{
    checker::{Checker, is_snake_case, is_word, leads_back},
    expressions::Scope,
};
use crate::{
    Dialect, Request,
    expr::Expr,
    format::{Form, Kind, Map, NoRoute, Route},
    mistakes::Place,
};

impl<'a> Checker<'a> {
    pub(super) fn route(&mut self, at: &Place, name: &'a str, route: &Route) {
        self.require(
            at,
            name.split('.').all(is_snake_case),
            "a route's name is like `session.abort`",
        );
        for (param, kind, _) in route.typed_params() {
            let at = at.key("params").key(param);
            let usable = is_word(param) && !["directory", "headers", "key"].contains(&param);
            self.require(&at, usable, "this name is reserved or is not a word");
            if kind.is_none() {
                self.found.unknown(&at, "type", &route.params[param], Kind::ALL.map(Kind::name));
            }
        }
        let complete = match route.both {
            Some(_) => route.v1.is_none() && route.v2.is_none(),
            None => route.v1.is_some() && route.v2.is_some(),
        };
        self.require(
            at,
            complete,
            "give `v1` and `v2`, or `both`; a dialect without the route takes `no_route`",
        );
        for (key, form) in [("v1", &route.v1), ("v2", &route.v2), ("both", &route.both)] {
            form.iter().for_each(|form| self.form(&at.key(key), route, form));
        }
        if let (Some(Form { result: Some(v1), .. }), Some(Form { result: Some(v2), .. })) =
            (&route.v1, &route.v2)
        {
            self.same_fields(&at.key("result"), v1, v2);
        }
        let routes = &self.spec.routes;
        for dialect in Dialect::BOTH {
            let inner = |name: &str| {
                routes.get(name).and_then(|route| route.form(dialect)).map_or(Vec::new(), called)
            };
            self.require(at, !leads_back(name, inner), "this route calls itself");
        }
    }

    fn form(&mut self, at: &Place, route: &Route, form: &Form) {
        let mut scope =
            Scope::new(route.params.keys().map(String::as_str).chain(["directory"]), true);
        for (variable, used) in &form.uses {
            let at = at.key("uses").key(variable);
            self.require(&at, !scope.has(variable), "a variable already has this name");
            used.when.iter().for_each(|when| self.expression(&at.key("when"), when, &mut scope));
            self.route_call(&at, &used.route, &used.args, &mut scope);
            scope.known.push(variable.clone());
        }
        match (&form.call, &form.no_route) {
            (Some(call), None) => self.request(at, call, form, &mut scope),
            (None, Some(no_route)) => self.no_route(&at.key("no_route"), no_route, &mut scope),
            (None, None) if !form.uses.is_empty() => {}
            _ => self.found.add(at, "give one of `call` and `no_route`"),
        }
        let has_request_parts = !form.query.is_empty() || form.body.is_some() || form.raw;
        self.require(
            at,
            form.call.is_some() || !has_request_parts,
            "`query`, `body` and `raw` need a `call`",
        );
        scope.known.push("headers".into());
        form.result
            .iter()
            .for_each(|result| self.expression(&at.key("result"), result, &mut scope));

        for expr in form.fails.iter().flat_map(|failure| [&failure.when, &failure.message]) {
            self.expression(&at.key("fails"), expr, &mut scope);
        }

        for (key, excused) in [("refuses", &form.refuses), ("unneeded", &form.unneeded)] {
            for param in excused.keys() {
                self.find(&at.key(key), "parameter", param, &route.params);
                scope.used.insert(param.clone());
            }
        }
        for param in route.params.keys().filter(|param| !scope.used.contains(*param)) {
            self.found.add(
                at,
                format!("`{param}` is dropped; use it, or name it under `refuses` or `unneeded`"),
            );
        }
    }

    fn request(&mut self, at: &Place, call: &str, form: &Form, scope: &mut Scope) {
        match Request::parse(call) {
            Ok(request) => {
                for name in request.path.iter().filter_map(|segment| segment.variable()) {
                    self.variable(&at.key("call"), name, scope);
                }
            }
            Err(why) => self.found.add(&at.key("call"), why),
        }
        form.query
            .iter()
            .for_each(|(key, value)| self.expression(&at.key("query").key(key), value, scope));
        form.body.iter().for_each(|body| self.expression(&at.key("body"), body, scope));
    }

    fn no_route(&mut self, at: &Place, no_route: &NoRoute, scope: &mut Scope) {
        match (&no_route.route, &no_route.local, &no_route.unavailable) {
            (Some(other), None, None) => return self.route_call(at, other, &no_route.args, scope),
            (other, Some(function), None) => {
                self.require(at, is_snake_case(function), "`local` names a Rust function");
                other.iter().for_each(|other| self.route_call(at, other, &no_route.args, scope));
            }
            (None, None, Some(_)) => {}
            _ => self.found.add(at, "give one of `route`, `local` and `unavailable`"),
        }
        if let Some(instead) = &no_route.instead {
            self.find(&at.key("instead"), "tool", instead, &self.spec.tools);
        }
        scope.used.extend(scope.known.clone());
    }

    pub(super) fn route_call(
        &mut self,
        at: &Place,
        name: &str,
        given: &Map<Expr>,
        scope: &mut Scope,
    ) {
        let Some(route) = self.find(&at.key("route"), "route", name, &self.spec.routes) else {
            return scope.used.extend(scope.known.clone());
        };
        let args = route.bind(given, |name| scope.has(name));
        for (param, arg) in &args {
            self.find(&at.key("args"), "parameter", param, &route.params);
            self.expression(&at.key("args").key(param), arg, scope);
        }
        for (param, ..) in route
            .typed_params()
            .filter(|(param, _, required)| *required && !args.contains_key(*param))
        {
            self.found.add(at, format!("the route `{name}` needs `{param}`"));
        }
    }
}

fn called(form: &Form) -> Vec<&str> {
    let fallback = form.no_route.iter().flat_map(|no_route| &no_route.route);
    form.uses.values().map(|used| &used.route).chain(fallback).map(String::as_str).collect()
}
