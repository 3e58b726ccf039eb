//! A position in a herd file. It always rests on a token, past any blanks and comments.

use std::ops::Range;

use crate::read::input::{ErrorKind, InputError, Source, limits};

pub(super) type Read<T> = Result<T, InputError>;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'t> {
    source: &'t Source,
    text: &'t str,
    at: usize,
    /// Where the last token ended.
    end: usize,
    /// In C code, where `(*p)` starts no comment.
    pub in_c: bool,
    depth: usize,
    /// The line of the byte at `counted`.
    line: u32,
    counted: usize,
}

impl<'t> Cursor<'t> {
    pub(super) fn new(source: &'t Source) -> Cursor<'t> {
        let text = source.text();
        let mut cursor = Cursor { source, text, at: 0, end: 0, in_c: false, depth: 0, line: 1, counted: 0 };
        cursor.advance(0);
        cursor
    }

    pub(super) fn at(&self) -> usize {
        self.at
    }

    pub(super) fn text(&self) -> &'t str {
        self.text
    }

    pub(super) fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub(super) fn line(&mut self) -> u32 {
        let passed = &self.text.as_bytes()[self.counted..self.at];
        self.line += passed.iter().filter(|&&byte| byte == b'\n').count() as u32;
        self.counted = self.at;
        self.line
    }

    /// Takes `bytes` as a token, and moves to the next.
    pub(super) fn advance(&mut self, bytes: usize) -> &'t str {
        let token = &self.text[self.at..self.at + bytes];
        self.at += bytes;
        self.end = self.at;
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            self.at += match rest {
                [b' ' | b'\n' | b'\t', ..] => 1,
                [b'(' | b'/', ..] if let Some(length) = self.comment_at(self.at) => length,
                _ => return token,
            };
        }
    }

    /// The length of the comment that starts at `at`. One that never ends is none, and so an error.
    fn comment_at(&self, at: usize) -> Option<usize> {
        match &self.text.as_bytes()[at..] {
            rest @ [b'(', b'*', ..] if !self.in_c => nested_comment(rest),
            [b'/', b'*', ..] => self.text[at + 2..].find("*/").map(|length| length + 4),
            [b'/', b'/', ..] => self.text[at..].find('\n').or(Some(self.text.len() - at)),
            _ => None,
        }
    }

    pub(super) fn at_unclosed_comment(&self) -> bool {
        self.rest().starts_with("/*") || (!self.in_c && self.rest().starts_with("(*"))
    }

    pub(super) fn skip_line(&mut self) {
        self.take_while(|byte| byte != b'\n');
    }

    /// `keep` must treat all bytes that are not ASCII alike.
    pub(super) fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'t str {
        self.advance(self.peek_while(keep).len())
    }

    fn peek_while(&self, keep: impl Fn(u8) -> bool) -> &'t str {
        let rest = self.rest();
        &rest[..rest.bytes().position(|byte| !keep(byte)).unwrap_or(rest.len())]
    }

    pub(super) fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// The name or number that is next. It is empty if there is none.
    pub(super) fn peek_word(&self) -> &'t str {
        self.peek_while(is_word)
    }

    #[inline]
    pub(super) fn eat(&mut self, symbol: &str) -> bool {
        let found = self.text.as_bytes()[self.at..].starts_with(symbol.as_bytes());
        if found {
            self.advance(symbol.len());
        }
        found
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    #[inline]
    pub(super) fn expect(&mut self, symbol: &str) -> Read<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    pub(super) fn name(&mut self, what: &str) -> Read<&'t str> {
        match self.peek_word() {
            word if word.is_empty() || word.as_bytes()[0].is_ascii_digit() => Err(self.expected(what)),
            word if word.len() > limits::NAME_BYTES => {
                Err(self.past_limit("letters in a name", limits::NAME_BYTES))
            }
            word => Ok(self.advance(word.len())),
        }
    }

    pub(super) fn number(&mut self) -> Read<u64> {
        self.long_number(false).map(|number| number as u64)
    }

    /// A negative one is in two's complement. Only if `wide` may it need more than 64 bits.
    pub(super) fn long_number(&mut self, wide: bool) -> Read<u128> {
        let mut after = *self;
        let negative = after.eat("-");
        let word = after.take_while(is_word).trim_end_matches(['u', 'U', 'l', 'L']);
        let magnitude = match word.as_bytes() {
            [b'0', b'x' | b'X', ..] => u128::from_str_radix(&word[2..], 16),
            [b'0', b'b' | b'B', ..] => u128::from_str_radix(&word[2..], 2),
            _ => word.parse(),
        };
        let bits = if wide { u128::BITS } else { u64::BITS };
        let magnitude = magnitude.ok().filter(|&magnitude| wide || magnitude <= u64::MAX.into());
        let magnitude =
            magnitude.ok_or_else(|| self.expected(&format!("a number of at most {bits} bits")))?;
        *self = after;
        Ok(if negative { magnitude.wrapping_neg() } else { magnitude })
    }

    /// Bounds the recursion of a parser. Each call is matched by one of `leave`.
    pub(super) fn enter(&mut self) -> Read<()> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            Err(self.past_limit("levels of nesting", limits::NESTING))
        } else {
            Ok(())
        }
    }

    pub(super) fn leave(&mut self) {
        self.depth -= 1;
    }

    /// From `start` to the end of the last token.
    pub(super) fn since(&self, start: usize) -> Range<usize> {
        start..self.end.max(start)
    }

    pub(super) fn error(
        &self,
        kind: ErrorKind,
        span: Range<usize>,
        message: impl Into<String>,
    ) -> InputError {
        self.source.error(kind, span, message)
    }

    /// An error about the next token.
    #[cold]
    pub(super) fn error_here(&self, kind: ErrorKind, message: impl Into<String>) -> InputError {
        let length = self.peek_word().len().max(self.rest().chars().next().map_or(0, char::len_utf8));
        self.error(kind, if length == 0 { self.end..self.end } else { self.at..self.at + length }, message)
    }

    #[cold]
    pub(super) fn expected(&self, what: &str) -> InputError {
        if self.at_unclosed_comment() {
            return self.error_here(ErrorKind::Syntax, "this comment never ends").help("close it");
        }
        let ending = if self.rest().is_empty() { ", but the file ends" } else { "" };
        self.error_here(ErrorKind::Syntax, format!("expected {what}{ending}"))
            .help("docs/herd.md describes the format")
    }

    #[cold]
    pub(super) fn past_limit(&self, what: &str, limit: usize) -> InputError {
        self.error_here(ErrorKind::Limit, format!("more than {limit} {what}")).help("make the test smaller")
    }
}

pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn nested_comment(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        (at, depth) = match text.get(at..at + 2)? {
            b"(*" => (at + 2, depth + 1),
            b"*)" => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}
