//! Instructions side by side, with a column for each backend and compiler.

use itertools::Itertools;
use rayon::prelude::*;

use super::effects::Flavour;
use super::inspect::{Code, Inspection};
use super::{Error, Image};
use crate::base::table::Table;
use crate::program::{Operation, Width};
use crate::read::backend::Backend;
use crate::read::lang::{self, Signature, Test};
use crate::translate::emit::{self, Layer};
use crate::translate::toolchain::Toolchain;

/// What to show.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    /// These at 32 and 64 bits, or with none, all.
    Operations(&'a [Operation]),
    /// The operations that it calls, and then its threads.
    Test(&'a Test),
}

struct Column {
    heading: String,
    cells: Vec<String>,
    notes: Vec<String>,
}

/// A table for each architecture, no wider than `width`.
pub(crate) fn side_by_side(
    subject: &Subject<'_>,
    backends: &[Backend],
    toolchains: &[Toolchain],
    width: Option<usize>,
) -> Result<String, Error> {
    let operations = subject.operations();
    let mut tables = Vec::new();
    for (arch, toolchains) in &toolchains.iter().chunk_by(|toolchain| toolchain.arch) {
        let pairs = backends.iter().cartesian_product(toolchains.collect_vec()).collect_vec();
        let column = |&(backend, toolchain): &(&Backend, &Toolchain)| {
            Column::new(subject, &operations, &Layer::for_toolchain(backend, toolchain), toolchain)
        };
        let columns: Vec<Column> = pairs.par_iter().map(column).collect::<Result<_, _>>()?;
        let header =
            [arch.to_string()].into_iter().chain(columns.iter().map(|column| column.heading.clone()));
        let rows = subject.row_names(&operations).into_iter().enumerate().map(|(row, name)| {
            [name].into_iter().chain(columns.iter().map(|column| column.cells[row].clone())).collect()
        });
        let table = Table::ruled(header.collect(), rows).within(width);
        let notes = columns.iter().flat_map(|column| &column.notes).unique();
        tables.push(format!("{table}{}", notes.map(|note| format!("{note}\n")).join("")));
    }
    Ok(tables.join("\n"))
}

impl Subject<'_> {
    /// Flags and barriers are given the width `U32`, which they ignore.
    fn operations(&self) -> Vec<(Operation, Width)> {
        let all: Vec<_> = match *self {
            Subject::Operations(named) => {
                let operations = if named.is_empty() { Operation::core().collect() } else { named.to_vec() };
                operations.into_iter().cartesian_product([Width::U32, Width::U64]).collect()
            }
            Subject::Test(test) => emit::operations(test, Width::U32).sorted().collect(),
        };
        all.into_iter()
            .filter(|&(operation, width)| width == Width::U32 || has_width(operation))
            .unique()
            .collect()
    }

    fn row_names(&self, operations: &[(Operation, Width)]) -> Vec<String> {
        let name = |&(operation, width): &(Operation, Width)| match has_width(operation) {
            true => format!("{operation} u{}", width.bits()),
            false => operation.to_string(),
        };
        let threads = match self {
            Subject::Operations(_) => &[][..],
            Subject::Test(test) => &test.threads,
        };
        operations
            .iter()
            .map(name)
            .chain(threads.iter().map(|thread| format!("thread {}", thread.name)))
            .collect()
    }
}

impl Column {
    fn new(
        subject: &Subject<'_>,
        operations: &[(Operation, Width)],
        layer: &Layer,
        toolchain: &Toolchain,
    ) -> Result<Column, Error> {
        let inspection = Inspection::of_operations(layer, toolchain, operations)?;
        let listing = inspection.listing(toolchain)?;
        let mut flavours = vec![inspection.flavour(&inspection.pieces)];
        let cell = |(piece, &(operation, _)): (&Result<Code, _>, &(Operation, Width))| match piece {
            Ok(code) => operation_cell(code, operation, &listing),
            Err(_) => "(not in this backend)".to_owned(),
        };
        let mut cells = inspection.pieces.iter().zip(operations).map(cell).collect_vec();
        match *subject {
            Subject::Operations(_) => {}
            Subject::Test(test) if let Err(missing) = layer.supports(test) => {
                cells.extend(test.threads.iter().map(|_| format!("(no `{}`)", missing.operation)));
            }
            Subject::Test(test) => {
                let threads = Inspection::of_test(layer, toolchain, test)?;
                let listing = threads.listing(toolchain)?;
                flavours.push(threads.flavour(&threads.pieces));
                cells.extend(
                    threads.pieces.iter().flatten().map(|code| code.instructions(&listing).join("\n")),
                );
            }
        }
        let flavour = Flavour::together(flavours.into_iter().flatten());
        let name = layer.backend().name.replace(char::is_control, " ");
        let heading = [name, toolchain.label()].into_iter().chain(flavour.map(|f| f.to_string())).join("\n");
        Ok(Column { heading, cells, notes: notes(layer, toolchain, flavour) })
    }
}

fn operation_cell(code: &Code, operation: Operation, listing: &Image) -> String {
    let signature = Signature::of(operation);
    let only_reads = signature.subject == lang::Subject::Atomic && !signature.value;
    let warning = (only_reads && code.writes()).then(|| "= not a load: it writes".to_owned());
    let summary = code.summary().into_iter().map(|line| format!("= {line}"));
    summary.chain(warning).chain(code.instructions(listing)).join("\n")
}

fn notes(layer: &Layer, toolchain: &Toolchain, flavour: Option<Flavour>) -> Vec<String> {
    let asked_for_outline = toolchain.flags().into_iter().rfind(|flag| flag.ends_with("outline-atomics"));
    let outline = (flavour == Some(Flavour::Lse)
        && asked_for_outline.is_some_and(|flag| flag == "-moutline-atomics"))
    .then(|| {
        format!("With {}, -moutline-atomics changes nothing: the target already has LSE.", toolchain.label())
    });
    let header =
        super::header_path(layer, toolchain).map(|path| format!("The header is {}.", path.display()));
    header.into_iter().chain(outline).collect()
}

fn has_width(operation: Operation) -> bool {
    Signature::of(operation).subject == lang::Subject::Atomic
}
