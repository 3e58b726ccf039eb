//! What each backend makes of each operation alone: which differ, and which are ordered alike.

use itertools::Itertools;

use super::gaps::redefined;
use crate::base::arch::MemoryModel;
use crate::base::error::Error;
use crate::engines::checked;
use crate::engines::explore::Options;
use crate::program::execution::Witness;
use crate::program::{Condition, Fence, Op, Operation, Order, Origin, Program, RmwForm, Width};
use crate::read::lang::Test;
use crate::tools::search::Judge;
use crate::tools::search::judge::Lowered;
use crate::tools::search::sketch::{Act, Letter, Sketch};

pub(super) const WIDTHS: [Width; 2] = [Width::U32, Width::U64];
/// If more optional operations than this are redefined, they are searched only on request.
const MOST_OPTIONAL: usize = 3;

/// How an operation differs between the backends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    None,
    /// Other code, with the same accesses and fences.
    Respelt,
    Reordered,
}

/// An instruction that bears on ordering, without its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mark {
    Load(Order),
    Store(Order),
    Rmw { order: Order, form: RmwForm, returns: bool },
    Cas { order: Order, failure: Order, form: RmwForm },
    LoadExclusive(Order),
    StoreExclusive(Order),
    Fence(Fence),
    Branch,
    Unsupported,
}

/// The marks of each program that an operation may be.
type Shape = Vec<Vec<Mark>>;

fn mark(op: Op) -> Option<Mark> {
    match op {
        Op::Load { order, .. } => Some(Mark::Load(order)),
        Op::Store { order, .. } => Some(Mark::Store(order)),
        Op::Rmw { order, form, dst, .. } => Some(Mark::Rmw { order, form, returns: dst.is_some() }),
        Op::Cas { order, failure, form, .. } => Some(Mark::Cas { order, failure, form }),
        Op::LoadExclusive { order, .. } => Some(Mark::LoadExclusive(order)),
        Op::StoreExclusive { order, .. } => Some(Mark::StoreExclusive(order)),
        Op::Fence(Fence::Compiler) => None,
        Op::Fence(fence) => Some(Mark::Fence(fence)),
        Op::Branch { .. } => Some(Mark::Branch),
        Op::Unsupported => Some(Mark::Unsupported),
        _ => None,
    }
}

fn shape(lowered: &Lowered) -> Shape {
    match lowered {
        Lowered::Programs(programs) => programs.iter().map(|it| ops(it).filter_map(mark).collect()).collect(),
        Lowered::Compiled(built) => {
            built.outlines(0).iter().map(|outline| outline.ops().filter_map(mark).collect()).collect()
        }
    }
}

/// Only the marks on the way that one thread takes, when nothing disturbs it.
fn path(lowered: &Lowered, options: &Options) -> Shape {
    let marks = |program: &Program, witness: &Witness| {
        let pcs = witness.execution.events.iter().map(|event| event.pc).dedup();
        pcs.filter_map(|pc| mark(program.threads[0].code[pc as usize].op)).collect()
    };
    let taken = |program: &Program| {
        let any_end = Program { forbid: Some(Condition::Const(1)), ..program.clone() };
        let found = checked::explore(&any_end, MemoryModel::Sc, options);
        found.failures.first().map_or(vec![Mark::Unsupported], |shortest| marks(program, shortest))
    };
    match lowered {
        Lowered::Programs(programs) => programs.iter().map(taken).collect(),
        // A trace is of only one CPU, so the outlines go with it. They have the operand folded in.
        Lowered::Compiled(built) => {
            let any_end = built.clone().forbidding(Condition::Const(1));
            let failures = any_end.search(built.model(), options).report.failures;
            let shortest =
                failures.first().map(|it| it.witness(built.frame.clone(), None, &|_| Origin::default()));
            let taken =
                shortest.map_or(vec![Mark::Unsupported], |(program, witness)| marks(&program, &witness));
            [taken].into_iter().chain(shape(lowered)).collect()
        }
    }
}

fn ops(program: &Program) -> impl Iterator<Item = Op> {
    program.threads.iter().flat_map(|thread| &thread.code).map(|instruction| instruction.op)
}

/// Whether they are known to be the same but for where their instructions came from.
pub(super) fn same_code(a: &Lowered, b: &Lowered) -> bool {
    let (Lowered::Programs(a), Lowered::Programs(b)) = (a, b) else { return false };
    let lengths = |program: &Program| program.threads.iter().map(|thread| thread.code.len()).collect_vec();
    let same = |(a, b): (&Program, &Program)| {
        a.locations == b.locations
            && a.observed == b.observed
            && lengths(a) == lengths(b)
            && ops(a).eq(ops(b))
    };
    a.len() == b.len() && a.iter().zip(b).all(same)
}

#[derive(Clone, Debug)]
struct Entry {
    letter: Letter,
    /// By width.
    changes: Vec<Change>,
    /// By width, under the old backend and under the new.
    shapes: Vec<[Shape; 2]>,
}

pub(super) struct Alphabet {
    entries: Vec<Entry>,
    /// The operations that the old backend lacks, and those that only the new one does.
    pub lacking: [Vec<Operation>; 2],
    /// Those that the backends write differently, whether or not they are searched.
    pub redefined: Vec<Operation>,
    compositional: bool,
}

