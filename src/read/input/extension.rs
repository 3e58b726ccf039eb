//! Telling the kind of a file by its name.

use std::path::Path;

pub(crate) const HERD_EXTENSION: &str = "litmus";

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// Whether its name starts with a dot, as those of editors' and version control's files do.
pub(crate) fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
