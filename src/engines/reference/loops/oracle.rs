//! What a program with loops can do, found without any rule about waits.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::super::interleavings::{Byte, Local, State, is_trapped};
use crate::base::arch::MemoryModel;
use crate::engines::explore::{Exploration, Options, explore};
use crate::program::execution::{Cell, Failure};
use crate::program::{
    Chance, Instruction, Observable, Observed, Op, Operand, Order, Origin, Program, Reg, Thread,
};

const MOST_STATES: usize = 6_000;
/// How often a thread of the unrolled program may jump back.
const COPIES: u32 = 3;
/// How many of the states that it stops in are tried for a hang.
const MOST_STOPS: usize = 60;

#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub outcomes: BTreeSet<Vec<u64>>,
    pub fault: bool,
    pub race: bool,
    pub hang: bool,
}

impl Findings {
    pub(crate) fn of(found: &Exploration) -> Findings {
        let has = |kind: fn(&Failure) -> bool| found.failures.iter().any(|witness| kind(&witness.failure));
        Findings {
            outcomes: found.outcomes.iter().map(|outcome| outcome.values.clone()).collect(),
            fault: has(|failure| matches!(failure, Failure::Fault { .. })),
            race: has(|failure| matches!(failure, Failure::Race { .. })),
            hang: has(|failure| matches!(failure, Failure::Hang { .. })),
        }
    }

    pub(crate) fn covers(&self, other: &Findings) -> bool {
        self.outcomes.is_superset(&other.outcomes)
            && self.fault >= other.fault
            && self.race >= other.race
            && self.hang >= other.hang
    }
}

/// Every interleaving, unless there are too many states. Where all atomics are seq_cst, a data race is two
/// conflicting accesses that can come next together.
pub(super) fn interleaved(program: &Program, with_races: bool) -> Option<Findings> {
    let mut found = Findings::default();
    let mut states = vec![State::initial(program)];
    let mut numbers: FxHashMap<State, usize> = [(states[0].clone(), 0)].into_iter().collect();
    // The steps that need no spurious event, and the states in which such a step ends a thread.
    let (mut steps, mut can_end) = (Vec::new(), Vec::new());
    while let Some(state) = states.get(can_end.len()).cloned() {
        let running =
            (0..program.threads.len()).filter(|thread| state.next(program, *thread).is_some()).collect_vec();
        let mut ends = running.is_empty();
        found.outcomes.extend(ends.then(|| outcome(program, &state)));
        found.race |=
            with_races && running.iter().array_combinations().any(|[a, b]| race(program, &state, *a, *b));
        for (&thread, spurious) in running.iter().cartesian_product([false, true]) {
            let Ok(next) = state.step(program, thread, spurious) else {
                (found.fault, ends) = (true, ends || !spurious);
                continue;
            };
            ends |= !spurious && next.next(program, thread).is_none();
            let number = *numbers.entry(next).or_insert_with_key(|next| {
                states.push(next.clone());
                states.len() - 1
            });
            steps.extend((!spurious).then_some((can_end.len(), number)));
        }
        can_end.push(ends);
        if states.len() > MOST_STATES {
            return None;
        }
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &(from, to) in steps.iter().rev() {
            changed |= can_end[to] && !std::mem::replace(&mut can_end[from], true);
        }
    }
    found.hang = can_end.contains(&false);
    Some(found)
}

fn element(program: &Program, location: usize, index: usize) -> Vec<Byte> {
    let width = program.locations[location].width;
    Byte::of(Cell { location, offset: index as u64 * width.bytes(), width }).collect()
}

fn outcome(program: &Program, state: &State) -> Vec<u64> {
    let value = |observed: &Observed| match observed.what {
        Observable::Register { thread, reg } => {
            state.threads[thread].as_ref().unwrap().registers[reg.index()]
        }
        Observable::Memory { location, index } => {
            state.load(&element(program, location.index(), index)) as u64
        }
        Observable::Changed { .. } => unreachable!("the generator observes values"),
    };
    program.observed.iter().map(value).collect()
}