impl Alphabet {
    /// If `only` is empty, it takes every core operation, and the optional ones that are redefined if
    /// those are few. An operand gets a letter of its own if it leads either backend another way.
    pub(super) fn probe(
        old: &Judge,
        new: &Judge,
        only: &[Operation],
        options: &Options,
    ) -> Result<Alphabet, Error> {
        let redefined = redefined(old, new);
        let optional = redefined.iter().copied().filter(|operation| operation.is_optional()).collect_vec();
        let operations = match only {
            [] if optional.len() > MOST_OPTIONAL => Operation::core().collect_vec(),
            [] => Operation::core().chain(optional).collect(),
            _ => only.iter().copied().sorted().dedup().collect(),
        };
        let mut letters = Letter::of(operations.iter().copied());
        letters.extend(operations.into_iter().flat_map(Letter::special));
        let alone = |&letter| WIDTHS.map(|width| Sketch::alone(letter, width).test());
        let tests: Vec<Test> = letters.iter().flat_map(alone).collect();
        let tests: Vec<&Test> = tests.iter().collect();
        let (old_built, new_built) = (old.build(&tests)?, new.build(&tests)?);
        let compositional = old.is_compositional() && new.is_compositional();
        if !compositional && crate::base::interrupt::stopping() {
            // What was not built would pass for an operation that a backend lacks.
            return Err(Error::tool("stopped before the operations were compiled, so nothing was compared"));
        }
        let mut alphabet =
            Alphabet { entries: Vec::new(), lacking: Default::default(), redefined, compositional };
        let mut paths_seen = Vec::new();
        for (letter, built) in
            letters.into_iter().zip(old_built.chunks(WIDTHS.len()).zip(new_built.chunks(WIDTHS.len())))
        {
            let lacks = [built.0, built.1].iter().position(|programs| programs.iter().any(Option::is_none));
            if let Some(side) = lacks {
                if let Act::Call(operation) = letter.act {
                    alphabet.lacking[side].push(operation);
                    alphabet.lacking[side].dedup();
                }
                continue;
            }
            let pairs = built.0.iter().flatten().zip(built.1.iter().flatten());
            let paths = pairs.clone().map(|(a, b)| [path(a, options), path(b, options)]).collect_vec();
            let way = (letter.act.operation(), paths.clone());
            let shapes = match letter.act {
                Act::Special(..) if paths_seen.contains(&way) => continue,
                Act::Special(..) => paths,
                _ => pairs.clone().map(|(old, new)| [shape(old), shape(new)]).collect_vec(),
            };
            paths_seen.push(way);
            let changes = pairs.zip(&shapes).map(|((old, new), shapes)| match shapes[0] == shapes[1] {
                false => Change::Reordered,
                true if compositional && same_code(old, new) => Change::None,
                true => Change::Respelt,
            });
            let changes = changes.collect();
            alphabet.entries.push(Entry { letter, changes, shapes });
        }
        Ok(alphabet)
    }

    fn entry(&self, act: Act) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.letter.act == act)
    }

    pub(super) fn letters(&self) -> impl Iterator<Item = Letter> {
        self.entries.iter().map(|entry| entry.letter)
    }

    pub(super) fn change(&self, act: Act) -> Change {
        WIDTHS.map(|width| self.change_at(act, width)).into_iter().fold(Change::None, Change::max)
    }

    pub(super) fn change_at(&self, act: Act, width: Width) -> Change {
        self.entry(act).map_or(Change::None, |entry| entry.changes[usize::from(width != WIDTHS[0])])
    }

    pub(super) fn is_compositional(&self) -> bool {
        self.compositional
    }

    /// The acts that each backend orders as it does `act`, which is among them.
    pub(super) fn alike(&self, act: Act) -> Vec<Act> {
        let Some(own) = self.entry(act) else { return vec![act] };
        let key = |entry: &Entry| {
            let letter = entry.letter;
            (
                letter.medium(),
                letter.reads(),
                letter.compares(),
                letter.initialises(),
                self.change(letter.act) == Change::None,
            )
        };
        let alike = self.entries.iter().filter(|entry| key(entry) == key(own) && entry.shapes == own.shapes);
        // Between a compiler's barriers, the instructions do not show the difference.
        let alike = alike
            .filter(|entry| self.compositional || entry.letter.medium().is_some() || entry.letter.act == act);
        alike.map(|entry| entry.letter.act).dedup().collect()
    }

    /// Whether, on a location of its own, it orders nothing under either backend.
    pub(super) fn is_inert(&self, act: Act) -> bool {
        let weak = |mark: &Mark| matches!(mark, Mark::Load(order) | Mark::Store(order) if !order.acquires() && !order.releases());
        let inert =
            self.entry(act).is_some_and(|entry| entry.shapes.iter().flatten().flatten().flatten().all(weak));
        inert
            && (self.compositional
                || !matches!(
                    act,
                    Act::Call(Operation::CompilerBarrier | Operation::ReadBarrier | Operation::WriteBarrier)
                ))
    }

    /// The widths that are ordered differently.
    pub(super) fn order_widths(&self) -> &'static [Width] {
        if self.entries.iter().all(|entry| entry.shapes.iter().all_equal()) { &WIDTHS[..1] } else { &WIDTHS }
    }
}
