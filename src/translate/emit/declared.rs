//! Which of the names under a backend's `if_declared` its headers have.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::program::Width;
use crate::read::backend::CSection;
use crate::translate::toolchain::Toolchain;

/// The names that the headers may lack, at every width.
pub(super) fn doubtful(c: &CSection) -> BTreeSet<String> {
    let names = c.if_declared.iter().cartesian_product(Width::ALL);
    names.map(|(name, width)| name.replace("{bits}", &width.bits().to_string())).collect()
}

/// Those of `names` that are neither macros nor words of the preprocessed `includes`. If these cannot be
/// read, it is none: the build that follows says why.
pub(super) fn absent(
    mut names: BTreeSet<String>,
    includes: &str,
    toolchain: &Toolchain,
    flags: &[String],
) -> BTreeSet<String> {
    if names.is_empty() {
        return names;
    }
    let macros = names.iter().map(|name| format!("#ifdef {name}\n#undef {name}\n{name}\n#endif\n")).join("");
    let Ok(text) = toolchain.preprocess(&format!("{includes}{macros}"), flags) else {
        return BTreeSet::new();
    };
    words(&text).for_each(|word| _ = names.remove(word));
    names
}

pub(super) fn words(c: &str) -> impl Iterator<Item = &str> {
    c.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
}
