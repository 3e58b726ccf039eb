//! What kind of ELF file it is, and its tables.

use std::ops::Range;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader, SectionHeader, SectionTable};

use super::error::Problem;
use crate::base::arch::Isa;

pub(super) type Header = FileHeader64<LE>;

pub(super) const SIZE: u64 = size_of::<Header>() as u64;

/// Where a position-independent executable is put.
const BASE: u64 = 0x40_0000;

pub(super) struct Elf<'f> {
    pub bytes: &'f [u8],
    pub isa: Isa,
    /// What to add to the file's addresses.
    pub base: u64,
    pub is_static: bool,
    /// It runs only on a RISC-V machine with Ztso.
    pub needs_ztso: bool,
    pub segments: &'f [ProgramHeader64<LE>],
    pub sections: SectionTable<'f, Header>,
    /// The shared libraries that it needs.
    pub libraries: Vec<&'f [u8]>,
}

pub(super) fn isa(bytes: &[u8]) -> Result<Isa, Problem> {
    let foreign = |what: &str| Err(Problem::Foreign(what.to_owned()));
    match bytes {
        [0x7f, b'E', b'L', b'F', 1, ..] => return foreign("a 32-bit executable"),
        [0x7f, b'E', b'L', b'F', _, 2, ..] => return foreign("a big-endian executable"),
        [0x7f, b'E', b'L', b'F', ..] => {}
        _ => return Err(Problem::NotElf),
    }
    match Header::parse(bytes)?.e_machine(LE) {
        elf::EM_X86_64 => Ok(Isa::X86_64),
        elf::EM_AARCH64 => Ok(Isa::Aarch64),
        elf::EM_RISCV => Ok(Isa::Riscv64),
        elf::EM_PPC64 => foreign("for 64-bit PowerPC"),
        elf::EM_LOONGARCH => foreign("for LoongArch"),
        elf::EM_MIPS => foreign("for MIPS"),
        other => foreign(&format!("for another architecture (ELF machine {})", other.0)),
    }
}

impl<'f> Elf<'f> {
    pub(super) fn parse(bytes: &'f [u8]) -> Result<Elf<'f>, Problem> {
        let (isa, header) = (isa(bytes)?, Header::parse(bytes)?);
        let base = match header.e_type(LE) {
            elf::ET_EXEC => 0,
            elf::ET_DYN => BASE,
            elf::ET_REL => return Err(Problem::Object),
            _ => return Err(Problem::OtherKind),
        };
        let (segments, sections) = (header.program_headers(LE, bytes)?, header.sections(LE, bytes)?);
        let (mut libraries, mut is_pie) = (Vec::new(), false);
        if let Some((entries, strings)) = sections.dynamic(LE, bytes)? {
            let strings = sections.strings(LE, bytes, strings)?;
            for entry in entries {
                match entry.d_tag(LE) {
                    elf::DT_NEEDED => libraries.push(entry.string(LE, strings)?),
                    elf::DT_FLAGS_1 => is_pie = entry.d_val(LE) & elf::DF_1_PIE.0 != 0,
                    _ => {}
                }
            }
        }
        let needs_ztso = isa == Isa::Riscv64 && header.e_flags(LE).contains(elf::EF_RISCV_TSO);
        let elf = Elf {
            bytes,
            isa,
            base,
            is_static: libraries.is_empty(),
            needs_ztso,
            segments,
            sections,
            libraries,
        };
        if base != 0 && !is_pie && elf.segment(elf::PT_INTERP).is_none() {
            return Err(Problem::Library);
        }
        Ok(elf)
    }

    pub(super) fn segment(&self, kind: elf::ProgramType) -> Option<&'f ProgramHeader64<LE>> {
        self.segments.iter().find(|segment| segment.p_type(LE) == kind)
    }

    /// Where the linker's stubs are, through which the code calls other libraries.
    pub(super) fn stubs(&self) -> Vec<Range<u64>> {
        let named = |name: &[u8]| name.starts_with(b".plt") || name == b".iplt";
        let sections = self.sections.iter().filter(|it| self.sections.section_name(LE, it).is_ok_and(named));
        let placed = sections.map(|section| (self.placed(section.sh_addr(LE)), section.sh_size(LE)));
        placed.map(|(start, size)| start..start.saturating_add(size)).collect()
    }

    /// Where an address of the file is in memory.
    pub(super) fn placed(&self, address: u64) -> u64 {
        address.wrapping_add(self.base)
    }
}
