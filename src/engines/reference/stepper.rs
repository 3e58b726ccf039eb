//! Runs a program's threads on one memory in an order that the caller chooses, with nothing spurious.

use itertools::Itertools;

use super::interleavings::{Byte, State};
use crate::program::execution::Cell;
use crate::program::{Address, LocationId, Observable, Operand, Program};

/// How many instructions a run may take. One that needs more is taken not to end.
const MOST_INSTRUCTIONS: usize = 1 << 14;

pub(crate) struct Stepper<'a> {
    program: &'a Program,
    state: State,
    fuel: usize,
}

impl<'a> Stepper<'a> {
    pub(crate) fn new(program: &'a Program) -> Stepper<'a> {
        Stepper { program, state: State::initial(program), fuel: MOST_INSTRUCTIONS }
    }

    /// Whether the program ends without a fault or a forbidden outcome, if these threads each make one access
    /// in turn, and then all go on in rotation.
    pub(crate) fn passes(program: &Program, schedule: impl Iterator<Item = usize>) -> bool {
        let (mut stepper, threads) = (Stepper::new(program), 0..program.threads.len());
        for thread in schedule.chain(threads.clone().cycle()) {
            if !stepper.access(thread) {
                return false;
            }
            if threads.clone().all(|it| stepper.pc(it).is_none()) {
                break;
            }
        }
        !program.forbid.as_ref().is_some_and(|forbid| forbid.holds(&stepper.outcome()))
    }

    /// Runs a thread up to and through its next access. False if it fails.
    fn access(&mut self, thread: usize) -> bool {
        while let Some(op) = self.state.next(self.program, thread) {
            let goes_on = self.execute(thread);
            if !goes_on || op.access().is_some() {
                return goes_on;
            }
        }
        true
    }

    /// The instruction that a thread runs next, unless it has ended.
    pub(crate) fn pc(&self, thread: usize) -> Option<usize> {
        self.state.next(self.program, thread)?;
        Some(self.state.threads[thread].as_ref()?.pc as usize)
    }

    /// Runs that instruction. False if it fails, or the run has gone on for too long.
    pub(crate) fn execute(&mut self, thread: usize) -> bool {
        let Some(op) = self.state.next(self.program, thread).filter(|_| self.fuel > 0) else { return false };
        let Some(mut local) = self.state.threads[thread].take() else { return false };
        self.fuel -= 1;
        let goes_on = local.execute(self.program, &mut self.state, op, false).is_ok();
        self.state.threads[thread] = Some(local);
        goes_on
    }

    pub(crate) fn get(&self, thread: usize, operand: Operand) -> u64 {
        self.state.threads[thread].as_ref().map_or(0, |local| local.get(operand))
    }

    /// The element that the next instruction accesses, if it is one of at most a word.
    pub(crate) fn target(&self, thread: usize) -> Option<Cell> {
        let (Address::Element { location, index }, width) =
            self.state.next(self.program, thread)?.access()?
        else {
            return None;
        };
        let (index, whole) = (self.get(thread, index), &self.program.locations[location.index()]);
        (index < whole.initial.len() as u64 && width == whole.width && width.bytes() <= 8)
            .then(|| self.element(location, index as usize))
    }

    pub(crate) fn load(&self, cell: Cell) -> u64 {
        self.state.load(&Byte::of(cell).collect_vec()) as u64
    }

    pub(crate) fn store(&mut self, cell: Cell, value: u64) {
        self.state.store(&Byte::of(cell).collect_vec(), value.into());
    }

    fn element(&self, location: LocationId, index: usize) -> Cell {
        let width = self.program.locations[location.index()].width;
        Cell { location: location.index(), offset: index as u64 * width.bytes(), width }
    }

    fn outcome(&self) -> Vec<u64> {
        let value = |what| match what {
            Observable::Register { thread, reg } => self.get(thread, Operand::Reg(reg)),
            Observable::Memory { location, index } => self.load(self.element(location, index)),
            Observable::Changed { location, index } => {
                let initial = self.program.locations[location.index()].initial[index];
                u64::from(self.load(self.element(location, index)) != initial)
            }
        };
        self.program.observed.iter().map(|observed| value(observed.what)).collect()
    }
}
