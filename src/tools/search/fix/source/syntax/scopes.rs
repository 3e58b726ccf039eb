//! A file as its functions, its macros and the rest.

use std::ops::{Range, RangeInclusive};

use itertools::Itertools;

use super::statements::{Statement, statements};
use super::tokens::{Token, tokens};

/// The words that a bracket may follow without being a call.
const NOT_CALLED: [&str; 11] = [
    "if",
    "while",
    "for",
    "switch",
    "return",
    "else",
    "do",
    "__extension__",
    "__attribute__",
    "noexcept",
    "throw",
];
const SPECIFIERS: [&str; 5] = ["static", "inline", "__inline", "__inline__", "extern"];
const INTEGERS: [&str; 6] = ["unsigned", "signed", "char", "short", "int", "long"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ScopeKind {
    /// With the type that it returns, if that is plain to see.
    Function(Option<String>),
    Macro {
        takes_arguments: bool,
    },
    /// All that is in no function's body and in no macro.
    Outside,
}

#[derive(Debug)]
pub(crate) struct Scope {
    pub name: String,
    pub kind: ScopeKind,
    pub parameters: Vec<String>,
    /// A function's include its braces.
    pub tokens: Vec<Token>,
    pub statements: Vec<Statement>,
    /// The offset at which a macro's body starts, or would.
    pub start: usize,
    pub line: u32,
    /// For an opening bracket its partner, or else the number of tokens.
    closers: Vec<usize>,
    /// The opening bracket that each token is directly inside.
    openers: Vec<Option<usize>>,
}

/// A call that a token is inside.
pub(crate) struct Call {
    /// The token of the callee's name.
    pub name: usize,
    pub argument: usize,
    pub arguments: usize,
}

pub(crate) fn scopes(text: &[u8]) -> Vec<Scope> {
    let read = tokens(text);
    let whole = Scope::new(String::new(), ScopeKind::Outside, Vec::new(), read.code);
    let (mut all, mut outside) = (Vec::new(), Vec::new());
    let (mut at, mut head) = (0, 0);
    while at < whole.tokens.len() {
        if let Some(function) = whole.function(head..at) {
            at += function.tokens.len();
            head = at;
            all.push(function);
            continue;
        }
        outside.push(whole.tokens[at].clone());
        if matches!(whole.text(at), ";" | "{" | "}") {
            head = at + 1;
        }
        at += 1;
    }
    all.extend(read.macros.into_iter().map(Scope::of_macro));
    all.push(Scope::new(String::new(), ScopeKind::Outside, Vec::new(), outside));
    all
}

impl Scope {
    fn new(name: String, kind: ScopeKind, parameters: Vec<String>, tokens: Vec<Token>) -> Scope {
        let (mut closers, mut openers) = (vec![tokens.len(); tokens.len()], Vec::new());
        let mut open: Vec<usize> = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            if matches!(&*token.text, ")" | "]" | "}")
                && let Some(opener) = open.pop()
            {
                closers[opener] = at;
            }
            openers.push(open.last().copied());
            open.extend(matches!(&*token.text, "(" | "[" | "{").then_some(at));
        }
        let (start, line) = tokens.first().map_or((0, 0), |first| (first.start, first.line));
        let statements = Vec::new();
        Scope { name, kind, parameters, tokens, statements, start, line, closers, openers }.with_statements()
    }

    fn with_statements(self) -> Scope {
        if self.kind == ScopeKind::Outside { self } else { Scope { statements: statements(&self), ..self } }
    }

    fn of_macro(mut tokens: Vec<Token>) -> Scope {
        let takes_arguments = tokens.get(1).is_some_and(|it| it.text == "(" && it.start == tokens[0].end);
        let close = tokens.iter().position(|it| it.text == ")").filter(|_| takes_arguments).unwrap_or(0);
        let body = tokens.split_off(close + 1);
        let parameters = tokens[1..].iter().filter(|it| it.is_word()).map(|it| it.text.clone()).collect();
        let scope =
            Scope::new(tokens[0].text.clone(), ScopeKind::Macro { takes_arguments }, parameters, body);
        Scope { start: tokens[close].end, line: tokens[0].line, ..scope }
    }

    /// The function whose body starts right after these tokens, if one does.
    fn function(&self, head: Range<usize>) -> Option<Scope> {
        let body = head.end;
        if self.text(body) != "{" || head.is_empty() {
            return None;
        }
        let is_level = |at: &usize| self.openers[*at] == self.openers[body];
        let open = head.clone().filter(is_level).rfind(|&at| self.is_call(at))?;
        let mut after = (self.closer(open) + 1..body).filter(is_level).map(|at| self.text(at));
        if after.any(|word| matches!(word, "struct" | "class" | "union" | "enum" | "namespace" | "=")) {
            return None;
        }
        let name_of = |part: Range<usize>| {
            let declared = self.tokens[part].iter().take_while(|it| it.text != "=");
            declared.filter(|it| it.is_word()).last().map(|it| it.text.clone()).unwrap_or_default()
        };
        let kind = ScopeKind::Function(plain_type(self.tokens.get(head.start..open - 1).unwrap_or_default()));
        let parameters = self.arguments(open).into_iter().map(name_of).collect();
        let tokens = self.tokens[body..self.tokens.len().min(self.closer(body) + 1)].to_vec();
        Some(Scope::new(self.text(open - 1).to_owned(), kind, parameters, tokens))
    }

    /// Empty outside the scope.
    pub(crate) fn text(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| &token.text)
    }

    /// The text `back` tokens before.
    pub(crate) fn before(&self, at: usize, back: usize) -> &str {
        at.checked_sub(back).map_or("", |at| self.text(at))
    }

    pub(crate) fn closer(&self, opener: usize) -> usize {
        self.closers[opener]
    }

    pub(crate) fn opener(&self, at: usize) -> Option<usize> {
        self.openers[at]
    }

    pub(crate) fn is_macro(&self) -> bool {
        matches!(self.kind, ScopeKind::Macro { .. })
    }

    /// Whether this token opens a call's arguments.
    pub(crate) fn is_call(&self, at: usize) -> bool {
        self.text(at) == "("
            && at > 0
            && self.tokens[at - 1].is_word()
            && !NOT_CALLED.contains(&self.text(at - 1))
    }

    pub(crate) fn arguments(&self, open: usize) -> Vec<Range<usize>> {
        let close = self.closer(open);
        let commas = (open + 1..close).filter(|&at| self.text(at) == "," && self.openers[at] == Some(open));
        let ends = [open].into_iter().chain(commas).chain([close]);
        ends.tuple_windows().map(|(from, to)| from + 1..to).filter(|_| close > open + 1).collect()
    }

    /// The innermost.
    pub(crate) fn call_around(&self, at: usize) -> Option<Call> {
        let around = std::iter::successors(self.openers[at], |&open| self.openers[open]);
        let open = around.take_while(|&open| self.text(open) == "(").find(|&open| self.is_call(open))?;
        let arguments = self.arguments(open);
        let argument = arguments.iter().position(|it| it.contains(&at))?;
        Some(Call { name: open - 1, argument, arguments: arguments.len() })
    }

    /// Of tokens that there are.
    pub(crate) fn lines(&self, tokens: &Range<usize>) -> RangeInclusive<u32> {
        self.tokens[tokens.start].line..=self.tokens[tokens.end - 1].line
    }

    /// The lines to which a compiler may put down what a token does.
    pub(crate) fn lines_around(&self, at: usize) -> RangeInclusive<u32> {
        let heads = self.statements.iter().map(|it| &it.head).filter(|head| head.contains(&at));
        self.lines(heads.min_by_key(|head| head.len()).unwrap_or(&(at..at + 1)))
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().filter(|token| token.is_word()).map(|token| &*token.text)
    }
}

/// The type in what comes before a function's name, unless a macro or anything else may be part of it.
fn plain_type(head: &[Token]) -> Option<String> {
    let parts = head.iter().filter(|it| !SPECIFIERS.contains(&&*it.text)).collect_vec();
    let stars = parts.iter().rev().take_while(|it| it.text == "*").count();
    let words = parts[..parts.len() - stars].iter().map(|it| &*it.text).collect_vec();
    let is_plain = match words[..] {
        [] => false,
        [_] | ["struct" | "enum" | "union", _] => parts[0].is_word(),
        _ => words.iter().all(|word| INTEGERS.contains(word)),
    };
    is_plain.then(|| format!("{} {}", words.join(" "), "*".repeat(stars)))
}
