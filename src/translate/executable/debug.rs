//! Source lines, from the debugging information, which is read when it is first needed.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use addr2line::Context;
use gimli::{Dwarf, EndianArcSlice, LittleEndian};
use object::LittleEndian as LE;
use object::read::elf::SectionHeader;

use super::Place;
use super::entries::Entries;
use super::header::Elf;
use super::symbols::demangle;
use super::variables::Variables;
use crate::base::arch::Isa;

pub(super) type Reader = EndianArcSlice<LittleEndian>;

pub(super) struct Lines {
    file: Vec<u8>,
    base: u64,
    context: OnceLock<Option<Mutex<Context<Reader>>>>,
    variables: OnceLock<Option<Variables>>,
}

impl Lines {
    pub(super) fn new(file: Vec<u8>, base: u64) -> Lines {
        Lines { file, base, context: OnceLock::new(), variables: OnceLock::new() }
    }

    pub(super) fn file(&self) -> &[u8] {
        &self.file
    }

    /// A compressed section counts as missing.
    fn dwarf(&self) -> Option<Dwarf<Reader>> {
        let elf = Elf::parse(&self.file).ok()?;
        let section = |name: &str| {
            let (_, header) = elf.sections.section_by_name(LE, name.as_bytes())?;
            header
                .data(LE, elf.bytes)
                .ok()
                .filter(|_| !header.sh_flags(LE).contains(object::elf::SHF_COMPRESSED))
        };
        let load = |id: gimli::SectionId| {
            Ok::<_, ()>(Reader::new(Arc::from(section(id.name()).unwrap_or_default()), LittleEndian))
        };
        Dwarf::load(load).ok()
    }

    fn read(&self) -> Option<Context<Reader>> {
        Context::from_dwarf(self.dwarf()?).ok()
    }

    pub(super) fn variables(&self, isa: Isa) -> Option<&Variables> {
        self.variables
            .get_or_init(|| Some(Variables::new(Entries::new(self.dwarf()?), isa, self.base)))
            .as_ref()
    }

    /// Innermost first. What is missing or damaged gives none.
    pub(super) fn places(&self, address: u64) -> Vec<Place> {
        let mut places = Vec::new();
        let Some(context) = self.context.get_or_init(|| self.read().map(Mutex::new)) else { return places };
        let context = context.lock().unwrap_or_else(PoisonError::into_inner);
        // No code is this high, and addr2line looks one past the address.
        let address = address.wrapping_sub(self.base).min(u64::MAX - 1);
        let Ok(mut frames) = context.find_frames(address).skip_all_loads() else { return places };
        while let Ok(Some(frame)) = frames.next() {
            places.push(Place {
                function: frame.function.and_then(|it| it.raw_name().ok().map(|name| demangle(&name))),
                file: frame.location.as_ref().and_then(|location| location.file).map(PathBuf::from),
                line: frame.location.and_then(|location| location.line).filter(|&line| line != 0),
            });
        }
        places
    }
}
