//! A herd file's locations. Naming one declares it, as an `int` that holds 0.

use crate::program::{Location, Thread, Width};
use crate::translate::herd::symbols::address;
use crate::translate::herd::types::Type;

#[derive(Default)]
pub(super) struct Memory {
    pub variables: Vec<Variable>,
    /// Once the question has begun: a location after this many is named only there.
    pub used: Option<usize>,
}

pub(super) struct Variable {
    pub name: String,
    pub declared: Option<Type>,
    /// By element.
    pub initial: Vec<u128>,
    pub is_array: bool,
    /// Whether this reading of the initial state has given it a length, and a value.
    pub has_length: bool,
    pub assigned: bool,
}

impl Variable {
    pub(super) fn ty(&self) -> Type {
        self.declared.unwrap_or(Type::INT)
    }
}

impl Memory {
    pub(super) fn known(&self, name: &str) -> Option<usize> {
        self.variables.iter().position(|variable| variable.name == name)
    }

    /// The index of the location with this name, which may be new.
    pub(super) fn find(&mut self, name: &str) -> usize {
        self.known(name).unwrap_or_else(|| {
            let name = name.to_owned();
            self.variables.push(Variable {
                name,
                declared: None,
                initial: vec![0],
                is_array: false,
                has_length: false,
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
        let wide = is_machine_code && accesses.any(|(_, width)| width >= Width::U64);
        let location = |(index, variable): (usize, Variable)| {
            let ty = variable.declared.unwrap_or(if wide { Type::unsigned(Width::U64) } else { Type::INT });
            let words = variable.initial.iter().flat_map(|&value| ty.split(value));
            let initial = words.map(|word| ty.width.cut(word)).collect();
            Location {
                name: variable.name,
                address: address(index),
                width: ty.width,
                initial,
                read_only: false,
                paired: ty.wide,
            }
        };
        self.variables.drain(..).enumerate().map(location).collect()
    }
}
