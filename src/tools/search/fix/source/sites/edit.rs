//! A site's change as edits of bytes, which keep the file's indentation and line ends.

use std::ops::Range;

use itertools::Itertools;

use super::spelling::Dialect;
use super::{ORDERS, Site};
use crate::program::Order;

/// Offsets are into the site's file.
pub(super) enum Form {
    /// An order by name. `word` is where its last token starts, and `statement` a fence that has only this.
    Literal {
        whole: Range<usize>,
        word: usize,
        siblings: Vec<Option<String>>,
        statement: Option<Range<usize>>,
    },
    /// A call that names no order. In C, its name then needs `_explicit`.
    Implicit {
        name_end: Option<usize>,
        close: usize,
        has_arguments: bool,
        has_failure: bool,
    },
    Before {
        statement: Range<usize>,
        braces: bool,
    },
    After {
        statement: Range<usize>,
    },
    Return {
        statement: Range<usize>,
        braces: bool,
        c_type: String,
        variable: String,
    },
    /// In an empty body.
    Inside {
        at: usize,
        end: &'static str,
    },
    /// Around the body of a macro.
    Around {
        span: Range<usize>,
        body: Body,
        is_after: bool,
    },
}

#[derive(Clone)]
pub(super) enum Body {
    Statement,
    Void,
    Value { c_type: &'static str, variable: String },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Every line keeps its number, so that a failure's lines are those of the original.
    Numbered,
    /// A new statement gets its own line.
    Tidy,
}

/// The order of edits at one offset, so that what they open and close nests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    CloseInner,
    CloseOuter,
    Between,
    OpenOuter,
    OpenInner,
    Replace,
}

pub(crate) struct Edit {
    range: Range<usize>,
    turn: Turn,
    text: String,
}

fn insert(at: usize, turn: Turn, text: impl Into<String>) -> Edit {
    Edit { range: at..at, turn, text: text.into() }
}

fn replace(range: Range<usize>, text: impl Into<String>) -> Edit {
    Edit { range, turn: Turn::Replace, text: text.into() }
}

pub(crate) fn apply(text: &[u8], edits: Vec<Edit>) -> Vec<u8> {
    let (mut edited, mut done) = (Vec::with_capacity(text.len()), 0);
    for edit in edits.into_iter().sorted_by_key(|edit| (edit.range.start, edit.turn)) {
        edited.extend(&text[done..edit.range.start.max(done)]);
        edited.extend(edit.text.bytes());
        done = done.max(edit.range.end);
    }
    edited.extend(&text[done..]);
    edited
}

/// The lines of a statement that starts its first.
struct Lines {
    start: usize,
    indent: String,
    line_end: &'static str,
    /// Past the last, if nothing but a comment follows the statement there.
    end: Option<usize>,
    has_comment: bool,
}

impl Lines {
    /// None in a macro, whose lines are continued.
    fn of(text: &[u8], statement: &Range<usize>) -> Option<Lines> {
        let start = text[..statement.start].iter().rposition(|&byte| byte == b'\n')? + 1;
        let indent =
            std::str::from_utf8(&text[start..statement.start]).ok().filter(|it| it.trim().is_empty())?;
        let rest = text[statement.end..].split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        let (trimmed, is_crlf) = (rest.trim_ascii(), text[..start].ends_with(b"\r\n"));
        if text[..start - 1 - usize::from(is_crlf)].ends_with(b"\\") || trimmed.ends_with(b"\\") {
            return None;
        }
        let comment_end = trimmed.windows(2).position(|pair| pair == b"*/").map(|at| at + 2);
        let has_comment =
            trimmed.starts_with(b"//") || (trimmed.starts_with(b"/*") && comment_end == Some(trimmed.len()));
        let is_last = rest.ends_with(b"\n") && (trimmed.is_empty() || has_comment);
        let (indent, line_end) = (indent.to_owned(), if is_crlf { "\r\n" } else { "\n" });
        Some(Lines {
            start,
            indent,
            line_end,
            end: is_last.then_some(statement.end + rest.len()),
            has_comment,
        })
    }

    fn line(&self, statement: &str) -> String {
        format!("{}{statement};{}", self.indent, self.line_end)
    }
}

