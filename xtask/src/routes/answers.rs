//! Finds paths that lead nowhere in a host's answer. They would give null, without a word.
//!
//! Each expression gets a JSON Schema, which follows from the schemas of what it reads. The empty
//! schema stands for a value of which nothing is known, and every path into it passes.

use std::collections::HashSet;

use ocmcp_codegen::{Mistakes, Place, Spec, expr::Expr, unknown};
use serde_json::{Map, Value, json};

use super::openapi::{Document, fields, items};

pub fn problems(spec: &Spec, document: &Document) -> Vec<String> {
    let mut reader = Reader { spec, document, missing: Vec::new(), present: HashSet::new() };
    for name in spec.routes.keys() {
        reader.route(name);
    }
    for (name, tool) in &spec.tools {
        let Some(route) = &tool.route else { continue };
        let scope = Scope { current: reader.route(route), variables: Map::new() };
        for (key, expr) in [("result", &tool.result), ("text", &tool.text)] {
            if let Some(expr) = expr {
                reader.schema(expr, &scope, &Place::file(&tool.file).key(name).key(key));
            }
        }
    }
    // A shape serves several routes, and it is enough that one of them has the field.
    let mut found = Mistakes::default();
    for (_, at, why) in reader.missing.iter().filter(|(key, ..)| !reader.present.contains(key)) {
        found.add(at, why);
    }
    found.find_lines(&spec.texts);
    found.0.iter().map(ToString::to_string).collect()
}

struct Reader<'a> {
    spec: &'a Spec,
    document: &'a Document,
    missing: Vec<(KeyInSpec, Place, String)>,
    present: HashSet<KeyInSpec>,
}

/// The address of a key in the loaded spec, which tells it from an equal key of another path.
type KeyInSpec = *const str;

/// The schemas of `.` and of the variables.
#[derive(Clone)]
struct Scope {
    current: Value,
    variables: Map<String, Value>,
}

