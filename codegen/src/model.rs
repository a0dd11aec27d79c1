//! The loaded specs, and what follows from them.

use std::ops::Deref;

use crate::{
    expr::Expr,
    format::{
        Form, Guidance, Instruction, Kind, Map, Param, Profile, Prompt, Resource, Route, Setting,
        Shape, Tool,
    },
};

#[derive(Debug, Default)]
pub struct Spec {
    pub tools: Map<Entry<Tool>>,
    pub routes: Map<Entry<Route>>,
    pub prompts: Map<Entry<Prompt>>,
    pub groups: Map<Entry<Map<Param>>>,
    pub shapes: Map<Entry<Shape>>,
    pub resources: Map<Entry<Resource>>,
    pub profiles: Map<Entry<Profile>>,
    pub instructions: Map<Entry<Instruction>>,
    pub guidance: Map<Entry<Guidance>>,
    pub settings: Map<Entry<Setting>>,
    /// Each file's text, in which the lines of mistakes are found.
    pub texts: Map<String>,
}

#[derive(Debug)]
pub struct Entry<T> {
    pub file: String,
    pub item: T,
}

impl<T> Deref for Entry<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.item
    }
}

impl Entry<Tool> {
    /// A tool's toolset is its file's name.
    pub fn toolset(&self) -> &str {
        self.file.split(['/', '.']).nth(1).unwrap_or_default()
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Dialect {
    V1,
    V2,
}

impl Dialect {
    pub const BOTH: [Self; 2] = [Self::V1, Self::V2];

    pub fn key(self) -> &'static str {
        match self {
            Self::V1 => "v1",
            Self::V2 => "v2",
        }
    }
}

/// How a dialect serves a route or a tool, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    Native,
    Fallback,
    Unavailable,
}

impl Spec {
    /// The tool that does the work: the given one, or the one of which it is an alias.
    pub fn target<'a>(&'a self, tool: &'a Tool) -> &'a Tool {
        tool.alias_of.as_ref().and_then(|name| self.tools.get(name)).map_or(tool, |entry| entry)
    }

    /// A tool's own parameters and those of its groups, required ones first.
    pub fn params(&self, tool: &Tool) -> Map<Param> {
        let tool = self.target(tool);
        let mut params = tool.params.clone();
        for mention in &tool.with {
            params.extend(self.group(mention).unwrap_or_default());
        }
        params.sort_by_key(|_, param| !param.required);
        params
    }

    /// The parameters that an item of `with` stands for.
    pub fn group(&self, mention: &str) -> Option<Map<Param>> {
        let mut params = self.groups.get(mention.trim_end_matches('?'))?.item.clone();
        params.values_mut().for_each(|param| param.required &= !mention.ends_with('?'));
        Some(params)
    }

    pub fn toolsets(&self) -> Vec<&str> {
        let mut toolsets: Vec<&str> = self.tools.values().map(Entry::toolset).collect();
        toolsets.dedup();
        toolsets
    }

    pub fn listed<'a>(&'a self, profile: &'a Profile) -> Vec<&'a str> {
        let mut listed = indexmap::IndexSet::new();
        for mention in &profile.tools {
            let named = |name: &str, tool: &Entry<Tool>| {
                ["*", name, tool.toolset()].contains(&mention.as_str())
            };
            listed.extend(
                self.tools
                    .iter()
                    .filter(|(name, tool)| named(name, tool))
                    .map(|(name, _)| name.as_str()),
            );
        }
        listed.into_iter().collect()
    }

    pub fn tool_support(&self, tool: &Tool, dialect: Dialect) -> Support {
        let support = self.routes_of(tool).map(|route| self.route_support(route, dialect));
        support.max().unwrap_or(Support::Native)
    }

    /// A tool's own route, or those on which its handler relies.
    pub fn routes_of<'a>(&'a self, tool: &'a Tool) -> impl Iterator<Item = &'a String> {
        let tool = self.target(tool);
        tool.route.iter().chain(&tool.relies_on)
    }

