//! The dynamic linker's part: relocations, with stand-ins for what shared libraries would supply.

use object::LittleEndian as LE;
use object::SymbolIndex;
use object::elf::{self, Sym64};
use object::read::elf::{ProgramHeader, Rela, SectionHeader, Sym, SymbolTable, VersionTable};
use rustc_hash::FxHashMap;

use super::error::Problem;
use super::header::{Elf, Header};
use super::load::{HIGHEST, MOST_MEMORY, Memory};
use super::symbols::{Symbols, demangle};
use super::{Segment, ThreadLocal};
use crate::base::arch::Isa;

/// Where imported functions and variables are put, and how far apart. A variable's size is not recorded.
const FUNCTIONS: u64 = HIGHEST;
const FUNCTION_ROOM: u64 = 16;
const VARIABLES: u64 = HIGHEST + (1 << 32);
const VARIABLE_ROOM: u64 = 512;
const THREAD_LOCAL_ROOM: u64 = 64;

/// The starts of the names of the C and C++ runtime's libraries. Their variables may start as zeros, since
/// the models of their functions give them meaning.
const RUNTIME: [&str; 12] = [
    "libc.",
    "libm.",
    "libpthread.",
    "libdl.",
    "librt.",
    "ld-",
    "libgcc_s.",
    "libatomic.",
    "libstdc++.",
    "libc++",
    "libunwind.",
    "libthr.",
];

/// The starts of the names of the C library's functions that pick their code by the CPU's features.
const TUNED: [&str; 9] = ["mem", "rawmem", "str", "stp", "wcs", "wcp", "wmem", "time", "gettimeofday"];

#[derive(Default)]
pub(super) struct Imports(Vec<String>);

impl Imports {
    pub(super) fn name(&self, address: u64) -> Option<&str> {
        let offset = address.checked_sub(FUNCTIONS).filter(|offset| offset % FUNCTION_ROOM == 0)?;
        self.0.get((offset / FUNCTION_ROOM) as usize).map(String::as_str)
    }
}

pub(super) struct Linked {
    pub imports: Imports,
    pub indirect: Vec<(u64, u64)>,
    /// Without its image.
    pub thread_local: ThreadLocal,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Nothing,
    Relative,
    /// A symbol's address.
    Address,
    /// The same, for calls alone.
    Call,
    Copy,
    /// What a function of the executable returns.
    Indirect,
    Module,
    /// A thread-local variable's offset as `__tls_get_addr` takes it.
    InBlock,
    FromThreadPointer,
}

fn kind(isa: Isa, number: elf::RelocationType) -> Option<Kind> {
    use Isa::{Aarch64, Riscv64, X86_64};
    use elf::*;
    Some(match (isa, number) {
        (X86_64, R_X86_64_NONE) | (Aarch64, R_AARCH64_NONE) | (Riscv64, R_RISCV_NONE) => Kind::Nothing,
        (X86_64, R_X86_64_RELATIVE) | (Aarch64, R_AARCH64_RELATIVE) | (Riscv64, R_RISCV_RELATIVE) => {
            Kind::Relative
        }
        (X86_64, R_X86_64_64 | R_X86_64_GLOB_DAT)
        | (Aarch64, R_AARCH64_ABS64 | R_AARCH64_GLOB_DAT)
        | (Riscv64, R_RISCV_64) => Kind::Address,
        (X86_64, R_X86_64_JUMP_SLOT) | (Aarch64, R_AARCH64_JUMP_SLOT) | (Riscv64, R_RISCV_JUMP_SLOT) => {
            Kind::Call
        }
        (X86_64, R_X86_64_COPY) | (Aarch64, R_AARCH64_COPY) | (Riscv64, R_RISCV_COPY) => Kind::Copy,
        (X86_64, R_X86_64_IRELATIVE) | (Aarch64, R_AARCH64_IRELATIVE) | (Riscv64, R_RISCV_IRELATIVE) => {
            Kind::Indirect
        }
        (X86_64, R_X86_64_DTPMOD64) | (Aarch64, R_AARCH64_TLS_DTPMOD) | (Riscv64, R_RISCV_TLS_DTPMOD64) => {
            Kind::Module
        }
        (X86_64, R_X86_64_DTPOFF64) | (Aarch64, R_AARCH64_TLS_DTPREL) | (Riscv64, R_RISCV_TLS_DTPREL64) => {
            Kind::InBlock
        }
        (X86_64, R_X86_64_TPOFF64) | (Aarch64, R_AARCH64_TLS_TPREL) | (Riscv64, R_RISCV_TLS_TPREL64) => {
            Kind::FromThreadPointer
        }
        _ => return None,
    })
}

