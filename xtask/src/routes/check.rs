//! Where a route's request and the host's description of it disagree.

use ocmcp_codegen::{Spec, expr::Expr, format::Form};
use serde_json::Value;

use super::openapi::{Document, Operation, items};

pub fn problems(spec: &Spec, document: &Document) -> Vec<String> {
    let mut problems = Vec::new();
    for (name, route) in &spec.routes {
        let Some(form @ Form { call: Some(call), .. }) = route.form(document.dialect) else {
            continue;
        };
        let found = match document.find(call) {
            None => vec![format!("has no {call}")],
            Some(operation) => {
                [query(form, &operation), body(spec, document, form, &operation)].concat()
            }
        };
        let dialect = document.dialect.key();
        problems
            .extend(found.iter().map(|problem| format!("{name}, {dialect}: the host {problem}")));
    }
    problems
}

fn query(form: &Form, operation: &Operation) -> Vec<String> {
    // `location[directory]` is a part of `location`.
    let is_for =
        |ours: &str, theirs: &str| ours == theirs || ours.split('[').next() == Some(theirs);
    let unknown = form
        .query
        .keys()
        .filter(|ours| !operation.parameters("query").any(|(theirs, _)| is_for(ours, theirs)));
    let lacking = operation.parameters("query").filter(|(theirs, parameter)| {
        parameter["required"] == true && !form.query.keys().any(|ours| is_for(ours, theirs))
    });
    unknown
        .map(|name| format!("takes no query parameter `{name}`"))
        .chain(lacking.map(|(name, _)| format!("needs the query parameter `{name}`")))
        .collect()
}

fn body(spec: &Spec, document: &Document, form: &Form, operation: &Operation) -> Vec<String> {
    let comparer = Comparer { spec, document };
    match &form.body {
        Some(_) if operation.body().is_null() => vec!["takes no body".into()],
        given => comparer.value(
            given.as_ref().unwrap_or(&Expr::Object(Vec::new())),
            operation.body(),
            "body",
        ),
    }
}

struct Comparer<'a> {
    spec: &'a Spec,
    document: &'a Document,
}

impl Comparer<'_> {
    /// Checks the fields that the spec spells out, against the alternative that fits best.
    fn value(&self, expr: &Expr, schema: &Value, path: &str) -> Vec<String> {
        let each = self
            .document
            .alternatives(schema)
            .into_iter()
            .map(|schema| self.against(expr, schema, path));
        each.min_by_key(Vec::len).unwrap_or_default()
    }

    fn against(&self, expr: &Expr, schema: &Value, path: &str) -> Vec<String> {
        let all = |exprs: &[&Expr], schema| {
            exprs.iter().flat_map(|expr| self.value(expr, schema, path)).collect()
        };
        match expr {
            Expr::Object(fields) if schema["properties"].is_object() => {
                self.object(fields, schema, path)
            }
            Expr::If { then, otherwise, .. } => all(&[then, otherwise], schema),
            Expr::Function { name, .. } if name == "concat" => all(&expr.children(), schema),
            Expr::List(_) => all(&expr.children(), &schema["items"]),
            Expr::Each { to, .. } => all(&[to], &schema["items"]),
            Expr::Shape { name, .. } => {
                all(&[self.spec.shapes[name].expr(self.document.dialect)], schema)
            }
            _ => Vec::new(),
        }
    }

    fn object(&self, fields: &[(String, Expr)], schema: &Value, path: &str) -> Vec<String> {
        let mut problems = Vec::new();
        for (name, field) in fields {
            let path = format!("{path}.{name}");
            match schema["properties"].get(name) {
                Some(property) => problems.extend(self.value(field, property, &path)),
                None => problems.push(format!("takes no field `{path}`")),
            }
        }
        let required = items(&schema["required"]).iter().filter_map(Value::as_str);
        let lacking = required.filter(|name| fields.iter().all(|(given, _)| given != name));
        problems.extend(lacking.map(|name| format!("needs the field `{path}.{name}`")));
        problems
    }
}
