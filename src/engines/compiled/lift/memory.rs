//! What is at each address: the test's locations, a thread's own memory, constants and other globals.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;

use super::{Layout, OutlinePath};
use crate::engines::compiled::Image;
use crate::engines::compiled::image::span;
use crate::program::{Address, Fault, Location, LocationId, Op, Operand, Program, Width};

/// Every thread's stack is here, far from any executable.
pub(super) const STACK: Range<u64> = 0x7f00_0000_0000..0x7f00_0100_0000;
/// The name of the unused bytes beside a small location.
pub(crate) const PADDING: &str = "padding";
/// The flag that the start-up code sets for outline atomics.
const LSE_FLAG: &str = "__aarch64_have_lse_atomics";
/// The stack protector's secret, whose value does not matter.
const CANARY: &str = "__stack_chk_guard";
/// An access to a small location may take in the rest of its aligned word of this size.
const WORD: u64 = 8;
/// The largest global of a header's own that becomes a location.
const GLOBAL_LIMIT: u64 = 4096;

pub(super) struct Memory<'a> {
    pub image: &'a Image,
    pub layout: &'a Layout,
    lse_flag: Option<u64>,
    canary: Option<u64>,
    path: OutlinePath,
    asked_for_lse: Cell<bool>,
}

pub(super) enum Place {
    Private,
    Check(Fault),
    Constant(u64),
    Shared(Address),
}

impl<'a> Memory<'a> {
    pub(super) fn new(image: &'a Image, layout: &'a Layout, path: OutlinePath) -> Memory<'a> {
        let [lse_flag, canary] = [LSE_FLAG, CANARY].map(|name| image.symbol(name).ok().map(|at| at.start));
        Memory { image, layout, lse_flag, canary, path, asked_for_lse: Cell::new(false) }
    }

    pub(super) fn asked_for_lse(&self) -> bool {
        self.asked_for_lse.get()
    }

    pub(super) fn place(&self, address: u64, width: Width) -> Place {
        let bytes = span(address, width.bytes());
        if let Some(&(_, fault)) = self.layout.checks.iter().find(|(check, _)| *check == address) {
            Place::Check(fault)
        } else if covers(&STACK, &bytes) || self.layout.private.iter().any(|own| covers(own, &bytes)) {
            Place::Private
        } else if self.lse_flag == Some(address) {
            self.asked_for_lse.set(true);
            Place::Constant(u64::from(self.path == OutlinePath::Lse))
        } else if self.canary == Some(address) {
            Place::Constant(0)
        } else if let Some(value) = self.image.constant(address, width) {
            Place::Constant(value)
        } else {
            let pointer = Address::Pointer { base: Operand::Const(address), offset: 0 };
            Place::Shared(element(&self.layout.locations, address, width).unwrap_or(pointer))
        }
    }

    /// The array whose elements of this width start at or before `address`, and its own address. The
    /// last element is no evidence when another location follows, since `next[i - 1]` looks the same.
    pub(super) fn array_at(&self, address: u64, width: Width) -> Option<(LocationId, u64)> {
        let locations = &self.layout.locations;
        let Address::Element { location, .. } = element(locations, address, width)? else { return None };
        let array = &locations[location.index()];
        let is_followed = locations.iter().any(|other| other.address == address + width.bytes());
        (array.initial.len() > 1 && !is_followed).then_some((location, array.address))
    }

    pub(super) fn is_read_only(&self, address: Address) -> bool {
        let locations = &self.layout.locations;
        match address {
            Address::Element { location, .. } => locations[location.index()].read_only,
            Address::Pointer { base: Operand::Const(base), offset } => {
                let address = base.wrapping_add_signed(offset);
                locations.iter().any(|location| location.read_only && extent(location).contains(&address))
            }
            Address::Pointer { .. } => false,
        }
    }

    /// Adds the locations that the code touches besides the test's own.
    pub(super) fn complete(&self, program: &mut Program) {
        let mut accesses =
            program.threads.iter().flat_map(|thread| &thread.code).map(|step| step.op.access());
        if accesses.any(|access| matches!(access, Some((Address::Pointer { .. }, _)))) {
            pad(&mut program.locations);
            self.adopt_globals(program);
        }
    }

    /// A global that some thread writes, such as a header's own lock, is shared like any location. One
    /// that is only read gets its value from start-up code that is not followed, so it is not modelled.
    fn adopt_globals(&self, program: &mut Program) {
        let mut written = BTreeMap::new();
        for op in program.threads.iter().flat_map(|thread| &thread.code).map(|step| &step.op) {
            let Some((address, width)) = stray(&program.locations, op) else { continue };
            if !matches!(op, Op::Load { .. } | Op::LoadExclusive { .. }) {
                written.extend(self.global(address, width).map(|global| (global.address, global)));
            }
        }
        for global in written.into_values() {
            if !program.locations.iter().any(|other| overlap(&extent(other), &extent(&global))) {
                program.locations.push(global);
            }
        }
        for step in program.threads.iter_mut().flat_map(|thread| &mut thread.code) {
            let Some((address, _)) = stray(&program.locations, &step.op) else { continue };
            let what = match self.image.variable_at(address) {
                Some((name, _)) => format!("`{name}`, a variable that the test does not set"),
                None => format!("address {address:#x}, which is not the test's"),
            };
            let text = step.origin.listing.map_or("", |index| &program.listing[index as usize]);
            let text = format!("{text} (it uses {what})");
            step.op = Op::Unsupported;
            step.origin.listing = Some(program.listing.len() as u32);
            program.listing.push(text);
        }
    }

    fn global(&self, address: u64, width: Width) -> Option<Location> {
        let (name, bytes) =
            self.image.variable_at(address).filter(|(_, at)| at.end - at.start <= GLOBAL_LIMIT)?;
        let fits = (bytes.start | bytes.end).is_multiple_of(width.bytes());
        let width = if fits { width } else { Width::U8 };
        let elements = bytes.clone().step_by(width.bytes() as usize);
        let initial = elements.map(|address| self.image.initial(address, width)).collect::<Option<_>>()?;
        Some(Location { name: name.to_owned(), address: bytes.start, width, initial, read_only: false })
    }
}