struct Linker<'a, 'f> {
    elf: &'a Elf<'f>,
    symbols: &'a mut Symbols,
    table: SymbolTable<'f, Header>,
    versions: Option<VersionTable<'f, Header>>,
    /// The address of each import, or a thread-local one's offset in the block.
    placed: FxHashMap<String, u64>,
    variables_end: u64,
    linked: Linked,
}

pub(super) fn link(elf: &Elf, memory: &mut Memory, symbols: &mut Symbols) -> Result<Linked, Problem> {
    let mut linker = Linker {
        elf,
        symbols,
        table: elf.sections.symbols(LE, elf.bytes, elf::SHT_DYNSYM)?,
        versions: elf.sections.versions(LE, elf.bytes)?,
        placed: FxHashMap::default(),
        variables_end: VARIABLES,
        linked: Linked {
            imports: Imports::default(),
            indirect: Vec::new(),
            thread_local: thread_local(elf)?,
        },
    };
    for section in elf.sections.iter().filter(|section| section.sh_flags(LE).contains(elf::SHF_ALLOC)) {
        for address in section.relr(LE, elf.bytes)?.into_iter().flatten().map(|address| elf.placed(address)) {
            let value = elf.placed(memory.word(address)?);
            memory.set_word(address, value)?;
        }
        for entry in section.rela(LE, elf.bytes)?.into_iter().flat_map(|(entries, _)| entries) {
            let (number, address) = (entry.r_type(LE, false), elf.placed(entry.r_offset(LE)));
            let kind = kind(elf.isa, number).ok_or(Problem::Relocation(number.0))?;
            let symbol = Rela::symbol(entry, LE, false);
            if let Some(value) = linker.value(kind, address, symbol, entry.r_addend(LE) as u64)? {
                memory.set_word(address, value)?;
            }
        }
    }
    if linker.variables_end > VARIABLES {
        memory.0.push(Segment {
            addresses: VARIABLES..linker.variables_end,
            bytes: Vec::new(),
            writable: true,
        });
    }
    Ok(linker.linked)
}

/// Where each architecture's ABI puts the executable's block.
fn thread_local(elf: &Elf) -> Result<ThreadLocal, Problem> {
    let (size, align) = elf.segment(elf::PT_TLS).map_or((0, 1), |it| (it.p_memsz(LE), it.p_align(LE).max(1)));
    if size > MOST_MEMORY {
        return Err(Problem::TooLarge { what: "thread-local data", limit: MOST_MEMORY });
    }
    if align > 4096 {
        return Err(Problem::Overaligned);
    }
    let offset = match elf.isa {
        Isa::X86_64 => -(size.next_multiple_of(align) as i64),
        Isa::Aarch64 => 16_u64.next_multiple_of(align) as i64,
        Isa::Riscv64 => 0,
    };
    Ok(ThreadLocal { image: Vec::new(), size, offset })
}

