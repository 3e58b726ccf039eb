//! Random programs in which an update is first tried by other code than tries it again.
//!
//! The two attempts are often alike, and otherwise differ in an order, a fence or what they leave behind.

use fastrand::Rng;

use super::{Case, DATA, LOCALS, Maker, Place, Read, Statement, Term, Test};
use crate::base::arch::MemoryModel::{Armv8, Rvwmo, Tso};

const WORD: Place = Place::Cell(0);

impl Case {
    pub(in crate::engines::reference::loops) fn with_attempts(seed: u64) -> Case {
        let mut rng = Rng::with_seed(seed);
        let model = [Tso, Armv8, Armv8, Rvwmo, Rvwmo][rng.usize(..5)];
        let mut maker = Maker { rng, model, all_seq_cst: false };
        let threads: Vec<_> = (0..maker.pick(&[2, 2, 2, 3])).map(|_| maker.contender()).collect();
        let observed = threads.iter().map(|_| (0..LOCALS).filter(|_| maker.one_in(2)).collect()).collect();
        Case { model, threads, observed, all_seq_cst: false }
    }
}

impl Maker {
    fn contender(&mut self) -> Vec<Statement> {
        let mut thread = Vec::from_iter(self.one_in(2).then(|| self.set(DATA + 1, 1)));
        thread.extend(if self.one_in(3) { self.swap_after_a_read() } else { self.lock_with_a_slow_path() });
        let cell = self.pick(&[DATA, DATA + 1]);
        thread.extend([self.load(1, Place::Cell(cell)), self.set(DATA, 1), self.set(0, 0)]);
        for _ in 0..self.rng.usize(..3) {
            let statement = if self.one_in(2) { Statement::Fence(self.fence()) } else { self.statement(0) };
            self.insert(&mut thread, statement);
        }
        thread
    }

    fn lock_with_a_slow_path(&mut self) -> Vec<Statement> {
        let (take, order) = (self.rmw(1), self.order(true, true));
        let (again, its_order) = (
            if self.one_in(6) { self.rmw(1) } else { take },
            if self.one_in(3) { self.order(true, true) } else { order },
        );
        let is_free = Test { local: 0, equal: true, value: 0 };
        let mut turn = Vec::from_iter(self.one_in(2).then(|| self.wait(0, 0)));
        turn.push(Statement::Read(0, WORD, again, its_order));
        let mut slow = vec![Statement::Loop(turn, is_free, Vec::new())];
        slow.extend(self.one_in(6).then_some(Statement::Count(2)));
        vec![Statement::Read(0, WORD, take, order), Statement::If(Test { equal: false, ..is_free }, slow)]
    }

    fn swap_after_a_read(&mut self) -> Vec<Statement> {
        let swap = Read::Cas { expected: Term::Local(0), new: self.pick(&[1, 2]), weak: false };
        let swap = Statement::Read(0, WORD, swap, self.order(true, true));
        let is_free = Test { local: 0, equal: true, value: 0 };
        let look = Statement::If(is_free, vec![Statement::Set(2, Term::Number(self.pick(&[0, 0, 1])))]);
        vec![self.load(0, WORD), look, Statement::Loop(vec![swap], is_free, Vec::new())]
    }
}
