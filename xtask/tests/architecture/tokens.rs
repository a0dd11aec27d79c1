//! The paths and texts that a piece of code mentions. It goes by tokens, so it sees into macro calls.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::{ItemUse, Lit, UseTree};

/// The segments of a path. That of a glob ends in `*`.
pub type Path = Vec<String>;

#[derive(Default)]
pub struct Mentions {
    pub paths: Vec<Path>,
    /// String literals, without the doc comments.
    pub texts: Vec<String>,
}

impl Mentions {
    pub fn scan(&mut self, code: TokenStream) {
        let tokens = Vec::from_iter(code);
        let mut rest = tokens.as_slice();
        while let [token, after @ ..] = rest {
            let from_here = std::mem::replace(&mut rest, after);
            match token {
                TokenTree::Group(group) if is_doc_comment(group) => {}
                TokenTree::Group(group) => self.scan(group.stream()),
                TokenTree::Literal(literal) => {
                    if let Lit::Str(text) = Lit::new(literal.clone()) {
                        self.texts.push(text.value());
                    }
                }
                TokenTree::Ident(word) if word == "use" => {
                    let end = after.iter().position(|token| is_punct(token, ';')).unwrap_or(0);
                    let statement = from_here.iter().take(end + 2).cloned().collect();
                    if let Ok(item) = syn::parse2::<ItemUse>(statement) {
                        self.paths.extend(imports(&item.tree).into_iter().map(|(_, path)| path));
                        rest = &after[end..];
                    }
                }
                TokenTree::Ident(first) => {
                    let mut path = vec![first.to_string()];
                    while let [one, two, TokenTree::Ident(next), more @ ..] = rest
                        && is_punct(one, ':')
                        && is_punct(two, ':')
                    {
                        path.push(next.to_string());
                        rest = more;
                    }
                    // A lone word in lower case is mostly a variable or a field.
                    if path.len() > 1 || path[0].starts_with(char::is_uppercase) {
                        self.paths.push(path);
                    }
                }
                TokenTree::Punct(_) => {}
            }
        }
    }
}

/// Each name that a `use` brings in, with its path.
pub fn imports(tree: &UseTree) -> Vec<(String, Path)> {
    let leaf = |name: String, target: String| {
        vec![(name, Vec::from_iter(Some(target).filter(|target| target != "self")))]
    };
    match tree {
        UseTree::Name(only) => leaf(only.ident.to_string(), only.ident.to_string()),
        UseTree::Rename(renamed) => leaf(renamed.rename.to_string(), renamed.ident.to_string()),
        UseTree::Glob(_) => leaf("*".into(), "*".into()),
        UseTree::Group(group) => group.items.iter().flat_map(imports).collect(),
        UseTree::Path(outer) => {
            let segment = outer.ident.to_string();
            let below = |(name, path): (String, Path)| {
                (
                    if name == "self" { segment.clone() } else { name },
                    [vec![segment.clone()], path].concat(),
                )
            };
            imports(&outer.tree).into_iter().map(below).collect()
        }
    }
}

fn is_punct(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

fn is_doc_comment(group: &proc_macro2::Group) -> bool {
    group.delimiter() == Delimiter::Bracket && group.stream().to_string().starts_with("doc =")
}
