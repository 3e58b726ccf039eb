//! The things compared: every combination of the backends, architectures, compilers and flags given.

use itertools::{Itertools, iproduct};

use super::Error;
use crate::arch::Arch;
use crate::backend::Backend;
use crate::toolchain::Toolchain;

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// What tells it from the others.
    pub label: String,
    pub backend: Backend,
    pub toolchain: Toolchain,
}

/// Without `compilers` the first found is taken, and without `cflags` the default flags.
pub(crate) fn entries(
    backends: &[Backend],
    arches: &[Arch],
    compilers: &[String],
    cflags: &[Vec<String>],
) -> Result<Vec<Entry>, Error> {
    if !arches.iter().map(|arch| arch.isa()).all_equal() {
        return Err(Error::SeveralMachines);
    }
    let compilers = compilers.iter().map(|cc| Some(cc.as_str())).pad_using(1, |_| None).collect_vec();
    let cflags = cflags.iter().map(Vec::as_slice).pad_using(1, |_| &[]).collect_vec();
    let mut entries = Vec::new();
    for (backend, &arch, &cc, flags) in iproduct!(backends, arches, &compilers, &cflags) {
        let toolchain = Toolchain::new(arch, cc, flags)?;
        let parts = [
            (backends.len() > 1).then(|| backend.name.clone()),
            (arches.len() > 1).then(|| arch.to_string()),
            (compilers.len() > 1).then(|| toolchain.compiler.to_string()),
            (cflags.len() > 1).then(|| toolchain.cflags.join(" ")),
        ];
        let label = parts.into_iter().flatten().pad_using(1, |_| backend.name.clone()).join(" ");
        entries.push(Entry { label, backend: backend.clone(), toolchain });
    }
    let repeated = entries.iter().map(|entry| entry.label.clone()).duplicates().collect_vec();
    for (number, entry) in (1..).zip(&mut entries).filter(|(_, entry)| repeated.contains(&entry.label)) {
        entry.label += &format!(" #{number}");
    }
    Ok(entries)
}
