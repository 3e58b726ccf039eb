//! The result of a comparison, for JSON and for people.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use super::compare::Comparer;
use super::elsewhere::Elsewhere;
use crate::base::arch::Arch;
use crate::base::exit::Exit;
use crate::base::text::{counted, thousands};
use crate::program::findings::Engine;
use crate::program::{Operation, Width};
use crate::report::style::{BAD, GOOD, HEADING, WARN};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Comparison {
    pub old: String,
    pub new: String,
    pub engine: Engine,
    /// None under `c11`.
    pub arch: Option<Arch>,
    pub causes: Vec<Blamed>,
    pub coverage: Vec<Covered>,
    /// The operations that the old backend lacks, which no program can rely on.
    pub not_in_old: Vec<Operation>,
    /// Why the search is not complete.
    pub inconclusive: Vec<String>,
    /// The operations that the backends write differently.
    pub redefined: Vec<Operation>,
    /// Where a difference could hide even from a complete search.
    pub not_covered: Vec<String>,
    /// C11 and the sister targets, if nothing was found here.
    pub elsewhere: Vec<Elsewhere>,
}

/// The hits that one operation causes, or several together.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Blamed {
    pub operations: Vec<Operation>,
    /// Others that give a hit in its place.
    pub likewise: Vec<Operation>,
    pub hits: u64,
    pub examples: Vec<Example>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Example {
    /// Also safe as the name of a file.
    pub name: String,
    pub summary: String,
    pub operations: usize,
    pub explanation: String,
    /// As YAML.
    pub test: String,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum Programs {
    OneLocation { operations: usize },
    Rings { separators: usize },
    Random { threads: usize, operations: usize, seed: u64 },
    Operands,
}

/// One family of programs that was searched.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Covered {
    #[serde(flatten)]
    pub family: Programs,
    pub widths: Vec<Width>,
    pub left_out: Vec<Operation>,
    pub programs: u64,
    /// Those that had to be run under a model, and the steps of shrinking.
    pub explored: u64,
    /// Every program of the family has an answer.
    pub complete: bool,
    #[serde(skip)]
    unknown_before: u64,
}

impl Covered {
    pub(super) fn begin(family: Programs, widths: &[Width], comparer: &Comparer) -> Covered {
        let (explored, unknown_before) = (comparer.explored, comparer.unknown);
        Covered {
            family,
            widths: widths.to_vec(),
            left_out: Vec::new(),
            programs: 0,
            explored,
            complete: false,
            unknown_before,
        }
    }

    pub(super) fn end(self, comparer: &Comparer) -> Covered {
        let complete = comparer.stopped.is_none() && comparer.unknown == self.unknown_before;
        Covered { explored: comparer.explored - self.explored, complete, ..self }
    }
}

impl Comparison {
    pub(super) fn new(
        comparer: &Comparer,
        causes: Vec<Blamed>,
        coverage: Vec<Covered>,
        compiles_too: bool,
    ) -> Comparison {
        let Comparer { old, new, alphabet, .. } = comparer;
        Comparison {
            old: old.to_string(),
            new: new.to_string(),
            engine: new.target.engine(),
            arch: new.target.arch(),
            causes,
            coverage,
            not_in_old: alphabet.lacking[0].clone(),
            inconclusive: comparer.doubts(compiles_too),
            redefined: alphabet.redefined.clone(),
            not_covered: comparer.not_covered(),
            elsewhere: Vec::new(),
        }
    }

    /// The answer when nothing was found, with all that qualifies it.
    fn write_clean(&self, f: &mut fmt::Formatter<'_>, place: &str) -> fmt::Result {
        let Comparison { old, new, .. } = self;
        if !self.not_covered.is_empty() {
            writeln!(f, "{HEADING}Not covered{HEADING:#}:")?;
            self.not_covered.iter().try_for_each(|gap| writeln!(f, "  - {gap}"))?;
        }
        let (style, answer) = match self.elsewhere.iter().any(|other| other.differs) {
            true => (WARN, "Alike here, but not everywhere"),
            false => (GOOD, "No difference"),
        };
        writeln!(
            f,
            "\n{style}{answer}{style:#}: in these programs {new} allows nothing {place} that {old} forbids."
        )?;
        self.elsewhere.iter().try_for_each(|other| writeln!(f, "  {other}"))
    }

    pub(crate) fn examples(&self) -> impl Iterator<Item = &Example> {
        self.causes.iter().flat_map(|cause| &cause.examples)
    }