    pub fn route_support(&self, route: &str, dialect: Dialect) -> Support {
        let Some(form) = self.routes[route].form(dialect) else { return Support::Unavailable };
        let own = match &form.no_route {
            None => Support::Native,
            Some(no_route) if no_route.unavailable.is_some() => Support::Unavailable,
            Some(_) => Support::Fallback,
        };
        let always_used =
            form.uses.values().filter(|used| used.when.is_none()).map(|used| &used.route);
        always_used
            .chain(form.no_route.iter().flat_map(|no_route| &no_route.route))
            .map(|inner| self.route_support(inner, dialect))
            .fold(own, Support::max)
    }
}

impl Shape {
    pub fn expr(&self, dialect: Dialect) -> &Expr {
        match dialect {
            Dialect::V1 => &self.v1,
            Dialect::V2 => &self.v2,
        }
    }
}

impl Route {
    pub fn form(&self, dialect: Dialect) -> Option<&Form> {
        match dialect {
            Dialect::V1 => self.v1.as_ref(),
            Dialect::V2 => self.v2.as_ref(),
        }
        .or(self.both.as_ref())
    }

    /// Each parameter's name, type, and whether it is required. The type is `None` if misspelt.
    pub fn typed_params(&self) -> impl Iterator<Item = (&str, Option<Kind>, bool)> {
        self.params.iter().map(|(name, written)| {
            let kind =
                Kind::ALL.into_iter().find(|kind| kind.name() == written.trim_end_matches('?'));
            (name.as_str(), kind, !written.ends_with('?'))
        })
    }

    /// The given arguments, and for each parameter left out, the caller's variable of that name.
    pub(crate) fn bind(&self, given: &Map<Expr>, caller_has: impl Fn(&str) -> bool) -> Map<Expr> {
        let mut args = given.clone();
        for name in self.params.keys().filter(|name| caller_has(name)) {
            args.entry(name.clone()).or_insert_with(|| Expr::variable(name));
        }
        args
    }
}

impl Kind {
    pub const ALL: [Self; 6] =
        [Self::String, Self::Integer, Self::Number, Self::Boolean, Self::Array, Self::Object];

    pub fn name(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Array => "array",
            Self::Object => "object",
        }
    }
}

/// A form's `call`, taken apart.
#[derive(Debug, PartialEq)]
pub struct Request<'a> {
    pub method: &'a str,
    pub path: Vec<Segment<'a>>,
}

#[derive(Debug, PartialEq)]
pub enum Segment<'a> {
    Fixed(&'a str),
    Variable(&'a str),
    Rest(&'a str),
}

impl<'a> Request<'a> {
    pub fn parse(call: &'a str) -> Result<Self, String> {
        let (method, path) = call
            .split_once(" /")
            .filter(|(method, _)| ["GET", "POST", "PUT", "PATCH", "DELETE"].contains(method))
            .ok_or("expected a method and a path, as in `GET /session/{sessionId}`")?;
        Ok(Self { method, path: Segment::parse_all(path)? })
    }
}

impl<'a> Segment<'a> {
    pub fn parse_all(path: &'a str) -> Result<Vec<Self>, String> {
        let parse = |part: &'a str| match part
            .strip_prefix('{')
            .and_then(|inner| inner.strip_suffix('}'))
        {
            Some(name) => Ok(name.strip_suffix('*').map_or(Self::Variable(name), Self::Rest)),
            None if part.is_empty() || part.contains(['{', '}', '?', '#', ' ']) => {
                Err(format!("`{part}` is neither a plain segment nor one `{{variable}}`"))
            }
            None => Ok(Self::Fixed(part)),
        };
        path.split('/').map(parse).collect()
    }

    pub fn variable(&self) -> Option<&'a str> {
        match self {
            Self::Fixed(_) => None,
            Self::Variable(name) | Self::Rest(name) => Some(name),
        }
    }
}
