//! Checks expressions: their variables, their shapes, and that both dialects give the same fields.

use std::collections::BTreeSet;

use super::checker::{Checker, is_snake_case, leads_back};
use crate::{Dialect, Spec, expr::Expr, format::Shape, mistakes::Place};

/// The variables that an expression may use, and those that it did.
pub(super) struct Scope {
    pub known: Vec<String>,
    pub used: BTreeSet<String>,
    pub has_dialect: bool,
}

impl Scope {
    pub fn new(known: impl IntoIterator<Item = impl Into<String>>, has_dialect: bool) -> Self {
        Self {
            known: known.into_iter().map(Into::into).collect(),
            used: BTreeSet::new(),
            has_dialect,
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.known.iter().any(|known| known == name)
    }
}

impl<'a> Checker<'a> {
    pub(super) fn expression(&mut self, at: &Place, expr: &Expr, scope: &mut Scope) {
        match expr {
            // The reason quotes the operator, key or path that is at fault.
            Expr::Invalid(why) => {
                self.found.add(&at.word(why.split('`').nth(1).unwrap_or_default()), why)
            }
            Expr::Path { variable: Some(name), .. } => self.variable(at, name, scope),
            Expr::Object(fields) => {
                fields.iter().for_each(|(key, field)| self.expression(&at.key(key), field, scope));
            }
            Expr::Each { of, name, filter, to } => {
                self.expression(at, of, scope);
                let outer = scope.known.len();
                scope.known.extend(name.iter().cloned().chain(["key".into()]));
                filter.iter().chain([to]).for_each(|inner| self.expression(at, inner, scope));
                scope.known.truncate(outer);
            }
            Expr::Shape { name, of } => {
                self.find(at, "shape", name, &self.spec.shapes);
                self.require(
                    at,
                    scope.has_dialect,
                    "shapes belong in routes: a tool knows no dialect",
                );
                self.expression(at, of, scope);
            }
            other => {
                other.children().into_iter().for_each(|child| self.expression(at, child, scope))
            }
        }
    }

    pub(super) fn variable(&mut self, at: &Place, name: &str, scope: &mut Scope) {
        if !scope.has(name) {
            self.found.unknown(at, "variable", name, &scope.known);
        }
        scope.used.insert(name.into());
    }

    pub(super) fn shape(&mut self, at: &Place, name: &'a str, shape: &Shape) {
        self.require(at, is_snake_case(name), "a shape's name is in lower snake case");
        for (key, expr) in [("v1", &shape.v1), ("v2", &shape.v2)] {
            self.expression(&at.key(key), expr, &mut Scope::new(None::<String>, true));
        }
        let shapes = &self.spec.shapes;
        let inner = |name: &str| {
            shapes
                .get(name)
                .map_or(Vec::new(), |shape| [shapes_in(&shape.v1), shapes_in(&shape.v2)].concat())
        };
        self.require(at, !leads_back(name, inner), "this shape contains itself");
        if !shape.request {
            self.same_fields(at, &shape.v1, &shape.v2);
        }
    }

    pub(super) fn same_fields(&mut self, at: &Place, v1: &Expr, v2: &Expr) {
        let (v1, v2) = (outline(self.spec, v1, Dialect::V1), outline(self.spec, v2, Dialect::V2));
        match (v1, v2) {
            (Expr::Each { to: v1, .. }, Expr::Each { to: v2, .. }) => {
                self.same_fields_unless_shapes(at, v1, v2)
            }
            (Expr::Object(v1), Expr::Object(v2)) => {
                for (fields, others, lacking) in [(v1, v2, "v2"), (v2, v1, "v1")] {
                    for (key, _) in fields
                        .iter()
                        .filter(|(key, _)| others.iter().all(|(other, _)| other != key))
                    {
                        self.found.add(at, format!("{lacking} lacks the field `{key}`; write `{key}: null` if it has none"));
                    }
                }
                for (key, v1) in v1 {
                    if let Some((_, v2)) = v2.iter().find(|(other, _)| other == key) {
                        self.same_fields_unless_shapes(&at.key(key), v1, v2);
                    }
                }
            }
            (Expr::Object(_), Expr::Each { .. }) | (Expr::Each { .. }, Expr::Object(_)) => {
                self.found.add(at, "one dialect gives a list and the other an object");
            }
            _ => {}
        }
    }

    /// Shapes are compared where they are defined; going into them here could loop.
    fn same_fields_unless_shapes(&mut self, at: &Place, v1: &Expr, v2: &Expr) {
        match (v1, v2) {
            (Expr::Shape { name: v1, .. }, Expr::Shape { name: v2, .. }) => {
                self.require(
                    at,
                    v1 == v2,
                    format!("v1 gives the shape `{v1}` and v2 the shape `{v2}`"),
                );
            }
            _ => self.same_fields(at, v1, v2),
        }
    }
}

fn outline<'a>(spec: &'a Spec, expr: &'a Expr, dialect: Dialect) -> &'a Expr {
    let Expr::Shape { name, .. } = expr else { return expr };
    spec.shapes.get(name).map_or(expr, |shape| shape.expr(dialect))
}

fn shapes_in(expr: &Expr) -> Vec<&str> {
    let own = if let Expr::Shape { name, .. } = expr { Some(name.as_str()) } else { None };
    own.into_iter().chain(expr.children().into_iter().flat_map(shapes_in)).collect()
}
