//! Random programs of up to four threads, made of loops that wait, write, nest and answer each other.
//!
//! Every value is 0, 1 or 2, so a program has few states and any value can serve as an index.

mod attempts;
mod buffering;

use std::fmt;

use fastrand::Rng;
use itertools::Itertools;

use crate::base::arch::MemoryModel;
use crate::program::{Accesses, Fence, Order, RmwForm, RmwOp};

/// The elements of one array. An index that was loaded reaches those from `DATA` on.
pub(super) const CELLS: u64 = 7;
pub(super) const DATA: u64 = 4;
/// Most outer loops wait for this one.
const GO: u64 = 3;
/// The locals of each thread that statements name.
pub(super) const LOCALS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Place {
    Cell(u64),
    /// `DATA` plus a local.
    Data(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Term {
    Number(u64),
    Local(u32),
    /// A number, with a dependency on a local.
    After(u64, u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Read {
    Load,
    Rmw(RmwOp, Term, RmwForm),
    Cas {
        expected: Term,
        new: u64,
        weak: bool,
    },
    /// An exchange, as a loop of exclusives that is written out. A `rotated` one starts with its store.
    Exclusives {
        new: u64,
        rotated: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Statement {
    Store(Place, Term, Order),
    Read(u32, Place, Read, Order),
    Set(u32, Term),
    Fence(Fence),
    /// A local differs from a value.
    Assert(u32, u64),
    If(Test, Vec<Statement>),
    /// Runs the first block, leaves if the test holds, runs the second, and starts again.
    Loop(Vec<Statement>, Test, Vec<Statement>),
    /// Counts, and every other time waits a little, perhaps with a fence.
    BackOff(Option<Fence>),
    /// Counts up to 2 in a local, where the rest of the program can use it.
    Count(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Test {
    pub local: u32,
    pub equal: bool,
    pub value: u64,
}

pub(super) struct Case {
    pub model: MemoryModel,
    pub threads: Vec<Vec<Statement>>,
    /// By thread, the locals in the outcome.
    pub observed: Vec<Vec<u32>>,
    /// Whether every atomic access is seq_cst.
    all_seq_cst: bool,
}

impl Case {
    pub(super) fn random(seed: u64) -> Case {
        use MemoryModel::{Armv8, Cpp20, Rc11, Rvwmo, Sc, Tso};
        let mut rng = Rng::with_seed(seed);
        let model =
            [Sc, Sc, Rc11, Rc11, Rc11, Cpp20, Tso, Armv8, Armv8, Armv8, Rvwmo, Rvwmo][rng.usize(..12)];
        let all_seq_cst = model.is_language() && rng.u8(..3) == 0;
        let mut maker = Maker { rng, model, all_seq_cst };
        let mut threads = maker.threads();
        let mut observed: Vec<Vec<u32>> =
            threads.iter().map(|_| (0..LOCALS).filter(|_| maker.one_in(2)).collect()).collect();
        if threads.len() < 4 && maker.one_in(6) {
            threads.push(threads[0].clone());
            observed[0].clear();
            observed.push(Vec::new());
        }
        Case { model, threads, observed, all_seq_cst }
    }

    /// Whether it has just the behaviours of its interleavings, unless it has a race.
    pub(super) fn is_sequential(&self) -> bool {
        self.model == MemoryModel::Sc || self.all_seq_cst
    }

    pub(super) fn has_twins(&self) -> bool {
        !self.threads.iter().map(|thread| format!("{thread:?}")).all_unique()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "under {}, observing {:?}", self.model, self.observed)?;
        self.threads.iter().try_for_each(|thread| writeln!(out, "  {thread:?}"))
    }
}

struct Maker {
    rng: Rng,
    model: MemoryModel,
    all_seq_cst: bool,
}

impl Maker {
    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn is_machine(&self) -> bool {
        matches!(self.model, MemoryModel::Armv8 | MemoryModel::Rvwmo)
    }

    /// Threads that share a theme, with statements of no theme thrown in.
    fn threads(&mut self) -> Vec<Vec<Statement>> {
        let mut threads = match self.rng.u8(..10) {
            0 => self.handshake(),
            1 | 4 => (0..self.rng.usize(2..4)).map(|thread| self.poller(thread == 0)).collect(),
            2 => self.publication(),
            3 => self.ring(),
            _ => (0..self.pick(&[2, 2, 2, 3])).map(|_| self.block(1..4, 2)).collect(),
        };
        for _ in 0..self.rng.usize(..3) {
            let (thread, statement) = (self.rng.usize(..threads.len()), self.statement(0));
            self.insert(&mut threads[thread], statement);
        }
        let go = Statement::Store(Place::Cell(GO), Term::Number(1), self.order(false, true));
        match self.rng.usize(..threads.len() + 2) {
            thread if thread < threads.len() => self.insert(&mut threads[thread], go),
            _ if self.one_in(8) => {}
            _ => threads.push(vec![go]),
        }
        self.rng.shuffle(&mut threads);
        threads
    }

    fn insert(&mut self, block: &mut Vec<Statement>, statement: Statement) {
        let at = self.rng.usize(..=block.len());
        match block.get_mut(at) {
            Some(Statement::If(_, inner) | Statement::Loop(_, _, inner)) if self.one_in(3) => {
                self.insert(inner, statement)
            }
            _ => block.insert(at, statement),
        }
    }

    /// A client and a server, whose turns need each other.
    fn handshake(&mut self) -> Vec<Vec<Statement>> {
        let (request, answer, busy) = (0, 1, 2);
        let client =
            vec![self.set(request, 1), self.wait(answer, 1), self.set(request, 0), self.wait(answer, 0)];
        let mut serve = vec![self.set(answer, 1), self.wait(request, 0), self.set(answer, 0)];
        serve.insert(self.rng.usize(..2), self.set(busy, 1));
        serve.insert(self.rng.usize(3..5), self.set(busy, 0));
        let asked = Test { local: 1, equal: true, value: 1 };
        let server = vec![self.load(1, Place::Cell(request)), Statement::If(asked, serve)];
        let client = vec![self.until(GO, 1, client), self.set(DATA, 1), self.load(2, Place::Cell(busy))];
        vec![client, vec![self.until(DATA, 1, server)]]
    }

    /// Sets a cell under a lock, or looks at it: until it is set, until told to stop, or when told to.
    fn poller(&mut self, sets: bool) -> Vec<Statement> {
        let take = self.rmw(1);
        let take = Statement::Read(
            0,
            Place::Cell(0),
            take,
            if self.all_seq_cst {
                Order::SeqCst
            } else {
                self.pick(&[Order::Acquire, Order::Acquire, Order::Relaxed])
            },
        );
        let lock = Statement::Loop(vec![take], Test { local: 0, equal: true, value: 0 }, Vec::new());
        let (unlock, look) = (self.set(0, 0), self.load(1, Place::Cell(DATA)));
        let is_set = Test { local: 1, equal: true, value: 1 };
        let mut thread = match self.rng.u8(..5) {
            _ if sets => vec![lock, self.set(DATA, 1), unlock],
            0 | 1 => vec![Statement::Loop(vec![lock, look, unlock], is_set, Vec::new())],
            2 => vec![self.until(GO, 1, vec![lock, look, unlock])],
            3 => vec![self.wait(1, 1), lock, look, unlock],
            _ => vec![lock.clone(), Statement::Loop(vec![look], is_set, vec![unlock.clone(), lock]), unlock],
        };
        thread.extend(self.one_in(2).then(|| self.set(1, 1)));
        thread
    }

    /// An index is published, and its reader writes it back while it waits.
    fn publication(&mut self) -> Vec<Vec<Statement>> {
        let release = if self.all_seq_cst { Order::SeqCst } else { Order::Release };
        let writer = vec![self.set(DATA + 1, 1), Statement::Store(Place::Cell(0), Term::Number(1), release)];
        let again = match self.one_in(3) {
            true => self.set(0, 1),
            false => Statement::Read(2, Place::Cell(0), self.rmw(1), self.order(true, true)),
        };
        let follow =
            vec![self.until(GO, 1, vec![again]), self.load(1, Place::Cell(0)), self.load(2, Place::Data(1))];
        let seen = Test { local: 1, equal: true, value: 1 };
        vec![writer, vec![self.load(1, Place::Cell(0)), Statement::If(seen, follow)]]
    }

    /// Load buffering, with a loop between a read and the write that may overtake it.
    fn ring(&mut self) -> Vec<Vec<Statement>> {
        let (mut between, value) = (self.spin(1), self.pick(&[Term::Number(1), Term::Local(2)]));
        if let Statement::Loop(_, _, body) = &mut between
            && self.one_in(3)
        {
            self.insert(body, Statement::Assert(2, 1));
        }
        let relaxed = if self.all_seq_cst { Order::SeqCst } else { Order::Relaxed };
        let first = Statement::Read(2, Place::Cell(DATA), Read::Load, relaxed);
        let back = Statement::Store(Place::Cell(DATA), value, self.order(false, true));
        vec![vec![first, between, self.set(DATA + 1, 1)], vec![self.load(2, Place::Cell(DATA + 1)), back]]
    }

    fn set(&mut self, cell: u64, value: u64) -> Statement {
        let order = if cell >= DATA && self.may_be_plain() { Order::Plain } else { self.order(false, true) };
        Statement::Store(Place::Cell(cell), Term::Number(value), order)
    }

    fn load(&mut self, local: u32, place: Place) -> Statement {
        let is_data = !matches!(place, Place::Cell(cell) if cell < DATA);
        let order = if is_data && self.may_be_plain() { Order::Plain } else { self.order(true, false) };
        Statement::Read(local, place, Read::Load, order)
    }

    fn may_be_plain(&mut self) -> bool {
        self.model.is_language() && self.one_in(2)
    }

    fn wait(&mut self, cell: u64, value: u64) -> Statement {
        self.until(cell, value, Vec::new())
    }

    fn until(&mut self, cell: u64, value: u64, body: Vec<Statement>) -> Statement {
        Statement::Loop(vec![self.load(0, Place::Cell(cell))], Test { local: 0, equal: true, value }, body)
    }

    fn block(&mut self, length: std::ops::Range<usize>, depth: u32) -> Vec<Statement> {
        let mut block = Vec::new();
        for _ in 0..self.rng.usize(length) {
            block.push(self.statement(depth));
            if let Some(&Statement::Store(place, _, order)) =
                block.last().filter(|_| depth < 2 && self.one_in(3))
            {
                block.push(Statement::Store(place, Term::Number(0), order));
            }
        }
        block
    }

    fn statement(&mut self, depth: u32) -> Statement {
        let local = self.rng.u32(..LOCALS);
        match self.rng.u8(..if depth == 0 { 16 } else { 20 + 3 * depth as u8 }) {
            0..5 => {
                let (place, term) = (self.place(), self.term());
                let plain = !matches!(place, Place::Cell(cell) if cell < DATA) && self.may_be_plain();
                Statement::Store(place, term, if plain { Order::Plain } else { self.order(false, true) })
            }
            5..11 => self.read(local),
            11 => Statement::Fence(self.fence()),
            12 => Statement::Set(local, self.term()),
            13 => Statement::BackOff(self.one_in(3).then(|| self.fence())),
            14 => Statement::Count(local),
            15 => Statement::Assert(local, self.rng.u64(1..3)),
            16..18 => Statement::If(self.test(local), self.block(1..3, depth - 1)),
            _ => self.spin(depth),
        }
    }

    fn spin(&mut self, depth: u32) -> Statement {
        let (local, body) = (self.rng.u32(..LOCALS), self.block(0..3, depth - 1));
        let (read, test) = match self.one_in(2) {
            true => (self.load(local, Place::Cell(GO)), Test { local, equal: true, value: 1 }),
            false => (self.read(local), self.test(local)),
        };
        match self.rng.u8(..5) {
            0 | 1 => Statement::Loop(vec![read], test, body),
            2 | 3 => Statement::Loop([body, vec![read]].concat(), test, Vec::new()),
            _ => Statement::Loop(Vec::new(), test, [body, vec![read]].concat()),
        }
    }

    fn read(&mut self, local: u32) -> Statement {
        let (place, new) = (self.place(), self.pick(&[0, 1, 1, 2]));
        match self.one_in(3) {
            true => Statement::Read(local, place, self.rmw(new), self.order(true, true)),
            false => self.load(local, place),
        }
    }

    fn rmw(&mut self, new: u64) -> Read {
        let form = if self.is_machine() && self.one_in(2) { RmwForm::ExclusiveLoop } else { RmwForm::Single };
        match self.rng.u8(..8) {
            0 => Read::Rmw(RmwOp::Max, Term::Number(new), form),
            1 => Read::Cas { expected: Term::Number(0), new, weak: self.one_in(2) },
            2 => Read::Cas { expected: self.term(), new, weak: self.one_in(2) },
            3 if self.is_machine() => Read::Exclusives { new, rotated: self.one_in(3) },
            _ => Read::Rmw(RmwOp::Exchange, Term::Number(new), form),
        }
    }

    fn place(&mut self) -> Place {
        match self.one_in(10) {
            true => Place::Data(self.rng.u32(..LOCALS)),
            false => Place::Cell(self.pick(&[0, 0, 0, 0, 1, 1, DATA, DATA])),
        }
    }

    fn term(&mut self) -> Term {
        let (number, local) = (self.pick(&[0, 0, 1, 1, 1, 2]), self.rng.u32(..LOCALS));
        self.pick(&[
            Term::Number(number),
            Term::Number(number),
            Term::Number(number),
            Term::Local(local),
            Term::After(number, local),
        ])
    }

    fn test(&mut self, local: u32) -> Test {
        Test { local, equal: self.rng.bool(), value: self.rng.u64(..2) }
    }

    fn order(&mut self, reads: bool, writes: bool) -> Order {
        match self.rng.u8(..6) {
            _ if self.all_seq_cst => Order::SeqCst,
            0 if self.model.is_language() => Order::SeqCst,
            0..3 => {
                Order::from_halves(reads && !(writes && self.one_in(3)), writes && !(reads && self.one_in(3)))
            }
            _ => Order::Relaxed,
        }
    }

    fn fence(&mut self) -> Fence {
        let barrier = |before, after| Fence::Barrier { before, after };
        match self.model {
            MemoryModel::Tso => Fence::FULL,
            MemoryModel::Armv8 | MemoryModel::Rvwmo => {
                let own = if self.model == MemoryModel::Armv8 { Fence::Isb } else { Fence::Tso };
                self.pick(&[
                    Fence::FULL,
                    barrier(Accesses::Reads, Accesses::All),
                    barrier(Accesses::Writes, Accesses::Writes),
                    own,
                ])
            }
            _ => Fence::Thread(self.pick(&[Order::Acquire, Order::Release, Order::SeqCst])),
        }
    }
}
