//! The parser's place in its tokens, and its complaints.

use super::lexer::{self, Token, TokenKind};
use super::{Block, Name};
use crate::read::input::yaml::Node;
use crate::read::input::{ErrorKind, InputError, Source, Span, limits};
use crate::read::lang::too_deep;

pub(in crate::read::lang) struct Parser<'a> {
    pub(super) source: &'a Source,
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: usize,
    /// The end of a line ends a complete statement, unless it is inside brackets.
    pub(super) lines_matter: bool,
    pub(super) block: Block<'a>,
}

impl<'a> Parser<'a> {
    /// `what` finishes the sentence "expected …". `budget` is the tokens that the file has left.
    pub(in crate::read::lang) fn new(
        node: &'a Node,
        what: &str,
        budget: &mut usize,
    ) -> Result<Parser<'a>, InputError> {
        let code = node.code(what)?;
        let tokens = lexer::tokens(&code, budget)?;
        Ok(Parser {
            source: code.source,
            tokens,
            next: 0,
            depth: 0,
            lines_matter: false,
            block: Block::default(),
        })
    }

    pub(super) fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub(super) fn ahead(&self, by: usize) -> Token<'a> {
        self.tokens[(self.next + by).min(self.tokens.len() - 1)]
    }

    /// The next token's text if it can continue the statement, and else nothing.
    pub(super) fn continuation(&self) -> &'a str {
        let token = self.peek();
        if token.starts_line && self.lines_matter { "" } else { token.text }
    }

    pub(super) fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.next += usize::from(token.kind != TokenKind::End);
        token
    }

    /// From `start` to the last token that was taken.
    pub(super) fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.next.saturating_sub(1)].span)
    }

    pub(in crate::read::lang) fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.next += usize::from(found);
        found
    }

    pub(in crate::read::lang) fn expect(&mut self, text: &str) -> Result<(), InputError> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub(in crate::read::lang) fn at_end(&self) -> bool {
        self.peek().kind == TokenKind::End
    }

    pub(in crate::read::lang) fn finish(&self) -> Result<(), InputError> {
        if self.at_end() { Ok(()) } else { Err(self.unexpected("nothing more")) }
    }

    pub(in crate::read::lang) fn name(&mut self, what: &str) -> Result<Name<'a>, InputError> {
        let Token { kind: TokenKind::Name, text, span, .. } = self.peek() else {
            return Err(self.unexpected(what));
        };
        self.advance();
        Ok(Name { text, span })
    }

    /// Items with commas between them, up to and with `close`.
    pub(in crate::read::lang) fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, InputError>,
    ) -> Result<Vec<T>, InputError> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if self.peek().text != close && !self.eat(",") {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    /// Every recursion of the parser goes through here, so that no input overflows the stack.
    pub(super) fn nested<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T, InputError>,
    ) -> Result<T, InputError> {
        if self.depth >= limits::NESTING {
            return Err(too_deep(self.source, self.peek().span));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub(super) fn bracketed<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T, InputError>,
    ) -> Result<T, InputError> {
        let outside = std::mem::replace(&mut self.lines_matter, false);
        let parsed = self.nested(parse);
        self.lines_matter = outside;
        parsed
    }

    pub(super) fn error(&self, span: Span, message: impl Into<String>) -> InputError {
        self.source.error(ErrorKind::Syntax, span, message)
    }

    pub(super) fn unexpected(&self, expected: &str) -> InputError {
        let token = self.peek();
        let (found, help) = match token.text {
            "" => ("the end".to_owned(), "finish this, or check the indentation of the next line"),
            text => (
                format!("`{text}`"),
                match text {
                    "=" => {
                        "write `==` to compare; an assignment inside an expression needs its own parentheses"
                    }
                    "->" => {
                        "there are no pointers or structures: use an array for each field, as in `next[p]`"
                    }
                    "and" | "or" | "not" => "write `&&`, `||` and `!`",
                    ":" => {
                        "if this is a key, indent it less; there are no labels, and a local is `thread.local`"
                    }
                    "else" => "this `else` has no `if`: check the braces before it",
                    _ if token.kind == TokenKind::Keyword => "this word is a keyword, and cannot be a name",
                    _ => "check for a missing operator, bracket or `;` just before this",
                },
            ),
        };
        self.error(token.span, format!("expected {expected}, found {found}")).help(help)
    }
}
