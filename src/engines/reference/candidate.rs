//! A candidate execution, and the basic relations on it.

use super::relation::Relation;
use super::trace::{Kind, Sources, Step, Trace};
use crate::program::execution::Cell;
use crate::program::{Accesses, Fence, Op, Program, RmwForm};

/// Events are numbered by thread, and then in program order.
pub(super) struct Candidate<'a> {
    pub steps: Vec<&'a Step>,
    /// By event, the number of its thread's first.
    starts: Vec<usize>,
    /// By read, the write that it sees.
    pub sources: Vec<Option<usize>>,
    /// By write, its place in coherence order, from 1.
    pub positions: Vec<usize>,
}

impl Step {
    pub(super) fn cell(&self) -> Option<Cell> {
        match self.kind {
            Kind::Read(cell, _) | Kind::Write(cell, _) => Some(cell),
            _ => None,
        }
    }

    pub(super) fn is_read(&self) -> bool {
        matches!(self.kind, Kind::Read(..))
    }

    pub(super) fn is_write(&self) -> bool {
        matches!(self.kind, Kind::Write(..))
    }

    /// Part of a read-modify-write in one instruction.
    pub(super) fn is_amo(&self) -> bool {
        matches!(self.op, Op::Rmw { form: RmwForm::Single, .. } | Op::Cas { form: RmwForm::Single, .. })
    }

    pub(super) fn is_atomic(&self) -> bool {
        self.cell().is_some() && !matches!(self.op, Op::Load { .. } | Op::Store { .. })
    }
}

impl<'a> Candidate<'a> {
    /// With every read on the initial value, and no coherence order yet.
    pub(super) fn new(traces: &[&'a Trace]) -> Candidate<'a> {
        let (mut steps, mut starts) = (Vec::new(), Vec::new());
        for trace in traces {
            starts.resize(steps.len() + trace.steps.len(), steps.len());
            steps.extend(&trace.steps);
        }
        Candidate { sources: vec![None; steps.len()], positions: vec![0; steps.len()], steps, starts }
    }

    pub(super) fn final_value(&self, program: &Program, cell: Cell) -> u64 {
        let writes = self.steps.iter().zip(&self.positions).filter_map(|(step, position)| match step.kind {
            Kind::Write(written, value) if written == cell => Some((position, value)),
            _ => None,
        });
        writes.max().map_or(cell.initial_value(&program.locations), |(_, value)| value)
    }

    pub(super) fn relation(&self, related: impl Fn(&Step, &Step) -> bool) -> Relation {
        Relation::new(self.steps.len(), |a, b| related(self.steps[a], self.steps[b]))
    }

    pub(super) fn set(&self, member: impl Fn(&Step) -> bool) -> Relation {
        Relation::new(self.steps.len(), |a, b| a == b && member(self.steps[a]))
    }

    pub(super) fn reads(&self) -> Relation {
        self.set(Step::is_read)
    }

    pub(super) fn writes(&self) -> Relation {
        self.set(Step::is_write)
    }

    pub(super) fn accesses(&self) -> Relation {
        self.reads() | self.writes()
    }

    pub(super) fn internal(&self) -> Relation {
        self.relation(|a, b| a.thread == b.thread)
    }

    pub(super) fn same_cell(&self) -> Relation {
        self.relation(|a, b| a.cell().is_some() && a.cell() == b.cell())
    }

    pub(super) fn same_instruction(&self) -> Relation {
        self.relation(|a, b| (a.thread, a.instruction) == (b.thread, b.instruction))
    }

    /// Between the pieces of one access.
    pub(super) fn same_access(&self) -> Relation {
        self.side_by_side() & self.relation(|a, b| a.is_second_half == b.is_second_half)
    }

    /// The same, and between the halves of a pair that tears.
    fn side_by_side(&self) -> Relation {
        self.same_instruction() & self.relation(|a, b| a.is_read() == b.is_read())
    }

    /// The read of a read-modify-write is before its write.
    pub(super) fn po(&self) -> Relation {
        (Relation::new(self.steps.len(), |a, b| a < b) & self.internal()) - self.side_by_side()
    }

    pub(super) fn rf(&self) -> Relation {
        Relation::new(self.steps.len(), |write, read| self.sources[read] == Some(write))
    }

    pub(super) fn co(&self) -> Relation {
        let before = Relation::new(self.steps.len(), |a, b| self.positions[a] < self.positions[b]);
        self.writes() * (before & self.same_cell())
    }

    pub(super) fn fr(&self) -> Relation {
        let seen = |read: usize| self.sources[read].map_or(0, |write| self.positions[write]);
        self.reads()
            * (Relation::new(self.steps.len(), |a, b| seen(a) < self.positions[b]) & self.same_cell())
    }

    /// From every piece of the read of a read-modify-write to every piece of its write.
    pub(super) fn rmw(&self) -> Relation {
        self.relation(|a, b| a.thread == b.thread && a.is_read() && b.paired == Some(a.instruction))
    }

    /// The dependencies through registers that `of` picks from each step: with or without picks.
    pub(super) fn dependency(&self, of: fn(&Step) -> &Sources, picks: bool) -> Relation {
        self.internal()
            & Relation::new(self.steps.len(), |a, b| {
                let (sources, step) = (of(self.steps[b]), a - self.starts[a]);
                sources.direct.contains(&step) || picks && sources.picked.contains(&step)
            })
    }

    /// What fences order, where `reads` and `writes` are the accesses that count as such.
    pub(super) fn fenced(
        &self,
        reads_before: &Relation,
        reads_after: &Relation,
        writes: &Relation,
    ) -> Relation {
        let (po, all) = (self.po(), self.accesses());
        let across = |fence| &po * self.set(|step| step.kind == Kind::Fence(fence)) * &po;
        let class = |accesses, reads| match accesses {
            Accesses::Reads => reads,
            Accesses::Writes => writes,
            Accesses::All => &all,
        };
        let classes = [Accesses::Reads, Accesses::Writes, Accesses::All];
        let tso = reads_before * across(Fence::Tso) * &all | writes * across(Fence::Tso) * writes;
        itertools::iproduct!(classes, classes).fold(tso, |ordered, (before, after)| {
            ordered
                | class(before, reads_before)
                    * across(Fence::Barrier { before, after })
                    * class(after, reads_after)
        })
    }

    /// The two axioms that all the models have.
    pub(super) fn is_coherent_and_atomic(&self) -> bool {
        let (same_cell, internal) = (self.same_cell(), self.internal());
        ((self.po() & &same_cell) | self.rf() | self.co() | self.fr()).is_acyclic()
            && (self.rmw() & same_cell & ((self.fr() - &internal) * (self.co() - &internal))).is_empty()
    }
}
