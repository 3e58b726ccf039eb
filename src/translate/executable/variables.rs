//! The variables of the source, by where they are in memory.

use std::sync::OnceLock;

use gimli::{DW_AT_location, Operation};

use super::debug::Reader;
use super::entries::{DEEPEST, Entries, Entry};
use super::types::Type;
use crate::base::arch::Isa;

/// A call that is under way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    /// The instruction that it is at.
    pub at: u64,
    /// The stack pointer before it was called.
    pub top: u64,
    pub stack_pointer: u64,
    pub frame_pointer: u64,
}

pub(crate) struct Variable<'a> {
    pub name: String,
    pub start: u64,
    pub kind: Type<'a>,
}

/// A variable that never moves.
struct Static {
    start: u64,
    entry: Entry,
    /// Where the compiler has split it: the offset and the size of this part.
    part: Option<(u64, u64)>,
}

pub(crate) struct Variables {
    entries: Entries,
    isa: Isa,
    /// What was added to the file's addresses.
    base: u64,
    /// By address.
    globals: Vec<Static>,
    functions: Vec<(gimli::Range, Entry)>,
    shared_blocks: OnceLock<Vec<(Entry, Entry)>>,
}

impl Variables {
    pub(super) fn new(entries: Entries, isa: Isa, base: u64) -> Variables {
        let (mut globals, mut functions) = (Vec::new(), Vec::new());
        for (entry, tag) in entries.having(&[DW_AT_location, gimli::DW_AT_frame_base]) {
            if tag == gimli::DW_TAG_subprogram {
                // The linker leaves a function that it has dropped at 0.
                let ranges = entries.ranges(entry).into_iter().filter(|range| range.begin != 0);
                functions.extend(ranges.map(|range| (range, entry)));
            }
            if tag == gimli::DW_TAG_variable
                && let Some(location) = entries.location(entry, DW_AT_location, None)
            {
                globals.extend(statics(&entries, entry, &location, base));
            }
        }
        globals.sort_by_key(|it| it.start);
        Variables { entries, isa, base, globals, functions, shared_blocks: OnceLock::new() }
    }