impl<'f> Linker<'_, 'f> {
    /// What a relocation writes at `address`.
    fn value(
        &mut self,
        kind: Kind,
        address: u64,
        symbol: Option<SymbolIndex>,
        addend: u64,
    ) -> Result<Option<u64>, Problem> {
        let start = match (kind, symbol) {
            (Kind::Nothing, _) | (Kind::Copy, None) => return Ok(None),
            (Kind::Copy, Some(index)) => return self.check_variable(index).map(|()| None),
            (Kind::Relative, _) => self.elf.base,
            (Kind::Indirect, _) => return Ok(Some(self.indirect(address, self.elf.placed(addend)))),
            (Kind::Address | Kind::Call, None) => 0,
            (Kind::Address | Kind::Call, Some(index)) => self.address(index, kind, address)?,
            (Kind::Module, _) => 1,
            (Kind::InBlock, _) if self.elf.isa == Isa::Riscv64 => self.in_block(symbol)?.wrapping_sub(0x800),
            (Kind::InBlock, _) => self.in_block(symbol)?,
            (Kind::FromThreadPointer, _) => {
                self.in_block(symbol)?.wrapping_add_signed(self.linked.thread_local.offset)
            }
        };
        Ok(Some(start.wrapping_add(addend)))
    }

    fn symbol(&self, index: SymbolIndex) -> Result<(&'f Sym64<LE>, String), Problem> {
        let symbol = self.table.symbol(index)?;
        Ok((symbol, String::from_utf8_lossy(self.table.symbol_name(LE, symbol)?).into_owned()))
    }

    /// The library in which the linker found a symbol, if that has versions.
    fn library(&self, index: SymbolIndex) -> Option<&'f [u8]> {
        let versions = self.versions.as_ref()?;
        versions.version(versions.version_index(LE, index).index()).ok()??.file()
    }

    fn address(&mut self, index: SymbolIndex, kind: Kind, slot: u64) -> Result<u64, Problem> {
        let (symbol, name) = self.symbol(index)?;
        let (defined, value) = (!symbol.is_undefined(LE), symbol.st_value(LE));
        Ok(match symbol.st_type() {
            _ if symbol.is_absolute(LE) => value,
            elf::STT_GNU_IFUNC if defined => self.indirect(slot, self.elf.placed(value)),
            // An imported function with a value is known everywhere by the address of its stub.
            _ if defined || (value != 0 && kind == Kind::Address) => self.elf.placed(value),
            // The linker found it in no library.
            elf::STT_NOTYPE if symbol.is_weak() && self.library(index).is_none() => 0,
            elf::STT_OBJECT => {
                self.check_variable(index)?;
                *self.placed.entry(name).or_insert_with_key(|name| {
                    let start = self.variables_end;
                    self.variables_end += VARIABLE_ROOM;
                    self.symbols.add_variable(name, start..self.variables_end);
                    start
                })
            }
            _ => self.function(name),
        })
    }

    fn function(&mut self, name: String) -> u64 {
        let Imports(names) = &mut self.linked.imports;
        *self.placed.entry(name).or_insert_with_key(|name| {
            names.push(name.clone());
            FUNCTIONS + (names.len() as u64 - 1) * FUNCTION_ROOM
        })
    }

    /// Refuses an imported variable for which zeros could be the wrong start.
    fn check_variable(&self, index: SymbolIndex) -> Result<(), Problem> {
        let is_runtime = |library: &[u8]| RUNTIME.iter().any(|start| library.starts_with(start.as_bytes()));
        if self.library(index).map_or_else(|| self.elf.libraries.iter().all(|it| is_runtime(it)), is_runtime)
        {
            return Ok(());
        }
        Err(Problem::SharedVariable(demangle(&self.symbol(index)?.1)))
    }

    /// What `slot` holds until its resolver has run. The C library's own become imports.
    fn indirect(&mut self, slot: u64, resolver: u64) -> u64 {
        let is_tuned =
            |name: &&str| TUNED.iter().any(|start| name.trim_start_matches('_').starts_with(start));
        let names = self.symbols.resolved_by(resolver).filter(is_tuned);
        match names.min_by_key(|name| name.len()).filter(|_| self.elf.is_static) {
            Some(name) => self.function(name.to_owned()),
            None => {
                self.linked.indirect.push((slot, resolver));
                0
            }
        }
    }

    /// A thread-local variable's offset in the block, which grows to hold an imported one.
    fn in_block(&mut self, index: Option<SymbolIndex>) -> Result<u64, Problem> {
        let Some(index) = index else { return Ok(0) };
        let (symbol, name) = self.symbol(index)?;
        if !symbol.is_undefined(LE) {
            return Ok(symbol.st_value(LE));
        }
        self.check_variable(index)?;
        let block = &mut self.linked.thread_local;
        Ok(*self.placed.entry(name).or_insert_with(|| {
            // On x86 the first words after the thread pointer are the C library's.
            let end = block.size.wrapping_add_signed(block.offset) as i64;
            let start = (end.max(0x40) as u64).next_multiple_of(16).wrapping_sub(block.offset as u64);
            block.size = start + THREAD_LOCAL_ROOM;
            start
        }))
    }
}
