//! The values that herd7 keeps as symbols: addresses of locations and of code, and instructions.
//!
//! Here each is a number that fits in an `int`, and is unlike any value that a test would compute.

use std::collections::BTreeMap;
use std::fmt;

use crate::program::Location;

const FIRST_INSTRUCTION: u64 = 0x1e4f_6d00;
const FIRST_CODE: u64 = 0x2b6d_9c00;
const FIRST_LOCATION: u64 = 0x3a5c_7e00;
/// More than the bytes of the largest array, and of the longest thread.
const SPACING: u64 = 1 << 20;
pub(super) const INSTRUCTION_BYTES: u64 = 4;

/// In the order in which herd7 lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Symbol<'a> {
    Location {
        name: &'a str,
        offset: u64,
    },
    Label {
        thread: usize,
        name: &'a str,
    },
    /// An instruction that has no label.
    Code {
        thread: usize,
        offset: u64,
    },
    Instruction(&'a str),
}

impl fmt::Display for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Symbol::Location { name, offset: 0 } => f.write_str(name),
            Symbol::Location { name, offset } => write!(f, "{name}+{offset}"),
            Symbol::Label { thread, name } => write!(f, "label:\"P{thread}:{name}\""),
            Symbol::Code { thread, offset } => write!(f, "P{thread}+{offset}"),
            Symbol::Instruction("NOP") => f.write_str("NOP"),
            Symbol::Instruction(text) => write!(f, "instr:\"{text}\""),
        }
    }
}

/// An instruction of a thread's column, or the place after its last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Spot {
    pub thread: usize,
    pub index: usize,
}

impl Spot {
    pub(super) fn address(self) -> u64 {
        FIRST_CODE + self.thread as u64 * SPACING + self.offset()
    }

    fn offset(self) -> u64 {
        self.index as u64 * INSTRUCTION_BYTES
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct CodeNames {
    /// The places whose address the test can have, each with its first label if it has any.
    pub spots: Vec<(Spot, Option<String>)>,
    /// The value of each spelling.
    instructions: BTreeMap<String, u64>,
}

impl CodeNames {
    /// The value of the instruction with this spelling.
    pub(super) fn instruction(&mut self, spelling: String) -> u64 {
        let next = FIRST_INSTRUCTION + self.instructions.len() as u64;
        *self.instructions.entry(spelling).or_insert(next)
    }

    pub(super) fn symbol(&self, value: u64) -> Option<Symbol<'_>> {
        if let Some((spelling, _)) = self.instructions.iter().find(|&(_, &known)| known == value) {
            return Some(Symbol::Instruction(spelling));
        }
        let (spot, label) = self.spots.iter().find(|(spot, _)| spot.address() == value)?;
        let (thread, offset) = (spot.thread, spot.offset());
        Some(label.as_deref().map_or(Symbol::Code { thread, offset }, |name| Symbol::Label { thread, name }))
    }
}

/// The address of the location with this index.
pub(super) fn address(index: usize) -> u64 {
    FIRST_LOCATION + index as u64 * SPACING
}

/// The location that `value` points into or just past.
pub(super) fn location_at(locations: &[Location], value: u64) -> Option<Symbol<'_>> {
    let location = locations.get(usize::try_from(value.checked_sub(FIRST_LOCATION)? / SPACING).ok()?)?;
    let offset = value - location.address;
    (offset <= location.bytes()).then_some(Symbol::Location { name: &location.name, offset })
}
