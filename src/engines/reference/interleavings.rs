//! Plain interleavings: threads take turns on one memory, and every state is kept.
//!
//! It knows nothing of execution graphs or of idle turns. A hang is checked with it, and tests hold the
//! explorer's treatment of loops against it.

use rustc_hash::FxHashSet;

use crate::program::execution::Cell;
use crate::program::{Address, Flow, Op, Operand, Program, Reg, Width, join_halves, split_halves};

/// More than the explorer tries for one hang.
const MOST_STATES: usize = 1 << 17;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Byte {
    location: usize,
    offset: u64,
}

impl Byte {
    pub(super) fn of(cell: Cell) -> impl Iterator<Item = Byte> {
        (0..cell.width.bytes()).map(move |byte| Byte { location: cell.location, offset: cell.offset + byte })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Local {
    pub pc: u32,
    pub registers: Vec<u64>,
    /// What its last load-exclusive read, until another thread writes there.
    pub reserved: Vec<Byte>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct State {
    /// By location.
    memory: Vec<Vec<u8>>,
    /// None for a thread that is left out.
    pub threads: Vec<Option<Local>>,
}

/// A thread fails, or meets something that is not modelled.
pub(super) struct Stuck;

impl State {
    pub(super) fn initial(program: &Program) -> State {
        let memory = program.locations.iter().map(|location| {
            let bytes = |value: &u64| value.to_le_bytes().into_iter().take(location.width.bytes() as usize);
            location.initial.iter().flat_map(bytes).collect()
        });
        let threads = program.threads.iter().map(|thread| {
            Some(Local { pc: 0, registers: vec![0; thread.registers as usize], reserved: Vec::new() })
        });
        State { memory: memory.collect(), threads: threads.collect() }
    }

    pub(super) fn load(&self, bytes: &[Byte]) -> u128 {
        let byte = |at: &Byte| u128::from(self.memory[at.location][at.offset as usize]);
        bytes.iter().rev().fold(0, |value, at| value << 8 | byte(at))
    }

    pub(super) fn store(&mut self, bytes: &[Byte], value: u128) {
        for (at, byte) in bytes.iter().zip(value.to_le_bytes()) {
            self.memory[at.location][at.offset as usize] = byte;
        }
        for other in self.threads.iter_mut().flatten() {
            if other.reserved.iter().any(|byte| bytes.contains(byte)) {
                other.reserved.clear();
            }
        }
    }

    /// The instruction that `thread` runs next, unless it has ended.
    pub(super) fn next(&self, program: &Program, thread: usize) -> Option<Op> {
        Some(program.threads[thread].code.get(self.threads[thread].as_ref()?.pc as usize)?.op)
    }

    /// Runs `thread` up to its next access or spurious event, or until it jumps back. With `spurious`, its
    /// first instruction fails for no reason if it can.
    pub(super) fn step(&self, program: &Program, thread: usize, spurious: bool) -> Result<State, Stuck> {
        let (mut state, code) = (self.clone(), &program.threads[thread].code);
        let mut local = state.threads[thread].take().ok_or(Stuck)?;
        loop {
            let from = local.pc;
            local.execute(program, &mut state, code.get(from as usize).ok_or(Stuck)?.op, spurious)?;
            let is_local = |op: Op| op.access().is_none() && !matches!(op, Op::Spurious { .. });
            if local.pc <= from || !code.get(local.pc as usize).is_some_and(|next| is_local(next.op)) {
                state.threads[thread] = Some(local);
                return Ok(state);
            }
        }
    }
}

impl Local {
    pub(super) fn get(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Reg(reg) => self.registers[reg.index()],
            Operand::Const(value) => value,
        }
    }

    pub(super) fn data(&self, operand: Operand, width: Width) -> u128 {
        let high = if width == Width::U128 { self.get(operand.high()) } else { 0 };
        join_halves([width.cut(self.get(operand)), high])
    }

    pub(super) fn bytes(&self, program: &Program, address: Address, width: Width) -> Option<Vec<Byte>> {
        let computed = self.get(address.operand());
        let byte = |byte: u64| match address {
            Address::Element { location, .. } => {
                let stride =
                    if width == Width::U128 { width } else { program.locations[location.index()].width };
                let offset = computed.checked_mul(stride.bytes())?;
                Some(Byte { location: location.index(), offset: offset.checked_add(byte)? })
            }
            Address::Pointer { offset, .. } => {
                let pointer = computed.wrapping_add_signed(offset).wrapping_add(byte);
                let location = program
                    .locations
                    .iter()
                    .position(|each| pointer.wrapping_sub(each.address) < each.bytes())?;
                Some(Byte { location, offset: pointer - program.locations[location].address })
            }
        };
        let exists = |at: &Byte| at.offset < program.locations[at.location].bytes();
        (0..width.bytes()).map(|index| byte(index).filter(exists)).collect()
    }

    pub(super) fn execute(
        &mut self,
        program: &Program,
        state: &mut State,
        op: Op,
        spurious: bool,
    ) -> Result<(), Stuck> {
        let bytes = op.access().map(|(address, width)| self.bytes(program, address, width).ok_or(Stuck));
        let bytes = bytes.transpose()?.unwrap_or_default();
        if op.may_write() && bytes.iter().any(|at| program.locations[at.location].read_only) {
            return Err(Stuck);
        }
        let old = state.load(&bytes);
        let ([mut result, high], mut written) = (split_halves(old), None);
        self.pc += 1;
        match op {
            Op::Move { src, .. } => result = self.get(src),
            Op::Binary { op, lhs, rhs, .. } => result = op.apply(self.get(lhs), self.get(rhs)),
            Op::Ternary { op, operands, .. } => result = op.apply(operands.map(|it| self.get(it))),
            Op::Extend { src, width, signed, .. } => result = width.extend(self.get(src), signed),
            Op::Select { condition, then, otherwise, .. } => {
                result = self.get(if self.get(condition) != 0 { then } else { otherwise });
            }
            Op::Jump { target } => self.pc = target,
            Op::Branch { condition, target } if self.get(condition) != 0 => self.pc = target,
            Op::Check { condition, .. } if self.get(condition) == 0 => return Err(Stuck),
            Op::Unsupported => return Err(Stuck),
            Op::Spurious { .. } => result = u64::from(spurious),
            Op::Store { src, width, .. } => written = Some(self.data(src, width)),
            Op::Rmw { op, operand, width, .. } => {
                written = Some(op.apply_wide(old, self.data(operand, width), width))
            }
            Op::Cas { expected, new, width, .. } => {
                written = (old == self.data(expected, width)).then(|| self.data(new, width));
            }
            Op::LoadExclusive { .. } => self.reserved.clone_from(&bytes),
            Op::StoreExclusive { src, width, .. } => {
                written =
                    (std::mem::take(&mut self.reserved) == bytes && !spurious).then(|| self.data(src, width));
                result = u64::from(written.is_none());
            }
            Op::ClearExclusive => self.reserved.clear(),
            Op::Load { .. } | Op::Branch { .. } | Op::Check { .. } | Op::Fence(_) => {}
        }
        written.inspect(|value| state.store(&bytes, *value));
        for (dst, value) in op.destinations().zip([result, high]) {
            self.registers[dst.index()] = value;
        }
        Ok(())
    }
}

/// Whether no thread of `start` can ever end or fail, without spurious events. Counts of turns are left out
/// of the states, which would otherwise never repeat.
pub(super) fn hangs(program: &Program, start: State) -> bool {
    let simpler = program.without_back_off();
    let program = simpler.as_ref().map_or(program, |simpler| &simpler.program);
    let flows: Vec<Flow> = (0..program.threads.len()).map(|thread| Flow::of(program, thread)).collect();
    let forget_counts = |state: &mut State| {
        for (local, flow) in state.threads.iter_mut().zip(&flows) {
            let Some(Local { pc, registers, .. }) = local else { continue };
            (0..)
                .zip(registers)
                .filter(|(reg, _)| !flow.is_live(*pc, Reg(*reg)))
                .for_each(|(_, value)| *value = 0);
        }
    };
    is_trapped(program, start, forget_counts) == Some(true)
}

/// As [`hangs`], with each state made to `simplify`. Gives none if there are too many.
pub(super) fn is_trapped(program: &Program, start: State, simplify: impl Fn(&mut State)) -> Option<bool> {
    let threads: Vec<usize> =
        (0..start.threads.len()).filter(|thread| start.next(program, *thread).is_some()).collect();
    let (mut seen, mut open) = (FxHashSet::default(), vec![start]);
    while let Some(state) = open.pop() {
        for &thread in &threads {
            let next = state.step(program, thread, false).ok();
            let Some(mut next) = next.filter(|next| next.next(program, thread).is_some()) else {
                return Some(false);
            };
            simplify(&mut next);
            if seen.insert(next.clone()) {
                open.push(next);
            }
        }
        if seen.len() > MOST_STATES {
            return None;
        }
    }
    Some(!threads.is_empty())
}
