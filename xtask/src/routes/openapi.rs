//! The little of OpenAPI that the checks need.

use ocmcp_codegen::{Dialect, Request, Segment};
use serde_json::Value;

pub struct Document {
    pub dialect: Dialect,
    pub json: Value,
}

pub struct Operation<'a> {
    pub id: &'a str,
    pub method: &'a str,
    pub path: &'a str,
    pub json: &'a Value,
}

impl Document {
    pub fn operations(&self) -> impl Iterator<Item = Operation<'_>> {
        fields(&self.json["paths"]).flat_map(|(path, methods)| {
            fields(methods).filter_map(move |(method, json)| {
                Some(Operation { id: json["operationId"].as_str()?, method, path, json })
            })
        })
    }

    /// As a router does, it prefers a fixed segment to a variable.
    pub fn find(&self, call: &str) -> Option<Operation<'_>> {
        let request = Request::parse(call).ok()?;
        let fitting = self.operations().filter(|operation| operation.serves(&request));
        fitting.min_by_key(|operation| operation.path.matches('{').count())
    }

    /// The schemas that a value may fit, with references and unions taken apart.
    pub fn alternatives<'a>(&'a self, schema: &'a Value) -> Vec<&'a Value> {
        let target =
            schema["$ref"].as_str().and_then(|to| self.json.pointer(to.trim_start_matches('#')));
        let inner: Vec<&Value> =
            items(&schema["anyOf"]).iter().chain(items(&schema["oneOf"])).chain(target).collect();
        match &inner[..] {
            [] if schema["type"] == "null" => Vec::new(),
            [] => vec![schema],
            _ => inner.into_iter().flat_map(|inner| self.alternatives(inner)).collect(),
        }
    }
}

impl<'a> Operation<'a> {
    pub fn call(&self) -> String {
        format!("{} {}", self.method.to_uppercase(), self.path)
    }

    pub fn parameters(&self, place: &'static str) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let there = items(&self.json["parameters"])
            .iter()
            .filter(move |parameter| parameter["in"] == place);
        there.filter_map(|parameter| Some((parameter["name"].as_str()?, parameter)))
    }

    pub fn body(&self) -> &'a Value {
        &self.json["requestBody"]["content"]["application/json"]["schema"]
    }

    /// The schemas of its successful answers in JSON.
    pub fn answers(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        let successes =
            fields(&self.json["responses"]).filter(|(status, _)| status.starts_with('2'));
        successes.filter_map(|(_, answer)| answer["content"]["application/json"].get("schema"))
    }

    fn serves(&self, request: &Request) -> bool {
        let theirs: Vec<&str> = self.path.split('/').skip(1).collect();
        let fits = |(ours, theirs): (&Segment, &&str)| match ours {
            Segment::Fixed(fixed) => fixed == theirs || theirs.starts_with('{'),
            Segment::Variable(_) => theirs.starts_with('{'),
            Segment::Rest(_) => *theirs == "*",
        };
        self.method.eq_ignore_ascii_case(request.method)
            && theirs.len() == request.path.len()
            && request.path.iter().zip(&theirs).all(fits)
    }
}

pub fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