    pub(crate) fn global(&self, address: u64) -> Option<Variable<'_>> {
        let sorted = &self.globals;
        let &Static { start, entry, part } =
            sorted[..sorted.partition_point(|it| it.start <= address)].last()?;
        let Some((offset, bytes)) = part else { return self.holding(entry, start, address) };
        let field = self.type_of(entry)?.field(offset, bytes);
        let name = self.entries.name(entry)? + &field.path;
        (address - start < bytes && field.kind.bytes() == Some(bytes)).then_some(Variable {
            name,
            start,
            kind: field.kind,
        })
    }

    fn holding(&self, entry: Entry, start: u64, address: u64) -> Option<Variable<'_>> {
        let kind = self.type_of(entry)?;
        let name = (address.checked_sub(start)? < kind.bytes()?).then(|| self.entries.name(entry))??;
        Some(Variable { name, start, kind })
    }

    fn type_of(&self, variable: Entry) -> Option<Type<'_>> {
        Some(Type { entries: &self.entries, entry: self.entries.type_of(variable)? })
    }

    pub(crate) fn local(&self, frame: &Frame, address: u64) -> Option<Variable<'_>> {
        let (function, variables) = self.in_scope(frame.at)?;
        let (stack_pointer, frame_pointer) = match self.isa {
            Isa::X86_64 => (7, 6),
            Isa::Aarch64 => (31, 29),
            Isa::Riscv64 => (2, 8),
        };
        let register = |gimli::Register(number)| {
            let known = [(stack_pointer, frame.stack_pointer), (frame_pointer, frame.frame_pointer)];
            known.into_iter().find(|(it, _)| *it == number).map(|(_, value)| value)
        };
        let location =
            |entry, name| self.entries.location(entry, name, Some(frame.at.wrapping_sub(self.base)));
        let frame_base = match location(function, gimli::DW_AT_frame_base)?[..] {
            [Operation::CallFrameCFA] => Some(frame.top),
            [Operation::Register { register: it }] => register(it),
            _ => None,
        };
        variables.into_iter().find_map(|entry| {
            let start = match location(entry, DW_AT_location)?[..] {
                [Operation::FrameOffset { offset }] => frame_base?.wrapping_add_signed(offset),
                [Operation::RegisterOffset { register: it, offset, .. }] => {
                    register(it)?.wrapping_add_signed(offset)
                }
                _ => return None,
            };
            self.holding(entry, start, address)
        })
    }

    /// The type of the variable that a name means at an instruction, or else outside every function.
    pub(crate) fn named(&self, name: &str, at: Option<u64>) -> Option<Type<'_>> {
        let locals = at.and_then(|at| self.in_scope(at)).into_iter().flat_map(|(_, variables)| variables);
        let outermost = self.entries.outermost().filter(|(_, tag)| *tag == gimli::DW_TAG_variable);
        let mut all = locals.chain(outermost.map(|(entry, _)| entry));
        self.type_of(all.find(|&entry| self.entries.name(entry).as_deref() == Some(name))?)
    }

    /// The pointers that are in scope at an instruction, innermost first, each with the type that it points to.
    pub(crate) fn pointers(&self, at: u64) -> Vec<(String, Type<'_>)> {
        let variables = self.in_scope(at).into_iter().flat_map(|(_, variables)| variables);
        variables.filter_map(|it| Some((self.entries.name(it)?, self.type_of(it)?.pointee()?))).collect()
    }

    /// The types of the blocks that `std::make_shared` allocates, each with that of the object in it.
    pub(crate) fn shared_blocks(&self) -> impl Iterator<Item = (Type<'_>, Type<'_>)> {
        let entries = &self.entries;
        let with_object = |(entry, _)| {
            entries.name(entry).filter(|name| name.starts_with("_Sp_counted_ptr_inplace<"))?;
            let mut children = entries.children(entry).into_iter();
            let (parameter, _) = children.find(|(_, tag)| *tag == gimli::DW_TAG_template_type_parameter)?;
            Some((entry, entries.type_of(parameter)?))
        };
        let find =
            || entries.having(&[gimli::DW_AT_containing_type]).into_iter().filter_map(with_object).collect();
        let all = self.shared_blocks.get_or_init(find).iter();
        all.map(move |&(whole, object)| (Type { entries, entry: whole }, Type { entries, entry: object }))
    }

    /// The function around an instruction, and the variables that live there, innermost first.
    fn in_scope(&self, at: u64) -> Option<(Entry, Vec<Entry>)> {
        let at = at.wrapping_sub(self.base);
        let &(_, function) =
            self.functions.iter().find(|(range, _)| (range.begin..range.end).contains(&at))?;
        let (mut scopes, mut variables) = (vec![(function, 0)], Vec::new());
        while let Some((scope, depth)) = scopes.pop().filter(|(_, depth)| *depth < DEEPEST) {
            // clang lists a variable that it has optimised away only where its function is declared.
            let declared = self.entries.origin(scope).into_iter().flat_map(|it| self.entries.children(it));
            for (child, tag) in declared.chain(self.entries.children(scope)) {
                match tag {
                    gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => variables.push(child),
                    gimli::DW_TAG_lexical_block | gimli::DW_TAG_inlined_subroutine
                        if self.entries.covers(child, at) =>
                    {
                        scopes.push((child, depth + 1));
                    }
                    _ => {}
                }
            }
        }
        variables.reverse();
        Some((function, variables))
    }
}

/// The parts of a variable that have a fixed address. The linker leaves one that it has dropped at 0.
fn statics(entries: &Entries, entry: Entry, location: &[Operation<Reader>], base: u64) -> Vec<Static> {
    let (mut found, mut offset) = (Vec::new(), 0_u64);
    for piece in location.split_inclusive(|it| matches!(it, Operation::Piece { .. })) {
        let (piece, bytes) = match piece {
            [piece @ .., Operation::Piece { size_in_bits, .. }] => (piece, Some(size_in_bits / 8)),
            whole => (whole, None),
        };
        let (piece, plus) = match piece {
            [piece @ .., Operation::PlusConstant { value }] => (piece, *value),
            piece => (piece, 0),
        };
        let address = match *piece {
            [Operation::Address { address }] => address,
            [Operation::AddressIndex { index }] => entries.unit(entry).address(index).unwrap_or(0),
            _ => 0,
        };
        let start = address.wrapping_add(plus).wrapping_add(base);
        found.extend((address != 0).then(|| Static {
            start,
            entry,
            part: bytes.map(|bytes| (offset, bytes)),
        }));
        offset = offset.saturating_add(bytes.unwrap_or(0));
    }
    found
}
