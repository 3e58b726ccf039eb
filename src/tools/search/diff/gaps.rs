//! What a comparison does not cover. Some of that is only said, and some leaves it inconclusive.

use itertools::{Itertools, iproduct};
use strum::VariantArray;

use super::alphabet::Change;
use super::compare::Comparer;
use super::report::names;
use crate::base::arch::Arch;
use crate::base::text::counted;
use crate::engines::explore::Limit;
use crate::program::findings::Compiler;
use crate::program::{Operation, Width};
use crate::read::backend::CSection;
use crate::tools::search::sketch::{Letter, Sketch};
use crate::tools::search::{Judge, Target};
use crate::translate::emit::Layer;

/// The architectures whose `c:` sections bear on a comparison.
fn arches(judge: &Judge) -> Vec<Arch> {
    judge.target.arch().map_or(Arch::ALL.to_vec(), |arch| vec![arch])
}

/// The operations that the backends write differently, in `ops` or in C, themselves or in what they call.
pub(super) fn redefined(old: &Judge, new: &Judge) -> Vec<Operation> {
    let layers = |arch| [old, new].map(|judge| Layer::new(&judge.backend, arch));
    let layers = arches(new).into_iter().map(layers).collect_vec();
    let differs = |operation: &Operation| {
        let tests = Width::WORDS.iter().map(|&width| Sketch::alone(Letter::call(*operation), width).test());
        iproduct!(tests, &layers).any(|(test, [old, new])| {
            let other_header = surroundings(old.section()) != surroundings(new.section());
            old.excerpt(&test) != new.excerpt(&test) || (other_header && new.spells_any(&test))
        })
    };
    Operation::VARIANTS.iter().copied().filter(differs).collect()
}

/// All that gives a spelling its meaning.
fn surroundings(c: &CSection) -> impl PartialEq {
    (&c.include_dirs, &c.cflags, &c.prelude, &c.includes, &c.code, &c.types, &c.flag_type)
}

impl Comparer<'_> {
    /// Whether the backends have different C, which this comparison does not run.
    fn skips_c(&self, arch: Arch) -> bool {
        self.alphabet.is_compositional() && self.old.backend.c(arch) != self.new.backend.c(arch)
    }

    /// Why finding nothing would say nothing. `compiles_too` is whether another comparison runs their C.
    pub(super) fn doubts(&self, compiles_too: bool) -> Vec<String> {
        let Comparer { old, new, alphabet, .. } = self;
        let mut doubts = Vec::new();
        match self.stopped {
            Some(Limit::Interrupted) => doubts.push("the search was interrupted".to_owned()),
            Some(_) => doubts.push("the search ran out of time: raise --timeout".to_owned()),
            None if self.unknown > 0 => doubts.push(format!(
                "{} got no answer, for a bound (--unroll, --timeout), an instruction that is not modelled \
                 or a fault of litmus",
                counted(self.unknown, "program")
            )),
            None => {}
        }
        if !alphabet.lacking[1].is_empty() {
            doubts.push(format!("{new} lacks {}: choose the others with --op", names(&alphabet.lacking[1])));
        } else if alphabet.letters().all(|letter| letter.act.operation().is_none()) {
            doubts.push(format!("{old} has none of these operations, so nothing was compared: check --op"));
        }
        if let Some((operation, width)) = self.lost_widths.first() {
            doubts.push(format!("{new} lacks {operation} at {} bits, which {old} has", width.bits()));
        }
        let untried = alphabet.letters().map(|letter| letter.act).filter(|&act| {
            alphabet.change(act) == Change::Reordered
                && !alphabet.alike(act).iter().any(|it| self.tried.contains(it))
        });
        let untried = untried.filter_map(|act| act.operation()).unique().collect_vec();
        if !untried.is_empty() && self.stopped.is_none() {
            doubts.push(format!("no program had {}, whose code differs: raise --size", names(&untried)));
        }
        let is_own = |arch| old.backend.has_own_c(arch) || new.backend.has_own_c(arch);
        if !compiles_too && arches(new).into_iter().any(|arch| self.skips_c(arch) && is_own(arch)) {
            doubts.push("their C differs, and only a compiler can run it: add --engine compiled".to_owned());
        }
        doubts
    }

    /// Where a difference could still hide. It is empty if both sides are the same.
    pub(super) fn not_covered(&self) -> Vec<String> {
        let Comparer { old, new, alphabet, .. } = self;
        if alphabet.redefined.is_empty() && compiler(old) == compiler(new) {
            return Vec::new();
        }
        let searched =
            |operation: &Operation| alphabet.letters().any(|it| it.act.operation() == Some(*operation));
        let lacked = |operation: &Operation| alphabet.lacking.iter().any(|side| side.contains(operation));
        let left_out =
            alphabet.redefined.iter().copied().filter(|it| !searched(it) && !lacked(it)).collect_vec();
        let mut gaps = Vec::new();
        if !left_out.is_empty() {
            gaps.push(format!("{}, whose definitions differ: name them with --op", names(&left_out)));
        }
        gaps.push(match new.target {
            Target::Compiled(_) => "other compilers and flags, and operands that are not constants",
            _ if arches(new).into_iter().any(|arch| self.skips_c(arch)) => {
                "their `c:` sections, which differ, and what a compiler moves or drops: add --engine compiled"
            }
            _ => "what a compiler moves or drops: add --engine compiled",
        }.to_owned());
        gaps.push(
            "ordering at 8 and 16 bits, and operands other than small ones and those at the edges".to_owned(),
        );
        gaps.push("loops, address dependencies, and any larger program that was not drawn".to_owned());
        gaps
    }
}

fn compiler(judge: &Judge) -> Option<Compiler> {
    if let Target::Compiled(toolchain) = &judge.target { Some(toolchain.describe()) } else { None }
}
