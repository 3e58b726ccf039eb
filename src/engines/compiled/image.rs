//! The executable of a batch of tests, and where its instructions came from.

use std::ops::Range;
use std::path::Path;

use super::Error;
use super::unit::THREAD;
use crate::program::{Origin, Width};
use crate::translate::emit::{self, TEST_FILE};
use crate::translate::executable::Executable;
use crate::translate::toolchain::{Mnemonics, Toolchain};

pub(crate) struct Image {
    pub executable: Executable,
}

impl Image {
    /// `path` comes from [`Toolchain::build`].
    pub(crate) fn open(toolchain: &Toolchain, path: &Path, mnemonics: Mnemonics) -> Result<Image, Error> {
        Ok(Image { executable: Executable::built(toolchain, path, mnemonics)? })
    }

    /// The addresses of a function or variable.
    pub(crate) fn symbol(&self, name: &str) -> Result<Range<u64>, Error> {
        self.executable.symbol(name).ok_or_else(|| Error::NoSymbol { name: name.to_owned() })
    }

    /// The line of the test, or 0, and the outermost portable operation that the instruction is part of.
    pub(crate) fn origin(&self, address: u64) -> Origin {
        let places = self.executable.places(address);
        let mut in_test =
            places.iter().filter(|it| it.file.as_ref().is_some_and(|it| it.ends_with(TEST_FILE)));
        Origin {
            line: in_test.next_back().and_then(|place| place.line).unwrap_or(0),
            operation: places.iter().rev().find_map(|place| emit::operation_of(place.function.as_ref()?)),
            listing: None,
        }
    }

    /// What is at `address`, if nothing can change it.
    pub(super) fn constant(&self, address: u64, width: Width) -> Option<u64> {
        let segment = self.executable.segments.iter().find(|it| it.addresses.contains(&address))?;
        // RISC-V's small constants, which have no symbols, lie among the variables.
        if segment.writable && self.executable.variable_at(address).is_some() {
            return None;
        }
        let bytes = segment.bytes.get((address - segment.addresses.start) as usize..)?;
        let bytes = bytes.get(..width.bytes() as usize)?;
        Some(bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
    }
}

/// A thread's function is numbered within its batch, which means nothing to a reader of `<name+0x6>`.
pub(crate) fn without_thread_numbers(text: &str) -> String {
    let mut parts = text.split(THREAD);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, part| all + part.trim_start_matches(|c: char| c.is_ascii_digit()))
}
