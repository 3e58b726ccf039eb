//! The things compared: every combination of the backends, architectures, compilers and flags given.

use itertools::{Itertools, iproduct};

use crate::read::backend::Backend;
use crate::translate::toolchain::Toolchain;

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// What tells it from the others.
    pub label: String,
    pub backend: Backend,
    pub toolchain: Toolchain,
}

/// Each backend with each toolchain.
pub(crate) fn entries(backends: &[Backend], toolchains: &[Toolchain]) -> Vec<Entry> {
    let traits: [fn(&Toolchain) -> String; 3] = [
        |toolchain| toolchain.arch.to_string(),
        |toolchain| toolchain.compiler.to_string(),
        |toolchain| toolchain.cflags.join(" "),
    ];
    let varied = traits.into_iter().filter(|of| !toolchains.iter().map(of).all_equal()).collect_vec();
    let entry = |(backend, toolchain): (&Backend, &Toolchain)| {
        let name = (backends.len() > 1 || varied.is_empty()).then(|| backend.name.clone());
        let label = name.into_iter().chain(varied.iter().map(|of| of(toolchain))).join(" ");
        Entry { label, backend: backend.clone(), toolchain: toolchain.clone() }
    };
    let mut entries = iproduct!(backends, toolchains).map(entry).collect_vec();
    let repeated = entries.iter().map(|entry| entry.label.clone()).duplicates().collect_vec();
    for (number, entry) in (1..).zip(&mut entries).filter(|(_, entry)| repeated.contains(&entry.label)) {
        entry.label += &format!(" #{number}");
    }
    entries
}
