//! From code to tokens.

use std::ops::Range;

use crate::read::input::yaml::Code;
use crate::read::input::{ErrorKind, InputError, Span, limits};

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
    pub starts_line: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    Name,
    Keyword,
    Number(u64),
    Symbol,
    End,
}

pub(in crate::read::lang) fn is_keyword(word: &str) -> bool {
    matches!(word, "if" | "else" | "while" | "do" | "for" | "break" | "continue" | "return" | "assert")
        || constant(word).is_some()
}

fn constant(word: &str) -> Option<u64> {
    match word {
        "true" => Some(1),
        "false" | "NULL" => Some(0),
        _ => None,
    }
}

/// Takes each token out of `budget`. The last one is [`TokenKind::End`].
pub(super) fn tokens<'a>(code: &Code<'a>, budget: &mut usize) -> Result<Vec<Token<'a>>, InputError> {
    let mut lexer = Lexer { code, at: 0 };
    let mut tokens: Vec<Token> = Vec::with_capacity(code.text.len().min(1024) / 2 + 1);
    loop {
        let blanks = lexer.at;
        lexer.skip_blanks()?;
        if lexer.at == code.text.len() {
            let end = tokens.last().map_or(code.span(0..0).start, |last| last.span.end);
            tokens.push(Token {
                kind: TokenKind::End,
                text: "",
                span: Span { start: end, end },
                starts_line: true,
            });
            return Ok(tokens);
        }
        let start = lexer.at;
        let kind = lexer.token()?;
        let span = code.span(start..lexer.at);
        *budget = budget.checked_sub(1).ok_or_else(|| {
            let message = format!("the file's code is past the limit of {} tokens", limits::TOKENS);
            code.source.error(ErrorKind::Limit, span, message).help("split the test")
        })?;
        let starts_line = code.text[blanks..start].contains('\n');
        tokens.push(Token { kind, text: &code.text[start..lexer.at], span, starts_line });
    }
}

struct Lexer<'c, 'a> {
    code: &'c Code<'a>,
    at: usize,
}

impl<'a> Lexer<'_, 'a> {
    fn rest(&self) -> &'a str {
        &self.code.text[self.at..]
    }

    fn error(&self, range: Range<usize>, message: impl Into<String>) -> InputError {
        self.code.source.error(ErrorKind::Syntax, self.code.span(range), message)
    }

    /// `# …` is a comment as in the YAML around the code, but `#define` is not one.
    fn skip_blanks(&mut self) -> Result<(), InputError> {
        loop {
            let rest = self.rest().trim_start();
            self.at = self.code.text.len() - rest.len();
            self.at += match rest.as_bytes() {
                [b'/', b'/', ..] | [b'#'] | [b'#', b' ' | b'\t' | b'\n' | b'#', ..] => {
                    rest.find('\n').unwrap_or(rest.len())
                }
                [b'/', b'*', ..] => match rest[2..].find("*/") {
                    Some(length) => length + "/**/".len(),
                    None => {
                        return Err(self
                            .error(self.at..self.at + 2, "this comment never ends")
                            .help("close it with `*/`"));
                    }
                },
                _ => return Ok(()),
            };
        }
    }

    fn token(&mut self) -> Result<TokenKind, InputError> {
        let (start, rest) = (self.at, self.rest());
        let word =
            &rest[..rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()];
        if word.is_empty() {
            self.at += symbol_length(rest.as_bytes()).ok_or_else(|| self.stray())?;
            return Ok(TokenKind::Symbol);
        }
        self.at += word.len();
        if word.len() > limits::NAME_BYTES {
            let message = format!("this word is past the limit of {} characters", limits::NAME_BYTES);
            return Err(self
                .code
                .source
                .error(ErrorKind::Limit, self.code.span(start..self.at), message)
                .help("shorten it"));
        }
        Ok(match constant(word) {
            Some(value) => TokenKind::Number(value),
            None if word.as_bytes()[0].is_ascii_digit() => TokenKind::Number(self.number(start, word)?),
            None if is_keyword(word) => TokenKind::Keyword,
            None => TokenKind::Name,
        })
    }

    fn number(&self, start: usize, word: &str) -> Result<u64, InputError> {
        let error = |message: String| self.error(start..self.at, message);
        let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
        let (radix, digits) = match digits.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
            [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
            _ => (10, digits),
        };
        let parsed = match digits.contains('_') {
            true => u64::from_str_radix(&digits.replace('_', ""), radix),
            false => u64::from_str_radix(digits, radix),
        };
        match parsed {
            Ok(value @ 8..) if radix == 10 && word.starts_with('0') => {
                Err(error(format!("`{word}` is octal in C, and decimal to most readers"))
                    .help(format!("write `{value}`, or use hexadecimal")))
            }
            Ok(value) => Ok(value),
            Err(cause) if *cause.kind() == std::num::IntErrorKind::PosOverflow => Err(error(format!(
                "`{word}` does not fit in 64 bits"
            ))
            .help("the largest value is 0xffffffffffffffff; write one of 128 bits as `pair(low, high)`")),
            Err(_) => Err(error(format!("`{word}` is not a number"))
                .help("write it as `42`, `42u`, `0x2a` or `0b101010`")),
        }
    }

    fn stray(&self) -> InputError {
        let character = self.rest().chars().next().unwrap_or_default();
        let help = match character {
            '#' => "there is no preprocessor: use `functions`, and start a comment with `//`",
            '"' | '\'' => "there are only integers, and no strings or characters",
            '\\' => r"write `&&` for `/\` and `||` for `\/`; to continue a line, end it with an operator",
            '\u{2010}'..='\u{2015}' | '\u{2212}' => "write an ASCII `-`",
            _ => "names are made of ASCII letters, digits and `_`",
        };
        let message = match character.is_ascii_graphic() {
            true => format!("unexpected character `{character}`"),
            false => format!("unexpected character U+{:04X}", u32::from(character)),
        };
        self.error(self.at..self.at + character.len_utf8(), message).help(help)
    }
}

fn symbol_length(rest: &[u8]) -> Option<usize> {
    match rest {
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => Some(3),
        [first @ (b'<' | b'>' | b'&' | b'|' | b'+' | b'-'), second, ..] if first == second => Some(2),
        [b'-', b'>', ..] => Some(2),
        [first, b'=', ..] if b"=!<>+-*/%&|^".contains(first) => Some(2),
        [first, ..] if b"=!<>+-*/%&|^~?:;,.()[]{}".contains(first) => Some(1),
        _ => None,
    }
}
