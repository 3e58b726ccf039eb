//! Backends: what each portable operation is, in primitives or in a header's own C.

mod built_in;
mod c_section;
mod cycles;
mod file;
mod flag;
mod known;
mod load;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use c_section::{CSection, Spelling};
pub(crate) use file::schema;
pub(crate) use flag::Flag;
pub(crate) use known::{Case, Known};

use crate::base::arch::Arch;
use crate::program::{Operation, Width};
use crate::read::input::Source;
use crate::read::lang::{Definition, Signature, Subject};

/// A backend with everything that it inherits.
#[derive(Clone, Debug)]
pub(crate) struct Backend {
    /// Any text at all, like `about`.
    pub name: String,
    pub about: String,
    /// Its own file, and then each that it extends. [`Backend::from_sources`] builds it again from them.
    pub sources: Vec<Source>,
    /// It is embedded in the binary.
    pub built_in: bool,
    pub flag: Flag,
    /// Its own entries: they are not inherited.
    pub known: Vec<Known>,
    /// It has no `ops` beneath its C, so only `compiled` and `hardware` can judge it.
    pub wraps_header: bool,
    definitions: BTreeMap<Operation, Arc<Definition>>,
    /// Those for 128 bits.
    wide: BTreeMap<Operation, Arc<Definition>>,
    c: BTreeMap<Arch, CSection>,
}

impl Backend {
    /// The operation in primitives and other operations, if the backend has it. No definition reaches
    /// itself. Every backend has `add_fetch`, `sub_fetch` and `monotonic_advance`, composed from the rest.
    pub(crate) fn definition(&self, operation: Operation) -> Option<&Definition> {
        self.definitions.get(&operation).map(Arc::as_ref)
    }

    /// The same for a location of `width`, which matters only if that is 128 bits.
    pub(crate) fn definition_at(&self, operation: Operation, width: Width) -> Option<&Definition> {
        match (width, Signature::of(operation).subject) {
            (Width::U128, Subject::Atomic) => self.wide.get(&operation).map(Arc::as_ref),
            _ => self.definition(operation),
        }
    }

    /// Whether it has the definition that every backend starts with.
    pub(crate) fn composes(&self, operation: Operation) -> bool {
        let own = self.definitions.get(&operation);
        own.is_some_and(|own| built_in::COMPOSED.iter().any(|composed| Arc::ptr_eq(own, composed)))
    }

    /// Whether one of its definitions is a built-in parent's.
    pub(crate) fn borrows(&self, definition: &Definition) -> bool {
        let mut parents = self.sources.iter().skip(1);
        parents.any(|parent| parent.path() == definition.source.path() && built_in::is_one(parent))
    }

    /// The `c:` section as it applies to one architecture. A spelling there wins over a definition.
    pub(crate) fn c(&self, arch: Arch) -> &CSection {
        &self.c[&arch]
    }

    /// The same, with each architecture's `c:` section edited.
    pub(crate) fn with_c(&self, edit: impl Fn(&mut CSection)) -> Backend {
        let mut edited = self.clone();
        edited.c.values_mut().for_each(edit);
        edited
    }

    /// Whether it has C that only a compiler can tell the meaning of: a header, or a user's `c:` section.
    pub(crate) fn has_own_c(&self, arch: Arch) -> bool {
        self.wraps_header || self.c(arch).own
    }
}
