//! The headers that litmus adds to a program's include path, after every other.

use std::path::PathBuf;

use super::{Operations, instrument};
use crate::base::shell;
use crate::program::Operation;
use crate::translate::toolchain::{Cache, Error};

const LITMUS: &str = include_str!("include/litmus.h");
/// The header for a program that uses the types of `<stdint.h>` without including it.
pub(super) const INTEGERS: &str = "litmus-integers.h";
/// The hooks of other checkers, for a program that calls them.
pub(super) const HOOKS: &str = include_str!("include/hooks.c");

/// `<litmus.h>` as one file that needs no other of litmus's.
pub(crate) fn litmus_header(operations: &Operations) -> String {
    let flags = (!operations.flags.is_empty()).then(|| shell::join(&operations.flags).replace("*/", "* /"));
    let flags =
        flags.map(|flags| format!("/* The backend needs these flags: {flags} */\n")).unwrap_or_default();
    LITMUS.replacen("/* OPERATIONS */\n", &(flags + &operations.header), 1)
}

pub(super) fn folder(cache: &Cache, operations: Option<&Operations>) -> Result<PathBuf, Error> {
    cache.folder(&[
        ("litmus.h", LITMUS),
        ("litmus-operations.h", operations.map_or("", |operations| &operations.header)),
        ("genmc.h", include_str!("include/genmc.h")),
        ("dat3m.h", include_str!("include/dat3m.h")),
        (INTEGERS, include_str!("include/litmus-integers.h")),
        instrument::GCC_SPECS,
        (instrument::PRELUDE, &instrument::prelude()),
    ])
}

/// Whether a compiler's complaint has a name that `<litmus.h>` declares only for a backend.
pub(super) fn names_an_operation(output: &str) -> bool {
    let words = output.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.filter_map(|word| word.strip_prefix("litmus_")).any(|name| {
        let stem = ["_u8", "_u16", "_u32", "_u64"].iter().find_map(|width| name.strip_suffix(width));
        matches!(stem.unwrap_or(name), "atomic" | "flag") || stem.unwrap_or(name).parse::<Operation>().is_ok()
    })
}
