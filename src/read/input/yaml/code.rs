//! Code inside a YAML scalar, with the way back from each of its bytes to the file.

use std::ops::Range;

use crate::read::input::{Source, Span};

pub(crate) struct Code<'a> {
    pub source: &'a Source,
    pub text: &'a str,
    offsets: Offsets,
}

enum Offsets {
    /// The text is a slice of the file, from here.
    From(u32),
    /// The place of each byte, and of the end.
    Each(Vec<u32>),
}

impl<'a> Code<'a> {
    /// Takes the file's own lines, not YAML's folding of them, in which a `//` comment would swallow
    /// the statements after it.
    pub(super) fn as_written(source: &'a Source, span: Span) -> Code<'a> {
        Code { source, text: source.slice(span), offsets: Offsets::From(span.start) }
    }

    /// Lines the value of a quoted scalar up with its spelling. Blanks may have been folded or escaped,
    /// so only the other bytes are matched.
    pub(super) fn unescaped(source: &'a Source, span: Span, text: &'a str) -> Code<'a> {
        let spelling = source.slice(span).as_bytes();
        let mut at = spelling.len().min(1);
        let mut offsets = Vec::with_capacity(text.len() + 1);
        for byte in text.bytes() {
            if byte.is_ascii_whitespace() {
                offsets.push(span.start + at as u32);
                continue;
            }
            while at < spelling.len() && spelling[at] != byte {
                let blank_escape = matches!(spelling[at..], [b'\\', b'n' | b'r' | b't', ..]);
                at += if blank_escape { 2 } else { 1 };
            }
            offsets.push(span.start + at as u32);
            at = spelling.len().min(at + 1);
        }
        offsets.push(span.start + at as u32);
        Code { source, text, offsets: Offsets::Each(offsets) }
    }

    /// Where a range of `text` is in the file.
    pub(crate) fn span(&self, range: Range<usize>) -> Span {
        match &self.offsets {
            Offsets::From(start) => Span { start: start + range.start as u32, end: start + range.end as u32 },
            Offsets::Each(offsets) if range.is_empty() => {
                Span { start: offsets[range.start], end: offsets[range.start] }
            }
            Offsets::Each(offsets) => Span { start: offsets[range.start], end: offsets[range.end - 1] + 1 },
        }
    }
}
