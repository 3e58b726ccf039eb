//! The keys of a test's file.

use super::Test;
use crate::input::{InputError, Source};

pub(super) fn parse(_source: Source) -> Result<Test, InputError> {
    todo!()
}
