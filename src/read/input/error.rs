//! What is wrong with an input, where, and what to do next.

use std::fmt;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Position, Source, Span};
use crate::base::error::{Blame, Blamed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    Unreadable,
    Encoding,
    /// Past one of [`super::limits`].
    Limit,
    Syntax,
    UnknownName,
    Duplicate,
    /// Well formed, but it means nothing, or cannot mean what it says.
    Invalid,
    /// It has a meaning that litmus does not model.
    Unsupported,
}

/// It displays as its message, the place with a snippet, and the next step: all that follows `error: `.
#[derive(Clone, Debug)]
pub(crate) struct InputError(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    place: Place,
    help: Option<String>,
}

#[derive(Clone, Debug)]
enum Place {
    CommandLine,
    File(PathBuf),
    Text(Source, Span),
}

impl InputError {
    /// An error with no place. [`Source::error`] makes one with a place.
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> InputError {
        InputError(Box::new(Details { kind, message: message.into(), place: Place::CommandLine, help: None }))
    }

    pub(crate) fn in_file(mut self, path: &Path) -> InputError {
        self.0.place = Place::File(path.to_owned());
        self
    }

    pub(crate) fn at(mut self, source: &Source, span: Span) -> InputError {
        let start = floor_boundary(source.text(), span.start as usize);
        let end = floor_boundary(source.text(), span.end as usize).max(start);
        self.0.place = Place::Text(source.clone(), (start..end).into());
        self
    }

    /// Sets the next step.
    pub(crate) fn help(mut self, help: impl Into<String>) -> InputError {
        self.0.help = Some(help.into());
        self
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub(crate) fn message(&self) -> &str {
        &self.0.message
    }

    pub(crate) fn next_step(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        match &self.0.place {
            Place::CommandLine => None,
            Place::File(path) => Some(path),
            Place::Text(source, _) => Some(source.path()),
        }
    }

    pub(crate) fn position(&self) -> Option<Position> {
        match &self.0.place {
            Place::Text(source, span) => Some(source.position(*span)),
            Place::CommandLine | Place::File(_) => None,
        }
    }

    fn render(&self) -> String {
        let path = self.path().map(Path::to_string_lossy).unwrap_or_default();
        let mut group = Group::with_title(Level::ERROR.no_name().primary_title(self.message()));
        match &self.0.place {
            Place::CommandLine => {}
            Place::File(_) => group = group.element(Origin::path(path)),
            Place::Text(source, span) => {
                let number = source.line(*span);
                let line = source.line_span(number);
                let marked =
                    Span { start: span.start - line.start, end: span.end.min(line.end) - line.start };
                let snippet = Snippet::source(source.slice(line)).line_start(number as usize).path(path);
                group = group.element(snippet.annotation(AnnotationKind::Primary.span(marked.range())));
            }
        }
        // A message is taken as already styled, so a user's escape sequences must not reach it.
        let help = self.next_step().map(|help| help.replace(char::is_control, " "));
        let note = (self.kind() == ErrorKind::Limit)
            .then(|| Level::NOTE.message("docs/limits.md states every limit"));
        Renderer::plain().render(&[group.elements(help.map(|help| Level::HELP.message(help))).elements(note)])
    }
}

fn floor_boundary(text: &str, at: usize) -> usize {
    (0..=at.min(text.len())).rev().find(|at| text.is_char_boundary(*at)).unwrap_or(0)
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render())
    }
}

impl std::error::Error for InputError {}

impl Blamed for InputError {
    fn blame(&self) -> Blame {
        Blame::Input
    }
}