impl Reader<'_> {
    /// Checks a route, and gives the schema of its result.
    fn route(&mut self, name: &str) -> Value {
        let (route, dialect) = (&self.spec.routes[name], self.document.dialect);
        let form = route.form(dialect).expect("the loader checked it");
        let at = Place::file(&route.file).key(name).key(if route.both.is_some() {
            "both"
        } else {
            dialect.key()
        });
        let mut scope = Scope { current: null(), variables: Map::new() };
        for (variable, used) in &form.uses {
            for expr in used.args.values().chain(&used.when) {
                self.schema(expr, &scope, &at.key("uses").key(variable));
            }
            scope.variables.insert(variable.clone(), self.route(&used.route));
        }
        let inner_args = form.no_route.iter().flat_map(|no_route| no_route.args.values());
        for expr in form.query.values().chain(&form.body).chain(inner_args) {
            self.schema(expr, &scope, &at);
        }
        scope.current = match (&form.call, &form.no_route) {
            _ if form.raw => json!({ "properties": { "text": {}, "bytes": {} } }),
            (Some(call), _) => match self.document.find(call) {
                Some(operation) if operation.answers().count() > 0 => {
                    any_of(operation.answers().cloned())
                }
                _ => anything(),
            },
            (_, Some(no_route)) => match (&no_route.route, &no_route.local) {
                (Some(other), None) => self.route(other),
                _ => anything(),
            },
            (None, None) => null(),
        };
        for expr in form.fails.iter().flat_map(|failure| [&failure.when, &failure.message]) {
            self.schema(expr, &scope, &at.key("fails"));
        }
        match &form.result {
            Some(result) => self.schema(result, &scope, &at.key("result")),
            None if form.no_route.is_some() => scope.current,
            None => json!({ "type": "boolean" }),
        }
    }

    fn schema(&mut self, expr: &Expr, scope: &Scope, at: &Place) -> Value {
        match expr {
            Expr::Literal(Value::Null) => null(),
            Expr::Literal(Value::Object(_) | Value::Array(_)) | Expr::Invalid(_) => anything(),
            Expr::Literal(_) => json!({ "type": "string" }),
            Expr::Path { variable, keys } => self.path(variable.as_deref(), keys, scope, at),
            Expr::Object(given) => {
                let each =
                    given.iter().map(|(key, field)| (key, self.schema(field, scope, &at.key(key))));
                json!({ "properties": Value::from_iter(each) })
            }
            Expr::List(all) => list_of(any_of(all.iter().map(|item| self.schema(item, scope, at)))),
            Expr::If { condition, then, otherwise } => {
                self.schema(condition, scope, at);
                any_of([then, otherwise].map(|branch| self.schema(branch, scope, at)))
            }
            Expr::Each { of, name, filter, to } => {
                let of = self.schema(of, scope, at);
                let mut inner = Scope { current: self.item(&of), ..scope.clone() };
                inner.variables.extend(name.clone().map(|name| (name, inner.current.clone())));
                if let Some(filter) = filter {
                    self.schema(filter, &inner, at);
                }
                list_of(self.schema(to, &inner, at))
            }
            Expr::Shape { name, of } => {
                let (shape, dialect) = (&self.spec.shapes[name], self.document.dialect);
                let inner = Scope { current: self.schema(of, scope, at), variables: Map::new() };
                self.schema(
                    shape.expr(dialect),
                    &inner,
                    &Place::file(&shape.file).key(name).key(dialect.key()),
                )
            }
            Expr::Function { name, args } => {
                let mut given = Vec::from_iter(args.iter().map(|arg| self.schema(arg, scope, at)));
                match (name.as_str(), args.get(1)) {
                    ("first", _) => any_of(given),
                    ("reverse" | "take" | "mask" | "redact", _) => given.swap_remove(0),
                    ("concat", _) => list_of(self.flattened(&any_of(given))),
                    ("item", Some(Expr::Literal(Value::String(key)))) => {
                        self.field(&given[0], key, key, at)
                    }
                    ("item", _) => self.item(&given[0]),
                    _ => anything(),
                }
            }
        }
    }

    fn path(
        &mut self,
        variable: Option<&str>,
        keys: &[String],
        scope: &Scope,
        at: &Place,
    ) -> Value {
        let (start, written) = match variable {
            Some(name) => (scope.variables.get(name), format!("${name}.{}", keys.join("."))),
            None => (Some(&scope.current), format!(".{}", keys.join("."))),
        };
        let start = start.cloned().unwrap_or_else(anything);
        keys.iter().fold(start, |schema, key| self.field(&schema, key, &written, at))
    }

    /// A key is a mistake if no alternative has it. Every path into null is null.
    fn field(&mut self, schema: &Value, key: &str, written: &str, at: &Place) -> Value {
        let alternatives = self.document.alternatives(schema);
        let field = |schema: &&Value| match schema["properties"].get(key) {
            Some(field) => Some(field.clone()),
            None if schema["type"] == "array" => {
                key.parse::<usize>().ok().map(|_| self.item(schema))
            }
            None => other_fields(schema),
        };
        let found = Vec::from_iter(alternatives.iter().filter_map(field));
        if found.is_empty() && !alternatives.is_empty() {
            let known = alternatives.iter().flat_map(|schema| fields(&schema["properties"]));
            let why = unknown("field", key, known.map(|(name, _)| name));
            self.missing.push((
                key,
                at.word(written),
                format!("`{written}` is always null on {}: {why}", self.document.dialect.key()),
            ));
        } else if !found.is_empty() {
            self.present.insert(key);
        }
        any_of(found)
    }

    /// What `$each` goes through: a list's items or an object's values.
    fn item(&self, schema: &Value) -> Value {
        let inner = |schema: &Value| {
            let named = fields(&schema["properties"]).map(|(_, field)| field);
            let listed = named.chain(items(&schema["prefixItems"])).cloned();
            let of_list = (schema["type"] == "array")
                .then(|| schema.get("items").cloned().unwrap_or_else(anything));
            any_of(listed.chain(of_list).chain(other_fields(schema)))
        };
        any_of(self.document.alternatives(schema).into_iter().map(inner))
    }

    fn flattened(&self, schema: &Value) -> Value {
        let inner = |schema: &Value| match schema["type"] == "array" {
            true => self.flattened(&self.item(schema)),
            false => schema.clone(),
        };
        any_of(self.document.alternatives(schema).into_iter().map(inner))
    }
}

/// The schema of the fields that an object does not name, if it can have any.
fn other_fields(schema: &Value) -> Option<Value> {
    let by_pattern = fields(&schema["patternProperties"]).map(|(_, field)| field);
    let mut described =
        by_pattern.chain(Some(&schema["additionalProperties"]).filter(|more| more.is_object()));
    let names_none = schema.get("properties").is_none()
        && schema.get("type").is_none_or(|kind| kind == "object");
    described.next().cloned().or_else(|| names_none.then(anything))
}

fn anything() -> Value {
    json!({})
}

fn null() -> Value {
    json!({ "type": "null" })
}

fn list_of(item: Value) -> Value {
    json!({ "type": "array", "items": item })
}

fn any_of(schemas: impl IntoIterator<Item = Value>) -> Value {
    json!({ "anyOf": Value::from_iter(schemas.into_iter().chain([null()])) })
}
