//! Users' files: reading and decoding them, and pointing at what is wrong in them.

mod error;
mod extension;
pub(crate) mod limits;
mod source;
mod suggest;
pub(crate) mod yaml;

pub(crate) use error::{ErrorKind, InputError};
pub(crate) use extension::{HERD_EXTENSION, has_extension, is_hidden};
pub(crate) use source::{Position, Source, Span, read_bytes};
pub(crate) use suggest::{nearest, suggestion};
