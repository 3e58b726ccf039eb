//! A herd file's locations. Naming one declares it, as an `int` that holds 0.

use crate::program::{Location, Thread, Width};
use crate::translate::herd::types::Type;

/// Addresses fit in an `int`, and are unlike any value that a test would compute.
const FIRST_ADDRESS: u64 = 0x3a5c_7e00;
/// More than the bytes of the largest array.
const SPACING: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct Memory {
    pub variables: Vec<Variable>,
}

pub(super) struct Variable {
    pub name: String,
    pub declared: Option<Type>,
    pub initial: Vec<u64>,
    pub is_array: bool,
    /// Whether the initial state has given it a value.
    pub assigned: bool,
}

impl Memory {
    /// The index of the location with this name, which may be new.
    pub(super) fn find(&mut self, name: &str) -> usize {
        self.variables.iter().position(|variable| variable.name == name).unwrap_or_else(|| {
            let name = name.to_owned();
            self.variables.push(Variable {
                name,
                declared: None,
                initial: vec![0],
                is_array: false,
                assigned: false,
            });
            self.variables.len() - 1
        })
    }

    pub(super) fn address_of(&mut self, name: &str) -> u64 {
        address(self.find(name))
    }

    /// Machine code may keep 64 bits in a location that it never declared, of which herd7 shows 32.
    pub(super) fn locations(&mut self, threads: &[Thread], is_machine_code: bool) -> Vec<Location> {
        let mut accesses = threads.iter().flat_map(|thread| &thread.code).filter_map(|code| code.op.access());
        let wide = is_machine_code && accesses.any(|(_, width)| width == Width::U64);
        let location = |(index, mut variable): (usize, Variable)| {
            let width = variable.declared.map_or(if wide { Width::U64 } else { Width::U32 }, |ty| ty.width);
            variable.initial.iter_mut().for_each(|value| *value = width.cut(*value));
            let (name, initial) = (variable.name, variable.initial);
            Location { name, address: address(index), width, initial, read_only: false }
        };
        self.variables.drain(..).enumerate().map(location).collect()
    }
}

pub(super) fn address(index: usize) -> u64 {
    FIRST_ADDRESS + index as u64 * SPACING
}

/// The location that `value` points into or just past, and the offset.
pub(crate) fn location_at(locations: &[Location], value: u64) -> Option<(&Location, u64)> {
    let location = locations.get(usize::try_from(value.checked_sub(FIRST_ADDRESS)? / SPACING).ok()?)?;
    Some((location, value - location.address)).filter(|&(_, offset)| offset <= location.bytes())
}
