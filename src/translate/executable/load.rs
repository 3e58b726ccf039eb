//! The loader's part: segments in memory, and the tables that are read from there.

use std::ops::Range;

use itertools::Itertools;
use object::LittleEndian as LE;
use object::elf;
use object::read::elf::{ProgramHeader, SectionHeader};

use super::Segment;
use super::error::Problem;
use super::header::Elf;

/// The executable's own addresses are below this. Imports come after.
pub(super) const HIGHEST: u64 = 1 << 39;
/// The most code, which bounds the time and the memory that disassembling takes.
const MOST_CODE: u64 = 4 << 20;
/// The most bytes in all segments, zeroed ones included.
pub(super) const MOST_MEMORY: u64 = 1 << 30;

/// Segments in the order of their addresses, which do not overlap.
pub(super) struct Memory(pub Vec<Segment>);

impl Memory {
    pub(super) fn of(elf: &Elf) -> Result<Memory, Problem> {
        let code = elf.sections.iter().filter(|section| section.sh_flags(LE).contains(elf::SHF_EXECINSTR));
        if code.fold(0, |sum: u64, section| sum.saturating_add(section.sh_size(LE))) > MOST_CODE {
            return Err(Problem::TooLarge { what: "code", limit: MOST_CODE });
        }
        let (mut segments, mut total) = (Vec::new(), 0_u64);
        for header in elf.segments.iter().filter(|it| it.p_type(LE) == elf::PT_LOAD && it.p_memsz(LE) > 0) {
            let (start, size) = (elf.placed(header.p_vaddr(LE)), header.p_memsz(LE));
            total = total.saturating_add(size);
            if total > MOST_MEMORY {
                return Err(Problem::TooLarge { what: "static data", limit: MOST_MEMORY });
            }
            if start >= HIGHEST - size {
                return Err(Problem::TooHigh);
            }
            let bytes = header.data(LE, elf.bytes).ok().filter(|bytes| bytes.len() as u64 <= size);
            let bytes = bytes.ok_or_else(|| Problem::damaged("a segment is not all there"))?.to_vec();
            let writable = header.p_flags(LE).contains(elf::PF_W);
            segments.push(Segment { addresses: start..start + size, bytes, writable });
        }
        if segments.iter().tuple_windows().any(|(a, b)| a.addresses.end > b.addresses.start) {
            return Err(Problem::damaged("its segments overlap"));
        }
        Ok(Memory(segments))
    }

    pub(super) fn bytes(&mut self, address: u64, length: u64) -> Result<&mut [u8], Problem> {
        let index = self.0.partition_point(|segment| segment.addresses.end <= address);
        let holds = |segment: &&mut Segment| {
            segment.addresses.start <= address && length <= segment.addresses.end - address
        };
        let segment = self.0.get_mut(index).filter(holds);
        let segment = segment.ok_or_else(|| Problem::damaged("a table points outside its segments"))?;
        let start = (address - segment.addresses.start) as usize;
        let end = start + length as usize;
        segment.bytes.resize(segment.bytes.len().max(end), 0);
        Ok(&mut segment.bytes[start..end])
    }

    pub(super) fn word(&mut self, address: u64) -> Result<u64, Problem> {
        Ok(u64::from_le_bytes(self.bytes(address, 8)?.try_into().expect("eight bytes")))
    }

    pub(super) fn set_word(&mut self, address: u64, value: u64) -> Result<(), Problem> {
        self.bytes(address, 8).map(|bytes| bytes.copy_from_slice(&value.to_le_bytes()))
    }

    /// It may hold pointers, so it is read after linking.
    pub(super) fn thread_local_image(&mut self, elf: &Elf) -> Result<Vec<u8>, Problem> {
        match elf.segment(elf::PT_TLS).filter(|header| header.p_filesz(LE) > 0) {
            Some(header) if header.p_filesz(LE) > header.p_memsz(LE) => {
                Err(Problem::damaged("its thread-local data overflows"))
            }
            Some(header) => Ok(self.bytes(elf.placed(header.p_vaddr(LE)), header.p_filesz(LE))?.to_vec()),
            None => Ok(Vec::new()),
        }
    }

    /// Each in the order of running.
    pub(super) fn constructors_and_destructors(
        &mut self,
        elf: &Elf,
    ) -> Result<(Vec<u64>, Vec<u64>), Problem> {
        let mut functions = |kind| -> Result<Vec<u64>, Problem> {
            let Some(section) = elf.sections.iter().find(|section| section.sh_type(LE) == kind) else {
                return Ok(Vec::new());
            };
            let (start, size) = (elf.placed(section.sh_addr(LE)), section.data(LE, elf.bytes)?.len() as u64);
            (0..size / 8).map(|index| self.word(start.wrapping_add(8 * index))).collect()
        };
        let constructors = [functions(elf::SHT_PREINIT_ARRAY)?, functions(elf::SHT_INIT_ARRAY)?].concat();
        Ok((constructors, functions(elf::SHT_FINI_ARRAY)?.into_iter().rev().collect()))
    }

    /// Makes read-only what only the dynamic linker may write.
    pub(super) fn protect(self, elf: &Elf) -> Vec<Segment> {
        let Some(header) = elf.segment(elf::PT_GNU_RELRO) else { return self.0 };
        let start = elf.placed(header.p_vaddr(LE));
        let end = start.saturating_add(header.p_memsz(LE));
        let split = |segment: Segment| {
            let Range { start: first, end: last } = segment.addresses;
            let (start, end) = (start.clamp(first, last), end.clamp(first, last));
            [(first..start, true), (start..end, false), (end..last, true)].map(|(addresses, writable)| {
                let offset = |address: u64| ((address - first) as usize).min(segment.bytes.len());
                let bytes = segment.bytes[offset(addresses.start)..offset(addresses.end)].to_vec();
                Segment { addresses, bytes, writable: writable && segment.writable }
            })
        };
        self.0.into_iter().flat_map(split).filter(|segment| !segment.addresses.is_empty()).collect()
    }
}
