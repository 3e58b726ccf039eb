//! Finds the calls of an operation in the text of a program's files, and puts text around them.
//!
//! The text is not preprocessed, so a call that the build leaves out is found too.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use itertools::Itertools;

use crate::base::error::Error;
use crate::tools::search::fix::{Owner, Scope, ScopeKind, Version, scopes};

#[derive(Clone, Debug)]
pub(super) struct Call {
    pub file: PathBuf,
    pub line: u32,
    /// The function or the macro that it is in.
    pub holder: String,
    /// Its line.
    pub code: String,
    pub bytes: Range<usize>,
}

pub(super) struct Calls {
    /// By file and place.
    pub all: Vec<Call>,
    texts: BTreeMap<PathBuf, Vec<u8>>,
}

impl Calls {
    /// `inputs` are all that the compilers read.
    pub(super) fn read(inputs: &[PathBuf], names: &[String]) -> Result<Calls, Error> {
        let paths = inputs.iter().filter_map(|input| input.canonicalize().ok());
        let read = |path: PathBuf| match std::fs::read(&path) {
            Ok(text) => Ok((path, text)),
            Err(cause) => Err(Error::input(format!("cannot read {}: {cause}", path.display()))),
        };
        let texts =
            paths.unique().filter(|path| Owner::of(path) != Owner::Compiler).map(read).try_collect()?;
        Ok(Calls::among(texts, names))
    }

    fn among(texts: BTreeMap<PathBuf, Vec<u8>>, names: &[String]) -> Calls {
        let mut names: BTreeSet<String> = names.iter().cloned().collect();
        loop {
            let is_named = |text: &[u8]| {
                let text = String::from_utf8_lossy(text);
                names.iter().any(|name| text.contains(name))
            };
            let files = texts.iter().filter(|(_, text)| is_named(text));
            let files = files.map(|(path, text)| (path, text, scopes(text))).collect_vec();
            let aliases = files.iter().flat_map(|(.., scopes)| scopes).filter(|it| is_alias(it, &names));
            let aliases = aliases.map(|scope| scope.name.clone()).collect_vec();
            if aliases.is_empty() {
                let calls = files.iter().flat_map(|(path, text, scopes)| {
                    scopes.iter().flat_map(|scope| calls_in(scope, &names)).map(|(scope, line, bytes)| Call {
                        file: path.to_path_buf(),
                        line,
                        holder: scope.name.clone(),
                        code: line_of(text, line),
                        bytes,
                    })
                });
                let all =
                    calls.sorted_by_key(|call| (call.file.clone(), call.line, call.bytes.end)).collect();
                return Calls { all, texts };
            }
            names.extend(aliases);
        }
    }

    /// The files, with each call that `opening` has statements for in a block after them. No line moves.
    pub(super) fn wrapped(&self, opening: impl Fn(usize) -> Option<String>) -> Version {
        let mut insertions: BTreeMap<&PathBuf, Vec<(usize, String)>> = BTreeMap::new();
        for (index, call) in self.all.iter().enumerate() {
            let Some(opening) = opening(index) else { continue };
            let own =
                [(call.bytes.start, format!(" __extension__({{ {opening}")), (call.bytes.end, "; })".into())];
            insertions.entry(&call.file).or_default().extend(own);
        }
        let edited = insertions.into_iter().map(|(path, insertions)| {
            let mut text = self.texts[path].clone();
            // Of two calls that start together, the outer one comes later, and so ends up in front.
            for (at, words) in insertions.into_iter().sorted_by_key(|(at, _)| std::cmp::Reverse(*at)) {
                text.splice(at..at, words.bytes());
            }
            (path.clone(), text)
        });
        Version::of(edited.collect())
    }
}

/// Whether it is a macro that is only another name for the operation.
fn is_alias(scope: &Scope, names: &BTreeSet<String>) -> bool {
    scope.kind == ScopeKind::Macro { takes_arguments: false }
        && scope.tokens.len() == 1
        && names.contains(scope.text(0))
        && !names.contains(&scope.name)
}

/// Each with its line and its bytes. The operation's own definition has none.
fn calls_in<'a>(scope: &'a Scope, names: &BTreeSet<String>) -> Vec<(&'a Scope, u32, Range<usize>)> {
    if scope.kind == ScopeKind::Outside || names.contains(&scope.name) {
        return Vec::new();
    }
    let opens = (0..scope.tokens.len()).filter(|&at| scope.is_call(at) && names.contains(scope.text(at - 1)));
    let call = |open: usize| {
        let (first, last) = (&scope.tokens[start(scope, open - 1)], scope.tokens.get(scope.closer(open))?);
        Some((scope, scope.tokens[open - 1].line, first.start..last.end))
    };
    opens.filter_map(call).collect()
}

/// The first token of a call whose name is at `at`: that of `slots[i]->turn.load` too.
fn start(scope: &Scope, mut at: usize) -> usize {
    let is_name =
        |at: usize| scope.tokens[at].is_word() && !matches!(scope.text(at), "return" | "else" | "do");
    loop {
        let follows_on = match scope.text(at) {
            "." | "->" | "[" => true,
            "(" => scope.is_call(at),
            "::" => at > 0 && is_name(at - 1),
            _ => matches!(scope.before(at, 1), "." | "->" | "::"),
        };
        if !follows_on || at == 0 {
            return at;
        }
        let opener = (0..at - 1).rfind(|&open| scope.closer(open) == at - 1);
        at = opener.unwrap_or(at - 1);
    }
}

fn line_of(text: &[u8], line: u32) -> String {
    let bytes = text.split(|&byte| byte == b'\n').nth(line as usize - 1).unwrap_or_default();
    String::from_utf8_lossy(bytes).split_whitespace().join(" ")
}
