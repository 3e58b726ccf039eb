//! The contract tests that are made from a table: each operation, in each shape that its promise asks for.
//!
//! `table` has the rows, `call` says how a test uses an operation, and `order`, `compiler`, `paths` and
//! `values` write the shapes. A test has two locations, `narrow` and `wide`, and fails if the operation is too
//! weak on either. All else in it is a primitive, but for the `init` of the `.init` variants. `wide` has the
//! rows and the shapes for 128 bits.

mod call;
mod compiler;
mod order;
mod paths;
mod table;
mod values;
mod wide;

use std::fmt::Write;
use std::sync::LazyLock;

use itertools::Itertools;

use crate::program::Width::{self, U8, U16, U32, U64, U128};
use crate::read::input::Source;
use crate::read::lang::{Signature, Subject};
use call::Call;

/// The widths of `narrow` and `wide`.
type Widths = [Width; 2];

/// A test that has no widths in its name has the first of these.
const PAIRS: [Widths; 2] = [[U32, U64], [U8, U16]];
const PLACES: [&str; 2] = ["narrow", "wide"];

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(table::rows);
static WIDE_ROWS: LazyLock<Vec<Row>> = LazyLock::new(wide::rows);

/// One promise of one operation.
struct Row {
    name: String,
    tag: &'static str,
    call: Call,
    shape: Shape,
}

type Shape = fn(Call, Widths) -> Draft;

/// A row at some widths.
#[derive(Clone, Copy)]
pub(super) struct Instance {
    row: &'static Row,
    widths: Widths,
}

/// Each row at each pair of widths.
pub(super) fn instances() -> impl Iterator<Item = Instance> {
    let narrow = ROWS.iter().flat_map(|row| {
        let pairs = if Signature::of(row.call.operation).subject == Subject::Atomic { 2 } else { 1 };
        PAIRS.into_iter().take(pairs).map(move |widths| Instance { row, widths })
    });
    narrow.chain(WIDE_ROWS.iter().map(|row| Instance { row, widths: [U128; 2] }))
}

impl Instance {
    pub(super) fn name(self) -> String {
        let (name, [narrow, wide]) = (&self.row.name, self.widths.map(Width::bits));
        match self.widths {
            widths if widths == PAIRS[0] => name.clone(),
            _ if narrow == wide => format!("{name}.u{narrow}"),
            _ => format!("{name}.u{narrow}-u{wide}"),
        }
    }

    pub(super) fn is_called(self, name: &str) -> bool {
        name.starts_with(&self.row.name) && name == self.name()
    }

    /// The same test at one of its two widths alone.
    pub(super) fn only(self, width: Width) -> Instance {
        Instance { widths: [width; 2], ..self }
    }

    pub(super) fn widths(self) -> Widths {
        self.widths
    }

    pub(super) fn source(self) -> Source {
        let (name, Row { tag, call, shape, .. }) = (self.name(), self.row);
        let Draft { about, shared, functions, threads, ending } = shape(*call, self.widths);
        let optional = call.operation.is_optional().then_some(super::OPTIONAL);
        let operation = table::dashed(call.operation.full());
        let mut text = format!("name: {name}\nabout: >-\n");
        textwrap::wrap(&about, 98).iter().for_each(|line| _ = writeln!(text, "  {line}"));
        let wide = (self.widths[0] == U128).then_some(wide::TAG);
        let tags = [super::CONTRACT, tag, &operation].into_iter().chain(optional).chain(wide).join(", ");
        let _ = writeln!(text, "tags: [{tags}]\nshared:");
        shared.iter().for_each(|location| _ = writeln!(text, "  {location}"));
        for (key, bodies) in [("functions", functions), ("threads", threads)] {
            text.extend((!bodies.is_empty()).then(|| format!("{key}:\n")));
            for (name, body) in bodies {
                let lines = body.lines().map(|line| format!("    {line}\n")).join("");
                let _ = write!(text, "  {name}: |\n{lines}");
            }
        }
        Source::new(format!("litmus/contract/{name}.yaml"), text + &ending + "\n")
    }
}

/// The parts of a test's file that its shape decides.
#[derive(Default)]
struct Draft {
    about: String,
    shared: Vec<String>,
    functions: Vec<(&'static str, String)>,
    threads: Vec<(&'static str, String)>,
    /// Its `forbid` or `observe`.
    ending: String,
}

impl Draft {
    fn new(about: String, widths: Widths, initial: impl Fn(Width) -> u64) -> Draft {
        Draft::of_arrays(about, widths, "", initial)
    }

    fn of_arrays(about: String, widths: Widths, length: &str, initial: impl Fn(Width) -> u64) -> Draft {
        let declare = |(place, width): (&str, Width)| match initial(width) {
            0 => format!("{place}: atomic u{}{length}", width.bits()),
            value => format!("{place}: atomic u{}{length} = {}", width.bits(), number(value)),
        };
        let mut shared = PLACES.into_iter().zip(widths).map(declare).collect_vec();
        if widths[1] < U32 {
            // In one word, each would be ordered by a word-sized loop on the other.
            shared.insert(1, "apart: plain u64".to_owned());
        }
        Draft { about, shared, ..Draft::default() }
    }

    /// Adds a location such as `data: plain u32` twice, as `narrow_data` and `wide_data`.
    fn each_has(mut self, location: &str) -> Draft {
        self.shared.extend(PLACES.map(|place| format!("{place}_{location}")));
        self
    }

    fn has(mut self, location: &str) -> Draft {
        self.shared.push(location.to_owned());
        self
    }

    fn thread(mut self, name: &'static str, body: String) -> Draft {
        self.threads.push((name, body));
        self
    }

    /// Threads `a` and `b`, each the other's mirror. `body` is given a thread's own place, and the other's.
    fn mirrored(self, body: impl Fn(&str, &str) -> String) -> Draft {
        let [narrow, wide] = PLACES;
        self.thread("a", body(narrow, wide)).thread("b", body(wide, narrow))
    }

    fn forbid(self, condition: impl std::fmt::Display) -> Draft {
        Draft { ending: format!("forbid: >-\n  {condition}"), ..self }
    }

    fn observe(self, values: &str) -> Draft {
        Draft { ending: format!("observe: [{values}]"), ..self }
    }
}

fn number(value: u64) -> String {
    if value < 10 { value.to_string() } else { format!("{value:#x}") }
}
