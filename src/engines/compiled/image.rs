//! A linked executable: its instructions as text, its symbols and its data.

use std::ops::Range;
use std::path::{Path, PathBuf};

use object::{
    Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, Relocation, RelocationKind, RelocationTarget,
    SectionKind, SymbolKind,
};
use rustc_hash::FxHashMap;

use super::Error;
use super::listing::Listing;
use crate::base::arch::Isa;
use crate::program::Width;
use crate::translate::toolchain::{Mnemonics, Toolchain};

#[derive(Debug)]
pub(crate) struct Image {
    pub(super) isa: Isa,
    pub(super) path: PathBuf,
    pub(super) listing: Listing,
    symbols: FxHashMap<String, Range<u64>>,
    sections: Vec<Section>,
    /// The words that the dynamic linker fills in, with their values where those are in this file.
    relocated: FxHashMap<u64, Option<u64>>,
}

#[derive(Debug)]
struct Section {
    addresses: Range<u64>,
    /// It is zero past the end of these.
    bytes: Vec<u8>,
    contents: Contents,
}

#[derive(Clone, Copy, Debug)]
enum Contents {
    Constants,
    /// RISC-V's small data, where constants, which have no symbols, lie among the variables.
    Mixed,
    Variables,
}

impl Image {
    /// `executable` comes from [`Toolchain::build`], and is not position-independent.
    pub(crate) fn open(toolchain: &Toolchain, executable: &Path) -> Result<Image, Error> {
        let (bytes, text) = toolchain.disassemble(executable, Mnemonics::Exact)?;
        let unreadable = |reason: object::Error| Error::NotElf { reason: reason.to_string() };
        let file = object::File::parse(&*bytes).map_err(unreadable)?;
        let symbols = file
            .symbols()
            .filter(|symbol| !symbol.is_undefined() && symbol.kind() != SymbolKind::Tls)
            .filter_map(|symbol| {
                Some((symbol.name().ok()?.to_owned(), span(symbol.address(), symbol.size())))
            })
            .collect();
        let mut sections = Vec::new();
        for section in file.sections().filter(|section| section.address() != 0) {
            let contents = match (section.kind(), section.name()) {
                (SectionKind::Text | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString, _)
                | (_, Ok(".got" | ".data.rel.ro")) => Contents::Constants,
                (_, Ok(".sdata")) => Contents::Mixed,
                (SectionKind::Data | SectionKind::UninitializedData, _) => Contents::Variables,
                _ => continue,
            };
            let bytes = section.data().map_err(unreadable)?.to_vec();
            sections.push(Section { addresses: span(section.address(), section.size()), bytes, contents });
        }
        Ok(Image {
            isa: toolchain.arch.isa(),
            path: executable.to_owned(),
            listing: Listing::parse(&text),
            symbols,
            sections,
            relocated: relocated(&file),
        })
    }

    /// Code without data, whose first function is the symbol `start`.
    #[cfg(test)]
    pub(super) fn of_text(isa: Isa, text: &str) -> Image {
        let listing = Listing::parse(text);
        let symbols = listing.start().map(|start| ("start".to_owned(), span(start, 0))).into_iter().collect();
        Image {
            isa,
            path: PathBuf::new(),
            listing,
            symbols,
            sections: Vec::new(),
            relocated: FxHashMap::default(),
        }
    }

    /// The addresses of a function or variable.
    pub(crate) fn symbol(&self, name: &str) -> Result<Range<u64>, Error> {
        self.symbols.get(name).cloned().ok_or_else(|| Error::NoSymbol { name: name.to_owned() })
    }

    pub(super) fn symbols(&self) -> impl Iterator<Item = (&str, &Range<u64>)> {
        self.symbols.iter().map(|(name, addresses)| (name.as_str(), addresses))
    }

    /// The variable that holds `address`.
    pub(super) fn variable_at(&self, address: u64) -> Option<(&str, &Range<u64>)> {
        self.symbols().filter(|(_, addresses)| addresses.contains(&address)).min_by_key(|(name, _)| *name)
    }

    /// What is at `address` before any code has run.
    pub(super) fn initial(&self, address: u64, width: Width) -> Option<u64> {
        if let Some(word) = self.relocated.get(&(address & !7)) {
            return word.map(|word| width.cut(word >> (address % 8 * 8)));
        }
        let section = self.section(address)?;
        let byte = |index: u64| {
            let offset = (address - section.addresses.start + index) as usize;
            u64::from(section.bytes.get(offset).copied().unwrap_or(0)) << (8 * index)
        };
        Some((0..width.bytes()).map(byte).sum())
    }

    /// What is at `address`, if nothing can change it.
    pub(super) fn constant(&self, address: u64, width: Width) -> Option<u64> {
        let constant = match self.section(address)?.contents {
            Contents::Constants => true,
            Contents::Mixed => self.variable_at(address).is_none(),
            Contents::Variables => false,
        };
        self.initial(address, width).filter(|_| constant)
    }

    fn section(&self, address: u64) -> Option<&Section> {
        self.sections.iter().find(|section| section.addresses.contains(&address))
    }
}

fn relocated(file: &object::File<'_>) -> FxHashMap<u64, Option<u64>> {
    let value = |relocation: Relocation| {
        let RelocationTarget::Symbol(index) = relocation.target() else { return None };
        let symbol = file.dynamic_symbol_table()?.symbol_by_index(index).ok()?;
        let is_address = relocation.kind() == RelocationKind::Absolute && !symbol.is_undefined();
        is_address.then(|| symbol.address().wrapping_add_signed(relocation.addend()))
    };
    let relocations = file.dynamic_relocations().into_iter().flatten();
    relocations.map(|(address, relocation)| (address, value(relocation))).collect()
}

pub(super) fn span(start: u64, length: u64) -> Range<u64> {
    start..start.saturating_add(length)
}
