//! What a Rust file names. It is read as tokens, so a macro's arguments count, and comments and strings do not.

use std::path::Path;

use itertools::Itertools;
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// A path from the crate's root, without `crate`.
pub type ModulePath = Vec<String>;

pub struct Source {
    /// From `src/`.
    pub file: String,
    pub module: ModulePath,
    pub tokens: Vec<String>,
}

impl Source {
    pub fn new(file: &str, text: &str) -> Source {
        let stem = Path::new(file).with_extension("");
        let parts = stem.iter().map(|part| part.to_string_lossy().into_owned());
        let mut tokens = Vec::new();
        flatten(text.parse().unwrap_or_else(|error| panic!("{file}: {error}")), &mut tokens);
        let module = parts.filter(|part| !["mod", "lib"].contains(&part.as_str())).collect();
        Source { file: file.to_owned(), module, tokens }
    }

    /// Every path that starts with `crate` or `super`, in a `use` or anywhere else.
    pub fn paths(&self) -> Vec<ModulePath> {
        let mut paths = Vec::new();
        // For each open brace, the name of the inline module that it starts, if it does.
        let mut braces: Vec<Option<&String>> = Vec::new();
        let mut rest = &self.tokens[..];
        while let [first, after @ ..] = rest {
            rest = match after {
                [next, ..] if next == "::" && (first == "crate" || first == "super") => {
                    let here = self.module.iter().chain(braces.iter().copied().flatten()).cloned().collect();
                    read_tree(rest, here, &mut paths)
                }
                [name, brace, body @ ..] if first == "mod" && brace == "{" => {
                    braces.push(Some(name));
                    body
                }
                _ => {
                    match first.as_str() {
                        "{" => braces.push(None),
                        "}" => drop(braces.pop()),
                        _ => {}
                    }
                    after
                }
            };
        }
        paths
    }

    pub fn declared_types(&self) -> impl Iterator<Item = &String> {
        let declares = |word: &str| ["struct", "enum", "trait"].contains(&word);
        self.tokens.iter().tuple_windows().filter(move |(word, _)| declares(word)).map(|(_, name)| name)
    }

    /// The types of the `impl` blocks that are not of a trait.
    pub fn extended_types(&self) -> impl Iterator<Item = &String> {
        let starts_item = |before: &str| [";", "{", "}", "]"].contains(&before);
        let starts = (0..self.tokens.len())
            .filter(move |&at| self.tokens[at] == "impl" && (at == 0 || starts_item(&self.tokens[at - 1])));
        starts.filter_map(|at| {
            let header = self.tokens[at..].iter().take_while(|token| *token != "{" && *token != "where");
            let mut depth = 0;
            let outside_generics = header.filter(|token| {
                depth += i32::from(*token == "<") - i32::from(*token == ">");
                depth == 0 && *token != ">"
            });
            let words = outside_generics.collect_vec();
            words.last().copied().filter(|_| words.iter().all(|word| *word != "for"))
        })
    }
}

/// `::` and `->` become one token each, and a group becomes its brackets and its contents.
fn flatten(stream: TokenStream, tokens: &mut Vec<String>) {
    let mut joint = None;
    for tree in stream {
        match (&tree, joint.take()) {
            (TokenTree::Group(group), _) => {
                let [open, close] = match group.delimiter() {
                    Delimiter::Brace => ["{", "}"],
                    Delimiter::Bracket => ["[", "]"],
                    Delimiter::Parenthesis | Delimiter::None => ["(", ")"],
                };
                tokens.push(open.to_owned());
                flatten(group.stream(), tokens);
                tokens.push(close.to_owned());
            }
            (TokenTree::Punct(mark), Some(before))
                if matches!((before, mark.as_char()), (':', ':') | ('-', '>')) =>
            {
                tokens.last_mut().unwrap().push(mark.as_char());
            }
            (TokenTree::Punct(mark), _) => {
                joint = (mark.spacing() == Spacing::Joint).then(|| mark.as_char());
                tokens.push(mark.to_string());
            }
            _ => tokens.push(tree.to_string()),
        }
    }
}

/// Adds each path of `a::{b, c::d as e}`, followed from `path`, and returns the tokens after it.
fn read_tree<'t>(tokens: &'t [String], mut path: ModulePath, paths: &mut Vec<ModulePath>) -> &'t [String] {
    let (first, mut rest) = tokens.split_first().unwrap();
    match first.as_str() {
        "{" => {
            while rest[0] != "}" {
                rest = match rest[0].as_str() {
                    "," => &rest[1..],
                    "as" => &rest[2..],
                    _ => read_tree(rest, path.clone(), paths),
                };
            }
            return &rest[1..];
        }
        "crate" => path.clear(),
        "super" => drop(path.pop()),
        "self" => {}
        _ => path.push(first.clone()),
    }
    match rest {
        [next, rest @ ..] if next == "::" => read_tree(rest, path, paths),
        _ => {
            paths.push(path);
            rest
        }
    }
}