impl Site {
    /// What gives it this order, which is not its own. `text` is its file's.
    pub(crate) fn edits(&self, order: Order, text: &[u8], dialect: Dialect, layout: Layout) -> Vec<Edit> {
        use Turn::{Between, CloseInner, CloseOuter, OpenInner, OpenOuter};
        let fence = dialect.fence(order);
        let lines = |statement| Lines::of(text, statement).filter(|_| layout == Layout::Tidy);
        match &self.form {
            Form::Literal { statement: Some(statement), .. } if order == Order::Relaxed => {
                match lines(statement) {
                    Some(Lines { start, end: Some(end), has_comment: false, .. }) => {
                        vec![replace(start..end, "")]
                    }
                    _ => vec![replace(statement.clone(), "")],
                }
            }
            Form::Literal { whole, word, siblings, .. } => {
                match ORDERS
                    .iter()
                    .zip(siblings)
                    .find_map(|(it, name)| name.as_ref().filter(|_| *it == order))
                {
                    Some(name) => vec![replace(*word..whole.end, name)],
                    None => vec![replace(whole.clone(), dialect.order(order))],
                }
            }
            Form::Implicit { .. } => {
                let on_failure = if order.acquires() { Order::Acquire } else { Order::Relaxed };
                self.explicit(&dialect.order(order), &dialect.order(on_failure))
            }
            Form::Before { statement, braces: true } => {
                vec![
                    insert(statement.start, OpenOuter, format!("{{ {fence}; ")),
                    insert(statement.end, CloseOuter, " }"),
                ]
            }
            Form::Before { statement, braces: false } => vec![match lines(statement) {
                Some(lines) => insert(lines.start, OpenOuter, lines.line(&fence)),
                None => insert(statement.start, OpenOuter, format!("{fence}; ")),
            }],
            Form::After { statement } => vec![match lines(statement) {
                Some(lines @ Lines { end: Some(end), .. }) => insert(end, Between, lines.line(&fence)),
                _ => insert(statement.end, Between, format!(" {fence};")),
            }],
            Form::Return { statement, braces, c_type, variable } => {
                let (open, close) = if *braces { ("{ ", " }") } else { ("", "") };
                let keyword = statement.start..statement.start + "return".len();
                let rest = match lines(statement).filter(|_| !braces) {
                    Some(lines @ Lines { end: Some(end), .. }) => insert(
                        end,
                        CloseInner,
                        lines.line(&fence) + &lines.line(&format!("return {variable}")),
                    ),
                    _ => insert(statement.end, CloseInner, format!(" {fence}; return {variable};{close}")),
                };
                vec![replace(keyword, format!("{open}{c_type}{variable} =")), rest]
            }
            Form::Inside { at, end } => vec![insert(*at, Between, format!(" {fence}{end}"))],
            Form::Around { span, body, is_after } => {
                let (open, close) = match (body, is_after) {
                    (Body::Statement, false) => (format!("do {{ {fence}; "), "; } while (0)".to_owned()),
                    (Body::Statement, true) => ("do { ".to_owned(), format!("; {fence}; }} while (0)")),
                    (_, false) => (format!("({fence}, "), ")".to_owned()),
                    (Body::Void, true) => ("(".to_owned(), format!(", {fence})")),
                    (Body::Value { c_type, variable }, true) => (
                        format!("__extension__({{ {c_type}{variable} = "),
                        format!("; {fence}; {variable}; }})"),
                    ),
                };
                let turns = if *is_after { (OpenInner, CloseInner) } else { (OpenOuter, CloseOuter) };
                vec![insert(span.start, turns.0, open), insert(span.end, turns.1, close)]
            }
        }
    }

    /// What makes the program trap when it comes to this order. A gap has none.
    pub(crate) fn trap(&self, dialect: Dialect) -> Vec<Edit> {
        const TRAP: &str = "(__builtin_trap(), ";
        let strongest = dialect.order(Order::SeqCst);
        match &self.form {
            Form::Literal { whole, .. } => {
                vec![insert(whole.start, Turn::OpenInner, TRAP), insert(whole.end, Turn::CloseInner, ")")]
            }
            _ => self.explicit(&format!("{TRAP}{strongest})"), &strongest),
        }
    }

    fn explicit(&self, order: &str, on_failure: &str) -> Vec<Edit> {
        let Form::Implicit { name_end, close, has_arguments, has_failure } = self.form else {
            return Vec::new();
        };
        let arguments =
            has_arguments.then_some("").into_iter().chain([order]).chain(has_failure.then_some(on_failure));
        let arguments = insert(close, Turn::Between, arguments.format(", ").to_string());
        name_end.map(|at| insert(at, Turn::CloseInner, "_explicit")).into_iter().chain([arguments]).collect()
    }
}