/// The access as one whole element, if it is that.
fn element(locations: &[Location], address: u64, width: Width) -> Option<Address> {
    let (id, location) = (0..).zip(locations).find(|(_, location)| extent(location).contains(&address))?;
    let offset = address - location.address;
    let index = Operand::Const(offset / width.bytes());
    (location.width == width && offset.is_multiple_of(width.bytes()))
        .then_some(Address::Element { location: LocationId(id), index })
}

/// The constant address of an access that starts outside every location.
fn stray(locations: &[Location], op: &Op) -> Option<(u64, Width)> {
    let (Address::Pointer { base: Operand::Const(base), offset }, width) = op.access()? else { return None };
    let address = base.wrapping_add_signed(offset);
    locations.iter().all(|location| !extent(location).contains(&address)).then_some((address, width))
}

/// Makes locations of the unused bytes in each word that a location only partly fills.
fn pad(locations: &mut Vec<Location>) {
    let mut extents: Vec<_> = locations.iter().map(extent).collect();
    extents.sort_by_key(|extent| extent.start);
    let mut filled = 0;
    for (index, extent) in extents.iter().enumerate() {
        let before = (extent.start / WORD * WORD).max(filled)..extent.start;
        let next = extents.get(index + 1).map_or(u64::MAX, |next| next.start);
        let after = extent.end..extent.end.next_multiple_of(WORD).min(next);
        filled = after.end;
        for gap in [before, after].into_iter().filter(|gap| !gap.is_empty()) {
            let (name, initial) = (PADDING.to_owned(), gap.clone().map(|_| 0).collect());
            locations.push(Location {
                name,
                address: gap.start,
                width: Width::U8,
                initial,
                read_only: false,
            });
        }
    }
}

fn extent(location: &Location) -> Range<u64> {
    span(location.address, location.bytes())
}

fn covers(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end && !inner.is_empty()
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}
