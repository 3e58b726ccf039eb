//! The text of a file, however it was saved, and positions in it.

use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use line_ending::LineEnding;

use super::{ErrorKind, InputError, limits};
use crate::base::files;

/// A range of bytes in a [`Source`]'s text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of `last`.
    pub(crate) fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end.max(self.start) }
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Span {
        Span { start: range.start as u32, end: range.end as u32 }
    }
}

/// Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub line: u32,
    pub column: u32,
}

/// A text with `\n` line ends and no byte order mark, and the path to call it by. Clones share the text.
#[derive(Clone, Debug)]
pub(crate) struct Source(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    path: PathBuf,
    text: String,
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    /// For a text that is already in memory. The path need not exist.
    pub(crate) fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Source {
        let text = LineEnding::normalize(text.into().trim_start_matches('\u{feff}'));
        Source(Arc::new(Contents { path: path.into(), text, line_starts: OnceLock::new() }))
    }

    /// Reads a file of at most [`limits::FILE_BYTES`], in UTF-8, UTF-16 or a legacy encoding.
    pub(crate) fn read(path: &Path) -> Result<Source, InputError> {
        Source::decode(path, read_bytes(path, limits::FILE_BYTES)?)
    }

    pub(crate) fn decode(path: &Path, bytes: Vec<u8>) -> Result<Source, InputError> {
        if bytes.len() > limits::FILE_BYTES {
            let message = format!("the file is larger than the limit of {} MiB", limits::FILE_BYTES >> 20);
            return Err(InputError::new(ErrorKind::Limit, message)
                .in_file(path)
                .help("check that this is the file you meant, or split it"));
        }
        // Code is ASCII, so the best guess will do: a wrong one garbles prose and comments.
        let decoded = disarm::api::decode_to_utf8(&bytes, None, 0.0, false)
            .map_err(|error| InputError::new(ErrorKind::Encoding, error.to_string()).in_file(path))?;
        let source = Source::new(path, decoded.text);
        match source.text().find('\0') {
            None => Ok(source),
            Some(at) => Err(source
                .error(ErrorKind::Encoding, at..at + 1, "this is not text in UTF-8 or UTF-16")
                .help("save the file as UTF-8")),
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0.path
    }

    pub(crate) fn text(&self) -> &str {
        &self.0.text
    }

    /// The text of a span, which is empty if the span is not from this source.
    pub(crate) fn slice(&self, span: Span) -> &str {
        self.text().get(span.range()).unwrap_or_default()
    }

    /// The line, from 1, on which a span starts.
    pub(crate) fn line(&self, span: Span) -> u32 {
        self.line_starts().partition_point(|start| *start <= span.start) as u32
    }

    pub(crate) fn position(&self, span: Span) -> Position {
        let line = self.line(span);
        let before = self.slice(Span { start: self.line_span(line).start, end: span.start });
        Position { line, column: before.chars().count() as u32 + 1 }
    }

    /// A line, from 1, without its end. It is empty if there is no such line.
    pub(crate) fn line_span(&self, line: u32) -> Span {
        let (starts, length) = (self.line_starts(), self.text().len() as u32);
        match line.checked_sub(1).and_then(|index| starts.get(index as usize)) {
            Some(&start) => Span { start, end: starts.get(line as usize).map_or(length, |next| next - 1) },
            None => Span { start: length, end: length },
        }
    }

    pub(crate) fn line_text(&self, line: u32) -> &str {
        self.slice(self.line_span(line))
    }

    /// An error that points at a [`Span`] or a range of bytes. Give it a next step with [`InputError::help`].
    pub(crate) fn error(
        &self,
        kind: ErrorKind,
        at: impl Into<Span>,
        message: impl Into<String>,
    ) -> InputError {
        InputError::new(kind, message).at(self, at.into())
    }

    fn line_starts(&self) -> &[u32] {
        self.0.line_starts.get_or_init(|| {
            let after_newlines = self.text().match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(after_newlines).collect()
        })
    }
}

/// Reads at most one byte past the limit, so that an endless file ends too.
pub(crate) fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>, InputError> {
    const USUAL_FILE_BYTES: usize = 4096;
    let mut bytes = Vec::with_capacity(USUAL_FILE_BYTES);
    let read = files::open_input(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| unreadable(path, &error))
}

fn unreadable(path: &Path, error: &io::Error) -> InputError {
    let help = match error.kind() {
        io::ErrorKind::IsADirectory => "name a file in that directory",
        io::ErrorKind::PermissionDenied => "check the file's permissions",
        _ => "check the path",
    };
    InputError::new(ErrorKind::Unreadable, format!("cannot read the file: {error}")).in_file(path).help(help)
}
