//! The statements of a function or a macro.

use std::ops::Range;

use super::scopes::Scope;

/// What is nested more deeply is not read.
const DEEPEST: u32 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placing {
    InBlock,
    /// It is the whole body of an `if` or a loop, without braces.
    Alone,
}

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub tokens: Range<usize>,
    /// Its own tokens, without those of its bodies. There is at least one.
    pub head: Range<usize>,
    pub placing: Placing,
    /// The first token inside each of its bodies.
    pub bodies: Vec<usize>,
    pub context: Context,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Context {
    /// How many loops it is in.
    pub loops: u32,
    /// It is in a lambda, or in a block that is an expression.
    pub is_in_expression: bool,
    depth: u32,
}

pub(super) fn statements(scope: &Scope) -> Vec<Statement> {
    let mut reader = Reader { scope, found: Vec::new() };
    reader.block(0..scope.tokens.len(), Context::default());
    reader.found
}

struct Reader<'a> {
    scope: &'a Scope,
    found: Vec<Statement>,
}

impl Reader<'_> {
    fn block(&mut self, Range { mut start, end }: Range<usize>, context: Context) {
        while start < end {
            start = self.statement(start, end, Placing::InBlock, context);
        }
    }

    /// Reads the one at `at`, and gives the token after it.
    fn statement(&mut self, at: usize, end: usize, placing: Placing, context: Context) -> usize {
        if at >= end || context.depth > DEEPEST {
            return end;
        }
        let (scope, inner) = (self.scope, Context { depth: context.depth + 1, ..context });
        let looping = Context { loops: context.loops + 1, ..inner };
        let past = |open: usize| end.min(scope.closer(open) + 1);
        let mut bodies = Vec::new();
        let mut body = |reader: &mut Self, at: usize, context| {
            bodies.push(at + usize::from(scope.text(at) == "{"));
            reader.statement(at, end, Placing::Alone, context)
        };
        let (head, next) = match (scope.text(at), scope.text(at + 1)) {
            ("{", _) => {
                self.block(at + 1..scope.closer(at).min(end), inner);
                return past(at);
            }
            (";", _) => return at + 1,
            ("else" | "try", _) => return self.statement(at + 1, end, Placing::Alone, inner),
            ("catch", "(") => return self.statement(past(at + 1), end, Placing::Alone, inner),
            ("case", _) | (_, ":") => {
                let next = (at..end).find(|&it| scope.text(it) == ":").map_or(end, |colon| colon + 1);
                return if placing == Placing::InBlock {
                    next
                } else {
                    self.statement(next, end, placing, inner)
                };
            }
            ("if", "(" | "constexpr") => {
                let open = at + 1 + usize::from(scope.text(at + 1) != "(");
                let head = at..if open < end { past(open) } else { end };
                let next = body(self, head.end, inner);
                (
                    head,
                    if next < end && scope.text(next) == "else" { body(self, next + 1, inner) } else { next },
                )
            }
            ("switch", "(") => (at..past(at + 1), body(self, past(at + 1), inner)),
            // A macro that is followed by a block is taken for a loop.
            (word, "(") if matches!(word, "while" | "for") || self.heads_a_block(at) => {
                (at..past(at + 1), body(self, past(at + 1), looping))
            }
            ("do", _) => {
                let tail = body(self, at + 1, looping);
                if tail >= end {
                    return end;
                }
                let next = self.expression(tail, end, inner);
                (tail..next, next)
            }
            _ => {
                let next = self.expression(at, end, inner);
                (at..next, next)
            }
        };
        self.found.push(Statement { tokens: at..next, head, placing, bodies, context });
        next
    }

    fn heads_a_block(&self, at: usize) -> bool {
        self.scope.is_call(at + 1) && self.scope.text(self.scope.closer(at + 1) + 1) == "{"
    }

    /// Reads the blocks inside what runs to a semicolon, and gives the token after that.
    fn expression(&mut self, start: usize, end: usize, context: Context) -> usize {
        let (scope, mut at) = (self.scope, start);
        while at < end {
            match scope.text(at) {
                ";" if scope.opener(at) == scope.opener(start) => return at + 1,
                "{" => {
                    let inside = at + 1..scope.closer(at).min(end);
                    at = inside.end;
                    if inside.clone().any(|it| scope.text(it) == ";") {
                        self.block(inside, Context { is_in_expression: true, ..context });
                    }
                }
                _ => {}
            }
            at += 1;
        }
        end
    }
}