    pub(crate) fn exit(&self) -> Exit {
        match (self.causes.is_empty(), self.inconclusive.is_empty()) {
            (false, _) => Exit::Broken,
            (true, false) => Exit::Inconclusive,
            (true, true) => Exit::Success,
        }
    }
}

pub(super) fn names(operations: &[Operation]) -> String {
    operations.iter().join(", ")
}

fn indented(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    text.lines().try_for_each(|line| writeln!(f, "{}", format!("    {line}").trim_end()))
}

impl fmt::Display for Covered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = if self.complete { "all" } else { "some of the" };
        let between = if self.widths.len() > 2 { ", " } else { " and " };
        let (count, bits) =
            (thousands(self.programs), self.widths.iter().map(|width| width.bits()).join(between));
        match self.family {
            Programs::OneLocation { operations } => {
                write!(
                    f,
                    "{all} {count} programs of up to {} on one location",
                    counted(operations as u64, "operation")
                )
            }
            Programs::Rings { separators } => {
                let between = ["", " in one thread", " in each thread"][separators.min(2)];
                write!(f, "{all} {count} programs in which 2 threads access 2 locations in opposite order")?;
                write!(
                    f,
                    "{}{between}",
                    if separators > 0 { ", with up to one more operation in between" } else { "" }
                )
            }
            Programs::Operands => {
                write!(
                    f,
                    "{all} {count} programs of one operation on 0, the same value, and values at the edges"
                )
            }
            Programs::Random { threads, operations, seed } => {
                write!(
                    f,
                    "{count} random programs of up to {threads} threads and {operations} operations, from seed {seed}"
                )
            }
        }?;
        write!(f, " ({bits} bits; {} explored", thousands(self.explored))?;
        if !self.left_out.is_empty() {
            write!(f, "; without {}", names(&self.left_out))?;
        }
        f.write_str(")")
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Comparison { old, new, engine, .. } = self;
        for (number, example) in (1..).zip(self.examples()) {
            writeln!(f, "{HEADING}{number}. {}{HEADING:#}\n", example.summary)?;
            let width = example.test.lines().count().to_string().len();
            let numbered =
                (1..).zip(example.test.lines()).skip_while(|(_, line)| !line.starts_with("threads:"));
            indented(f, &numbered.map(|(number, line)| format!("{number:>width$} | {line}")).join("\n"))?;
            writeln!(f)?;
            indented(f, &example.explanation)?;
            writeln!(f)?;
        }
        writeln!(f, "{HEADING}Covered{HEADING:#}, up to renaming threads and locations:")?;
        for covered in self.coverage.iter().filter(|covered| covered.programs > 0) {
            writeln!(f, "  - {covered}")?;
        }
        writeln!(
            f,
            "  In the programs of 2 locations, operations that both backends order alike count as one."
        )?;
        writeln!(
            f,
            "  Those not explored are the same code under both, or add barriers to one that decides them."
        )?;
        if self.coverage.iter().any(|covered| !covered.left_out.is_empty()) {
            writeln!(
                f,
                "  An operation is left out where it is blamed already, or too slow to compile so often."
            )?;
        }
        if !self.not_in_old.is_empty() {
            writeln!(f, "  Left out, since {old} lacks them: {}.", names(&self.not_in_old))?;
        }
        for reason in &self.inconclusive {
            writeln!(f, "{WARN}Not complete:{WARN:#} {reason}.")?;
        }
        let place = self.arch.map_or("in RC11".to_owned(), |arch| format!("on {arch} ({engine})"));
        match self.exit() {
            Exit::Success => return self.write_clean(f, &place),
            Exit::Broken => writeln!(
                f,
                "\n{BAD}Not a safe replacement{BAD:#}: {place}, {new} allows what {old} forbids."
            )?,
            _ => {
                return writeln!(
                    f,
                    "\n{WARN}Inconclusive{WARN:#}: no difference was found {place}, but the search is not complete."
                );
            }
        }
        let mut first = 1;
        for cause in &self.causes {
            let numbers = (first..first + cause.examples.len()).join(", ");
            first += cause.examples.len();
            let who = if cause.operations.is_empty() {
                "plain accesses".to_owned()
            } else {
                cause.operations.iter().join(" with ")
            };
            let likewise = if cause.likewise.is_empty() {
                String::new()
            } else {
                format!(", and likewise {}", names(&cause.likewise))
            };
            writeln!(f, "  - {who}{likewise}: {} (see {numbers})", counted(cause.hits, "hit"))?;
        }
        Ok(())
    }
}
