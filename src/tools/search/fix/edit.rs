//! Changes to a test's text that keep its layout, its comments and its line ends.

use std::ops::Range;

use itertools::Itertools;

use crate::read::input::{Source, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Edit {
    range: Range<usize>,
    text: String,
}

/// What stands on a span's first line before it, and on its last line after it.
fn surroundings(source: &Source, span: Span) -> (&str, &str) {
    let (before, after) = (&source.text()[..span.start as usize], &source.text()[span.end as usize..]);
    (before.rsplit('\n').next().unwrap_or_default(), after.split('\n').next().unwrap_or_default())
}

impl Edit {
    pub(super) fn replace(span: Span, text: impl Into<String>) -> Edit {
        Edit { range: span.range(), text: text.into() }
    }

    pub(super) fn insert(at: usize, text: String) -> Edit {
        Edit { range: at..at, text }
    }

    /// Puts a call before a statement: on a line of its own, if the statement starts one.
    pub(super) fn before(source: &Source, statement: Span, call: &str) -> Edit {
        let (indent, _) = surroundings(source, statement);
        let gap = if indent.trim().is_empty() { format!("\n{indent}") } else { " ".to_owned() };
        Edit::insert(statement.start as usize, format!("{call};{gap}"))
    }

    pub(super) fn after(source: &Source, statement: Span, call: &str) -> Edit {
        let ((indent, rest), end) = (surroundings(source, statement), statement.end as usize);
        if indent.trim().is_empty() && (rest.trim().is_empty() || rest.trim().starts_with("//")) {
            return Edit::insert(end + rest.len(), format!("\n{indent}{call};"));
        }
        let separator = if source.slice(statement).ends_with([';', '}']) { "" } else { ";" };
        Edit::insert(end, format!("{separator} {call};"))
    }

    /// Takes the statement's line with it, if nothing else is there.
    pub(super) fn remove(source: &Source, statement: Span) -> Edit {
        let ((indent, rest), Range { start, end }) = (surroundings(source, statement), statement.range());
        let range = match (indent.trim().is_empty(), rest.trim().is_empty()) {
            (true, true) => (start - indent.len()).saturating_sub(1)..end + rest.len(),
            (false, true) => start - (indent.len() - indent.trim_end().len())..end,
            (_, false) => start..end + rest.len() - rest.trim_start().len(),
        };
        Edit { range, text: String::new() }
    }
}

/// An insertion that falls inside a removed range goes to that range's start.
pub(super) fn apply<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let (mut edited, mut done) = (String::new(), 0);
    for edit in edits.into_iter().sorted_by_key(|edit| (edit.range.start, edit.range.end)) {
        edited += &text[done..edit.range.start.max(done)];
        edited += &edit.text;
        done = done.max(edit.range.end);
    }
    edited + &text[done..]
}

/// How a file was saved, where its [`Source`] differs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Saved {
    byte_order_mark: bool,
    crlf: bool,
}

impl Saved {
    /// None for another encoding than UTF-8, or for mixed line ends.
    pub(crate) fn of(source: &Source, bytes: &[u8]) -> Option<Saved> {
        let saved =
            Saved { byte_order_mark: bytes.starts_with("\u{feff}".as_bytes()), crlf: bytes.contains(&b'\r') };
        (saved.restore(source.text()).as_bytes() == bytes).then_some(saved)
    }

    pub(super) fn restore(self, text: &str) -> String {
        let mark = if self.byte_order_mark { "\u{feff}" } else { "" };
        format!("{mark}{}", if self.crlf { text.replace('\n', "\r\n") } else { text.to_owned() })
    }
}

pub(super) fn unified_diff(source: &Source, old: &str, new: &str) -> String {
    let path = source.path().to_string_lossy();
    let path = crate::base::text::one_line(&path);
    similar::TextDiff::from_lines(old, new).unified_diff().header(&path, &path).to_string()
}