fn race(program: &Program, state: &State, a: usize, b: usize) -> bool {
    let access = |thread: usize| {
        let (op, local) = (state.next(program, thread)?, state.threads[thread].as_ref()?);
        let bytes = op.access().and_then(|(address, width)| local.bytes(program, address, width))?;
        let fails = matches!(op, Op::Cas { expected, width, .. } if local.data(expected, width) != state.load(&bytes));
        let plain =
            matches!(op, Op::Load { order: Order::Plain, .. } | Op::Store { order: Order::Plain, .. });
        Some((bytes, op.may_write() && !fails, plain))
    };
    access(a).zip(access(b)).is_some_and(|(a, b)| a.0 == b.0 && (a.1 || b.1) && (a.2 || b.2))
}

/// What the first few turns can do under `model`. The explorer is given a program without loops, in which a
/// thread may stop wherever it would jump back, and whose outcome is the whole state.
pub(super) fn unrolled(program: &Program, model: MemoryModel, options: &Options) -> Findings {
    let mut straight = Program { threads: program.threads.iter().map(unroll).collect(), ..program.clone() };
    let registers = straight.threads.iter().enumerate().flat_map(|(thread, each)| {
        (0..each.registers).map(move |reg| Observable::Register { thread, reg: Reg(reg) })
    });
    straight.observed.extend(registers.map(|what| Observed { name: String::new(), what }));
    let mut found = Findings::of(&explore(&straight, model, options));

    let mut stops = BTreeSet::new();
    for mut values in std::mem::take(&mut found.outcomes) {
        let locals = values.split_off(program.observed.len());
        let mut locals = locals.into_iter();
        let stop = |thread: &Thread| {
            let registers = locals.by_ref().take(thread.registers as usize).collect_vec();
            Some((locals.next().unwrap().checked_sub(1)? as u32, registers))
        };
        let stopped = program.threads.iter().map(stop).collect_vec();
        if stopped.iter().all(Option::is_none) {
            found.outcomes.insert(values);
        } else {
            stops.insert((stopped, values));
        }
    }
    let stride = 1 + stops.len() / MOST_STOPS;
    found.hang = stops.into_iter().step_by(stride).any(|(stopped, values)| {
        let mut state = State::initial(program);
        for (observed, value) in program.observed.iter().zip(values) {
            if let Observable::Memory { location, index } = observed.what {
                state.store(&element(program, location.index(), index), value.into());
            }
        }
        let local = |(pc, registers)| Local { pc, registers, reserved: Vec::new() };
        state.threads = stopped.into_iter().map(|stop| stop.map(local)).collect();
        is_trapped(program, state, |_| ()) == Some(true)
    });
    found
}

/// A thread that stops has one more than the instruction that would be next in a new, last register.
fn unroll(thread: &Thread) -> Thread {
    /// The instructions that stand for one backward jump.
    const BRIDGE: u32 = 4;
    let (length, stopped_at) = (thread.code.len() as u32, Reg(thread.registers));
    let ops = || thread.code.iter().map(|instruction| instruction.op).zip(0..);
    let jumps_back =
        |(op, pc): (Op, u32)| op.successors(pc).find(|next| *next <= pc).map(|target| (pc, target));
    let backward = ops().filter_map(jumps_back).collect_vec();
    let reset = Op::Move { dst: stopped_at, src: Operand::Const(0) };
    let first_bridge = length + 2;
    let size = first_bridge + BRIDGE * backward.len() as u32;
    let (end, mut code) = (Op::Jump { target: (COPIES + 1) * size }, Vec::new());
    for base in (0..=COPIES).map(|copy| copy * size) {
        for (mut op, pc) in ops() {
            if let Op::Jump { target } | Op::Branch { target, .. } = &mut op {
                let bridge = backward.iter().position(|(from, _)| *from == pc);
                *target = base + bridge.map_or(*target, |bridge| first_bridge + BRIDGE * bridge as u32);
            }
            code.push(op);
        }
        code.extend([reset, end]);
        for &(_, target) in &backward {
            let stop = Op::Move { dst: stopped_at, src: Operand::Const(u64::from(target) + 1) };
            let go_on = Op::Branch { condition: stopped_at.into(), target: base + size + target };
            let choice = if base < COPIES * size {
                [Op::Spurious { dst: stopped_at, chance: Chance::Failure }, go_on]
            } else {
                [reset; 2]
            };
            code.extend(choice.into_iter().chain([stop, end]));
        }
    }
    let code = code.into_iter().map(|op| Instruction { op, origin: Origin::default() }).collect();
    Thread { name: thread.name.clone(), registers: thread.registers + 1, code }
}
