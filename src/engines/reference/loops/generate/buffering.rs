//! Random programs in which several reads are overtaken, and may then be ordered before all that follows.

use fastrand::Rng;

use super::{CELLS, Case, LOCALS, Maker, Place, Read, Statement, Term, Test};
use crate::base::arch::MemoryModel::{Armv8, Rvwmo};
use crate::program::Order;

/// A chain leaves this cell, and a thread's last local, to its compare-and-swaps.
const SPARE: u64 = CELLS - 1;
const SCRATCH: u32 = LOCALS - 1;

impl Case {
    pub(in crate::engines::reference::loops) fn with_buffering(seed: u64) -> Case {
        let mut rng = Rng::with_seed(seed);
        let (model, count) = ([Armv8, Rvwmo][rng.usize(..2)], [2, 2, 3][rng.usize(..3)]);
        let mut maker = Maker { rng, model, all_seq_cst: false };
        let threads: Vec<_> = match seed % 4 {
            0 => (0..count).map(|thread| maker.link_of_rings(thread, count)).collect(),
            kind => maker.chain(count as usize, kind == 1),
        };
        let observed = vec![(0..LOCALS).collect(); threads.len()];
        Case { model, threads, observed, all_seq_cst: false }
    }
}

impl Maker {
    /// A value goes from thread to thread. Each does its steps in any order, so the cycles nest and cross.
    fn chain(&mut self, count: usize, swaps: bool) -> Vec<Vec<Statement>> {
        let (mut threads, mut locals) = (vec![Vec::new(); count], vec![0; count]);
        let (cells, mut thread, mut value) = (self.pick(&[3, 4, SPARE, SPARE]), 0, 1);
        threads[thread].push(Statement::Store(Place::Cell(0), Term::Number(value), Order::Relaxed));
        for step in 0..self.rng.u64(3..8) {
            thread = (thread + self.rng.usize(1..count)) % count;
            let local = locals[thread];
            if local == LOCALS - u32::from(swaps) {
                break;
            }
            locals[thread] += 1;
            let [from, to] = [step, step + 1].map(|step| Place::Cell(step % cells));
            let (test, new) = (Test { local, equal: true, value }, if step + 1 < cells { 1 } else { 2 });
            let order = if self.one_in(10) { Order::Release } else { Order::Relaxed };
            let store = |term| Statement::Store(to, term, order);
            let passes;
            (passes, value) = match self.rng.u8(..6) {
                0 | 1 => (Statement::If(test, vec![store(Term::Number(new))]), new),
                2 | 3 => (store(Term::Local(local)), value),
                4 => (store(Term::After(new, local)), new),
                _ => (store(Term::Number(new)), new),
            };
            let read = if self.one_in(8) { self.rmw(2) } else { Read::Load };
            let block = &mut threads[thread];
            let at = if self.rng.bool() { 0 } else { self.rng.usize(..=block.len()) };
            block.insert(at, Statement::Read(local, from, read, Order::Relaxed));
            let at = if self.rng.bool() { block.len() } else { self.rng.usize(at + 1..=block.len()) };
            let is_gated = swaps && !self.one_in(3);
            block.splice(
                at..at,
                if is_gated { self.gate(local, store(Term::Number(value))) } else { vec![passes] },
            );
        }
        for block in &mut threads {
            if self.one_in(4) {
                let statement =
                    if self.one_in(2) { Statement::Fence(self.fence()) } else { self.statement(0) };
                self.insert(block, statement);
            }
        }
        self.rng.shuffle(&mut threads);
        threads
    }

    /// Does that only if the spare cell is still 0, as it is after a compare-and-swap that a local has made fail.
    fn gate(&mut self, local: u32, then: Statement) -> Vec<Statement> {
        let read = |read| Statement::Read(SCRATCH, Place::Cell(SPARE), read, Order::Relaxed);
        let swap = read(Read::Cas { expected: Term::Local(local), new: 1, weak: false });
        let mut block = match self.rng.u8(..5) {
            0 | 1 => vec![swap, read(Read::Load)],
            2 => vec![swap, read(self.rmw(2))],
            3 => vec![swap],
            _ => vec![read(self.rmw(2))],
        };
        block.push(Statement::If(Test { local: SCRATCH, equal: true, value: 0 }, vec![then]));
        block
    }

    /// Reads from the thread before it and writes to the next, in each of two rings of cells.
    fn link_of_rings(&mut self, thread: u64, count: u64) -> Vec<Statement> {
        let mut block = Vec::new();
        for (local, ring) in [(0, 0), (1, count)] {
            let [from, to] = [thread, (thread + 1) % count].map(|cell| Place::Cell(ring + cell));
            let (read, order) = match self.rng.u8(..8) {
                0 => (self.rmw(2), self.order(true, true)),
                1 => (Read::Load, Order::Acquire),
                _ => (Read::Load, Order::Relaxed),
            };
            let earlier = self.rng.u32(..=local);
            let term =
                self.pick(&[Term::Number(1), Term::Number(1), Term::After(1, earlier), Term::Local(earlier)]);
            let order_of_store = if self.one_in(5) { Order::Release } else { Order::Relaxed };
            // The second read may come before the first ring's store.
            let at = self.rng.usize(block.len().min(1)..=block.len());
            block.insert(at, Statement::Read(local, from, read, order));
            block.push(Statement::Store(to, term, order_of_store));
        }
        for _ in 0..self.rng.usize(1..4) {
            let (local, place) = (self.rng.u32(..2), Place::Cell(self.rng.u64(..2 * count)));
            let statement = match self.rng.u8(..8) {
                0 | 1 => Statement::Fence(self.fence()),
                2 | 3 => Statement::If(Test { local, equal: true, value: 1 }, vec![self.load(2, place)]),
                4 => Statement::Store(place, Term::Number(self.pick(&[1, 2])), self.order(false, true)),
                5 => Statement::Read(2, place, self.rmw(1), self.order(true, true)),
                _ => self.load(2, place),
            };
            block.insert(self.rng.usize(2..=block.len()), statement);
        }
        block
    }
}
