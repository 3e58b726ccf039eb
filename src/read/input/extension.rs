//! Telling the kind of a file by its name.

use std::path::Path;

pub(crate) const HERD_EXTENSION: &str = "litmus";

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}
