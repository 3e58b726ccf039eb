//! A backend's operation, written in the test language.

use super::{Body, LocalId};
use crate::input::yaml::{Fields, Node};
use crate::input::{InputError, Source, Span};
use crate::program::{Operation, Width};

/// It behaves as a C function for the location's width: `value` is cut to it, and so is a returned value.
/// A returned truth becomes 0 or 1.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub operation: Operation,
    /// The file that holds it.
    pub source: Source,
    /// Its key there, such as `read(x)`.
    pub header: Span,
    /// Its body there.
    pub code: Span,
    /// The name of each parameter, the location's too.
    pub parameters: Vec<String>,
    /// Stands for the caller's local.
    pub expected: Option<LocalId>,
    /// Starts as a copy of the caller's value.
    pub value: Option<LocalId>,
    /// Every place in it is the location that the caller named.
    pub body: Body,
}

impl Definition {
    /// Reads the `ops` of a backend's file, with its `functions`.
    pub(crate) fn parse_all(_source: &Source, _fields: &Fields) -> Result<Vec<Definition>, InputError> {
        todo!()
    }
}

pub(crate) struct Header {
    pub name: String,
    pub parameters: Vec<String>,
}

impl Header {
    pub(crate) fn parse(_key: &Node) -> Result<Header, InputError> {
        todo!()
    }

    pub(crate) fn operation(&self, _source: &Source) -> Result<Operation, InputError> {
        todo!()
    }
}

pub(crate) fn parse_width(_word: &str) -> Option<Width> {
    todo!()
}

pub(crate) fn required_name(_source: &Source, _fields: &Fields) -> Result<String, InputError> {
    todo!()
}
