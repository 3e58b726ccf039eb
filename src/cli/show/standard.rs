//! `litmus show` without a compiler: the C that a test becomes, and its standard mappings.

use std::fmt::Write;

use itertools::Itertools;

use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::table::Table;
use crate::base::text::{one_line, printable};
use crate::cli::terminal;
use crate::program::{Fault, Operation};
use crate::read::backend::Backend;
use crate::read::lang::{Shared, SharedKind, Test};
use crate::report::style::HEADING;
use crate::translate::emit::{self, Harness, Layer};
use crate::translate::expand::{self, ExpandError, Step};

pub(super) fn test(test: &Test, backend: &Backend, arches: &[Arch]) -> Result<String, Error> {
    let mut out = format!("{HEADING}{}{HEADING:#} with {}\n", one_line(&test.name), one_line(&backend.name));
    if !test.about.is_empty() {
        let _ = writeln!(out, "{}", printable(&test.about));
    }
    for (key, clause) in [("forbid", &test.forbid), ("allow", &test.allow)] {
        out.extend(clause.iter().map(|clause| format!("{key}: {}\n", one_line(&clause.text))));
    }
    let versions: Vec<(Arch, String)> =
        arches.iter().map(|arch| as_c(test, backend, *arch).map(|c| (*arch, c))).try_collect()?;
    for c in versions.iter().map(|(_, c)| c).unique() {
        let arches = versions.iter().filter(|(_, other)| other == c).map(|(arch, _)| arch).join(", ");
        let _ = write!(out, "\n{HEADING}C for {arches}{HEADING:#}\n\n{}", printable(c));
    }
    let threads = match expand::steps(test, backend, arches) {
        Err(error @ ExpandError::WrapsHeader { .. }) => {
            return Ok(format!("{out}\nAdd --compiled for instructions: {error}.\n"));
        }
        threads => threads?,
    };
    let _ = writeln!(out, "\n{HEADING}Instructions, by the standard mappings{HEADING:#}");
    for (thread, steps) in test.threads.iter().zip(threads) {
        let label = |step: &Step| {
            let text = one_line(test.source.line_text(step.line).trim());
            let (shown, cut) =
                text.char_indices().nth(LONGEST_LINE).map_or((&*text, ""), |(end, _)| (&text[..end], "…"));
            format!("{:>2}  {shown}{cut}", step.line)
        };
        let _ = write!(out, "\n{}", table(&thread.name, &steps, arches, label));
    }
    Ok(out)
}

/// With none named, all that the backend has.
pub(super) fn operations(
    operations: &[Operation],
    backend: &Backend,
    arches: &[Arch],
) -> Result<String, Error> {
    let name = one_line(&backend.name);
    if backend.wraps_header {
        return Err(Error::input(format!(
            "backend `{name}` wraps a header: add --compiled to see its instructions"
        )));
    }
    let test = expand::calling(operations, backend)?;
    let steps = expand::steps(&test, backend, arches)?.concat();
    let label = |step: &Step| step.operation.map(|operation| operation.to_string()).unwrap_or_default();
    let table = table("operation", &steps, arches, label);
    Ok(format!("{HEADING}{name}{HEADING:#} on 32 bits, by the standard mappings\n\n{table}"))
}

/// A heading, and then a cell for each step.
type Column = Vec<String>;

/// The characters of a line of the test that are shown.
const LONGEST_LINE: usize = 60;
const GAP: usize = 3;

/// A column for C11 and one for each architecture. Those that do not fit the terminal go in another table.
fn table(title: &str, steps: &[Step], arches: &[Arch], label: impl Fn(&Step) -> String) -> String {
    let column = |heading: &str, cell: &dyn Fn(&Step) -> String| -> Column {
        [heading.to_owned()].into_iter().chain(steps.iter().map(cell)).collect()
    };
    let lines = |lines: &[String]| if lines.is_empty() { "-".to_owned() } else { lines.join("\n") };
    let mut columns = vec![column(title, &label), column("C11", &|step| lines(&step.c11))];
    for (index, arch) in arches.iter().enumerate() {
        columns.push(column(arch.into(), &|step| lines(&step.machine[index])));
    }
    let room = terminal::width();
    let mut tables = Vec::new();
    while columns.len() > 1 {
        let fits = |count: &usize| side_by_side(&columns[..*count]).fits(room);
        let count = (2..=columns.len()).rev().find(fits).unwrap_or(2);
        tables.push(side_by_side(&columns[..count]));
        columns.drain(1..count);
    }
    tables.iter().join("\n")
}

fn side_by_side(columns: &[Column]) -> Table {
    Table::new((0..columns[0].len()).map(|row| columns.iter().map(move |column| column[row].clone())))
        .gap(GAP)
}

fn as_c(test: &Test, backend: &Backend, arch: Arch) -> Result<String, Error> {
    let layer = Layer::new(backend, arch);
    layer.supports(test)?;
    let mut c = layer.excerpt(test) + "\n" + &test.shared.iter().map(declaration).join("");
    for (index, thread) in test.threads.iter().enumerate() {
        let _ = write!(
            c,
            "\nvoid {}(void)\n{}",
            thread.name,
            emit::thread_body(test, index, &layer, &Reading(test))?
        );
    }
    Ok(c)
}

fn declaration(shared: &Shared) -> String {
    let length = if shared.array { format!("[{}]", shared.length()) } else { String::new() };
    let pair = |(low, high): (&u64, &u64)| emit::pair_of(&low.to_string(), &high.to_string());
    let mut words = shared.initial.iter();
    let values = if shared.is_wide() { words.tuples().map(pair).join(", ") } else { words.join(", ") };
    let initial = match (values, shared.array) {
        _ if shared.kind == SharedKind::Flag => "; /* starts free */".to_owned(),
        _ if shared.initial.iter().all(|value| *value == 0) => ";".to_owned(),
        (values, true) => format!(" = {{{values}}};"),
        (value, false) => format!(" = {value};"),
    };
    let qualifier = if shared.read_only { "const " } else { "" };
    format!("{qualifier}{} {}{length}{initial}\n", emit::location_type(shared), shared.name)
}

/// Threads over global variables, for people to read.
struct Reading<'a>(&'a Test);

impl Harness for Reading<'_> {
    fn place(&self, location: usize, index: Option<&str>) -> String {
        let name = &self.0.shared[location].name;
        index.map_or(name.clone(), |index| format!("{name}[{index}]"))
    }

    fn check(&self, holds: &str, _: Fault) -> String {
        format!("assert{holds};")
    }

    fn record(&self, observed: usize, value: &str) -> String {
        format!("observe({}, {value});", emit::string_literal(&self.0.observed[observed].name))
    }
}
