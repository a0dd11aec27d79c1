//! Checks tools, also against the limits past which some client drops or cuts them.

use serde_json::Value;

use super::{
    checker::{Checker, is_snake_case, is_word},
    expressions::Scope,
};
use crate::{
    conform::is_a,
    expr::Expr,
    format::{Kind, Map, Param, Tool},
    mistakes::Place,
    schema,
};

/// Cursor drops a tool whose name, with the server's, reaches 60 characters.
const MAX_NAME: usize = 40;
/// Claude Code cuts a tool's description here.
const MAX_DESCRIPTION: usize = 2048;
/// VS Code cuts a parameter's description here.
const MAX_PARAM_DESCRIPTION: usize = 1024;
/// Past this, Codex strips every parameter's description.
const MAX_SCHEMA_BYTES: usize = 4000;

impl Checker<'_> {
    pub(super) fn tool(&mut self, at: &Place, name: &str, tool: &Tool) {
        let well_named = is_snake_case(name) && name.len() <= MAX_NAME;
        self.require(
            at,
            well_named,
            format!("a tool's name is lower snake case, at most {MAX_NAME} characters"),
        );
        let fits = (1..=MAX_DESCRIPTION).contains(&tool.description.chars().count());
        self.require(
            &at.key("description"),
            fits,
            format!("write 1 to {MAX_DESCRIPTION} characters"),
        );
        self.params(&at.key("params"), &tool.params);
        self.groups(&at.key("with"), tool);

        let params = self.spec.params(tool);
        let small = schema::input(&params).to_string().len() <= MAX_SCHEMA_BYTES;
        self.require(at, small, format!("the input schema is over {MAX_SCHEMA_BYTES} bytes"));
        let sessions = params.values().filter(|param| param.session).count();
        self.require(at, sessions <= 1, "only one parameter can be the `session`");

        for route in &tool.relies_on {
            self.require(at, tool.handler, "`relies_on` needs `handler: true`");
            self.find(&at.key("relies_on"), "route", route, &self.spec.routes);
        }

        match (&tool.route, tool.handler, &tool.alias_of) {
            (Some(route), false, None) => return self.route_backed(at, tool, route, &params),
            (None, true, None) => {}
            (None, false, Some(other)) => self.alias(at, tool, other),
            _ => return self.found.add(at, "give one of `route`, `handler: true` and `alias_of`"),
        }
        let shapes_result = !tool.args.is_empty() || tool.result.is_some() || tool.text.is_some();
        self.require(at, !shapes_result, "`args`, `result` and `text` need a `route`");
    }

    fn groups(&mut self, at: &Place, tool: &Tool) {
        let mut seen: Vec<&String> = tool.params.keys().collect();
        for mention in &tool.with {
            let Some(group) =
                self.find(at, "group", mention.trim_end_matches('?'), &self.spec.groups)
            else {
                continue;
            };
            self.require(
                at,
                group.len() == 1 || !mention.ends_with('?'),
                "`?` is for a group of one parameter",
            );
            for name in group.keys() {
                self.require(at, !seen.contains(&name), format!("`{name}` is declared twice"));
                seen.push(name);
            }
        }
    }

    fn alias(&mut self, at: &Place, tool: &Tool, other: &str) {
        self.require(
            at,
            tool.params.is_empty() && tool.with.is_empty(),
            "an alias has no parameters of its own",
        );
        if let Some(other) = self.find(&at.key("alias_of"), "tool", other, &self.spec.tools) {
            self.require(at, other.alias_of.is_none(), "name the tool itself, not another alias");
            self.require(at, other.effect == tool.effect, "an alias has the effect of its tool");
        }
    }

    fn route_backed(&mut self, at: &Place, tool: &Tool, route: &str, params: &Map<Param>) {
        let mut scope = Scope::new(params.keys(), false);
        self.route_call(at, route, &tool.args, &mut scope);
        self.require(
            at,
            tool.result.is_none() || tool.text.is_none(),
            "give `result` or `text`, not both",
        );
        let is_object = matches!(
            tool.result,
            None | Some(Expr::Object(_) | Expr::Path { .. } | Expr::Invalid(_))
        );
        self.require(&at.key("result"), is_object, "a structured result is an object");
        for (key, expr) in [("result", &tool.result), ("text", &tool.text)] {
            expr.iter().for_each(|expr| self.expression(&at.key(key), expr, &mut scope));
        }
        for (name, param) in params {
            let used = scope.used.contains(name) || name == "directory" || param.session;
            self.require(
                at,
                used,
                format!("`{name}` is dropped: the route `{route}` never gets it"),
            );
        }
        let Some(route) = self.spec.routes.get(route) else { return };
        let args = route.bind(&tool.args, |name| params.contains_key(name));
        for (wanted, kind, required) in route.typed_params() {
            let Some((name, param)) =
                params.iter().find(|(name, _)| args.get(wanted) == Some(&Expr::variable(name)))
            else {
                continue;
            };
            if let Some(kind) = kind.filter(|kind| *kind != param.kind) {
                self.found.add(
                    at,
                    format!(
                        "`{name}` has the type {}, but the route takes {}",
                        param.kind.name(),
                        kind.name()
                    ),
                );
            }
            let always_there = param.required || param.default.is_some();
            self.require(
                at,
                always_there || !required,
                format!("the route needs `{name}`; make it required or give a default"),
            );
        }
    }

    pub(super) fn params(&mut self, at: &Place, params: &Map<Param>) {
        for (name, param) in params {
            let at = at.key(name);
            self.require(&at, is_word(name), "a parameter's name has letters, digits and `_` only");
            self.param(&at, param);
        }
    }

    fn param(&mut self, at: &Place, param: &Param) {
        let only_for = [
            ("enum", !param.choices.is_empty(), &[Kind::String][..]),
            ("session", param.session, &[Kind::String]),
            ("minimum", param.minimum.is_some(), &[Kind::Integer, Kind::Number]),
            ("maximum", param.maximum.is_some(), &[Kind::Integer, Kind::Number]),
            ("items", param.items.is_some(), &[Kind::Array]),
            ("properties", !param.properties.is_empty(), &[Kind::Object]),
            ("shorthand", param.shorthand.is_some(), &[Kind::Object]),
        ];
        for (key, given, kinds) in only_for {
            self.require(
                at,
                !given || kinds.contains(&param.kind),
                format!("`{key}` does not go with the type {}", param.kind.name()),
            );
        }
        self.require(
            at,
            param.kind != Kind::Array || param.items.is_some(),
            "an array needs `items`: Gemini refuses one without",
        );
        let length = param.description.as_ref().map_or(0, |text| text.chars().count());
        self.require(
            at,
            length <= MAX_PARAM_DESCRIPTION,
            format!("the description is over {MAX_PARAM_DESCRIPTION} characters"),
        );
        self.require(
            at,
            !param.required || (param.default.is_none() && !param.unlisted),
            "a required parameter has no default and is listed",
        );
        param
            .default
            .iter()
            .for_each(|default| self.default_value(&at.key("default"), param, default));
        param.items.iter().for_each(|items| self.param(&at.key("items"), items));
        self.params(&at.key("properties"), &param.properties);
    }

    pub(super) fn default_value(&mut self, at: &Place, param: &Param, value: &Value) {
        let in_bounds = value.as_f64().is_none_or(|number| {
            param.minimum.is_none_or(|least| number >= least)
                && param.maximum.is_none_or(|most| number <= most)
        });
        let chosen = param.choices.is_empty() || param.choices.iter().any(|choice| value == choice);
        let valid = is_a(value, param.kind.name()) && in_bounds && chosen;
        self.require(at, valid, format!("`{value}` is not a valid value of this parameter"));
    }
}
