//! A test's code as something that values refer to: the addresses that are taken, and instructions as data.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::table::{Cell, Table};
use crate::program::{Location, Width};
use crate::translate::asm::integer;
use crate::translate::herd::symbols::{CodeNames, INSTRUCTION_BYTES, Spot};

#[derive(Default)]
pub(super) struct Code<'t> {
    pub table: Table<'t>,
    /// False while the initial state is first read, when there is no table yet.
    pub is_read: bool,
    /// The file has instructions as values, so its threads may load their code.
    pub is_data: bool,
    /// The labels that are values. Any thread may jump to them.
    pub taken: BTreeSet<Spot>,
    /// Where calls return to.
    pub returns: BTreeSet<Spot>,
    names: CodeNames,
}

impl Code<'_> {
    /// The address of a label, if the thread has it.
    pub(super) fn take(&mut self, thread: usize, label: &str) -> Option<u64> {
        let spot = Spot { thread, index: *self.table.labels.get(&(thread, label))? };
        self.taken.insert(spot);
        Some(spot.address())
    }

    /// The value of an instruction that is written as one.
    pub(super) fn instruction(&mut self, text: &str) -> u64 {
        self.is_data = true;
        self.names.instruction(spelling(text, |_| None))
    }

    /// Each thread's code, as memory that can only be read.
    pub(super) fn as_locations(&mut self) -> Vec<Location> {
        if !self.is_data {
            return Vec::new();
        }
        let mut columns = vec![Vec::new(); self.table.lengths.len()];
        for Cell { spot, text, .. } in &self.table.cells {
            let distance =
                |label: &str| Some(self.table.target(*spot, label)?.index as i64 - spot.index as i64);
            columns[spot.thread].push(self.names.instruction(spelling(text, distance)));
        }
        let location = |(thread, initial)| Location {
            name: format!("P{thread}"),
            address: Spot { thread, index: 0 }.address(),
            width: Width::U32,
            initial,
            read_only: true,
            paired: false,
        };
        columns.into_iter().enumerate().filter(|(_, column)| !column.is_empty()).map(location).collect()
    }

    pub(super) fn names(mut self) -> CodeNames {
        for &spot in self.taken.union(&self.returns) {
            let here =
                self.table.labels.iter().filter(|&(&(thread, _), &index)| Spot { thread, index } == spot);
            self.names.spots.push((spot, here.map(|(&(_, name), _)| name).min().map(str::to_owned)));
        }
        self.names
    }
}

/// An A64 instruction as herd7 prints it. `distance` tells how many instructions away a label is.
fn spelling(text: &str, distance: impl Fn(&str) -> Option<i64>) -> String {
    let text = text.split_whitespace().join(" ");
    let Some((mnemonic, operands)) = text.split_once(' ') else { return text.to_ascii_uppercase() };
    let operand = |text: &str| {
        let text = text.trim();
        let (inside, closing) = text.split_at(text.find(']').unwrap_or(text.len()));
        let inside = match (distance(inside), integer(inside.trim_start_matches('#').trim())) {
            (Some(steps), _) => format!(".{:+}", steps * INSTRUCTION_BYTES as i64),
            (None, Some(number)) => format!("#{}", number as i64),
            (None, None) => inside.trim().replace("[ ", "[").to_ascii_uppercase(),
        };
        inside + closing
    };
    format!("{} {}", mnemonic.to_ascii_uppercase(), operands.split(',').map(operand).join(","))
        .replace(",#0]", "]")
}
