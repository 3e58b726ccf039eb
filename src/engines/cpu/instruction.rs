//! What one instruction does.

use std::rc::Rc;

use super::access::{Access, Change, Origin};
use super::action::{Action, Choice, Crash, Form, Obstacle, Step};
use super::code::{At, Body, Destination, Flow, Link, Machine};
use super::state::Cpu;
use super::value::{Doubt, Value, Wide};
use super::views::View;
use super::world::{Note, World};
use crate::base::arch::MemoryModel;
use crate::program::{Address, Chance, Fault, Fence, Op, Operand, Order, Reg, RmwOp, Width, join_halves};
use crate::translate::asm::SCRATCH;

/// Stands for the instruction after a call that nothing returns to.
const NO_RETURN: u64 = u64::MAX;

/// A branch that a doubtful value decided.
pub(super) struct Fork {
    pub other: At,
    pub doubt: Doubt,
}

impl Cpu {
    #[inline]
    pub(super) fn step(&mut self, world: &mut World) -> Step<Option<Fork>> {
        let instruction = Rc::clone(world.code.instruction(self.at));
        let ran = match &instruction.body {
            Body::Machine(machine) => return self.execute(world, instruction.address, machine),
            Body::Library(model, _) => self.run_model(world, Some(*model)),
            Body::BackToModel => self.run_model(world, None),
            Body::Unknown(obstacle) => return Err(world.obstacle(obstacle.clone())),
            Body::Nothing => return Err(world.crash(Crash::Jump { address: instruction.address })),
        };
        if instruction.body.obscures() {
            self.obscured = self.ordering.reads;
        }
        ran.map(|()| None)
    }

    #[inline]
    fn execute(&mut self, world: &mut World, address: u64, machine: &Machine) -> Step<Option<Fork>> {
        while let Some(op) = machine.ops.get(self.op as usize) {
            self.operate(world, op, machine)?;
            self.op += 1;
        }
        let mut fork = None;
        self.at = match &machine.flow {
            Flow::Next => world.code.follow(&machine.next),
            Flow::Branch(condition, target) => {
                let condition = self.get(*condition);
                if condition.doubt.bytes != 0 {
                    self.branch_in_doubt(world, condition);
                }
                self.ordering.branch(&mut world.views, condition.view);
                self.ordering.note_branch();
                let [taken, other]: [&Link; 2] =
                    if condition.bits == 0 { [&machine.next, target] } else { [target, &machine.next] };
                if condition.doubt.bytes != 0 {
                    fork = Some(Fork { other: world.code.follow(other), doubt: condition.doubt });
                }
                world.code.follow(taken)
            }
            Flow::Jump(Destination::Fixed(link)) => world.code.follow(link),
            Flow::Jump(Destination::Computed(to)) => self.jump(world, self.get(*to)),
            Flow::Call(to) => {
                let at = match to {
                    Destination::Fixed(link) => world.code.follow(link),
                    Destination::Computed(to) => self.jump(world, self.get(*to)),
                };
                if world.notes.is_some() {
                    self.note_call(world, address);
                }
                self.standing.calls.push((address, machine.next.address));
                at
            }
            Flow::TailCall(link) => {
                self.standing.calls.push((address, NO_RETURN));
                world.code.follow(link)
            }
            Flow::Trap => return Err(world.crash(Crash::Trap)),
        };
        self.op = 0;
        self.scratch.clear();
        Ok(fork)
    }

    /// To a computed address, which may be a return.
    pub(super) fn jump(&mut self, world: &mut World, to: Value) -> At {
        let address = world.known(to);
        self.ordering.branch(&mut world.views, to.view);
        // A tail call never returns, nor does a linker's stub that looks like a call.
        let calls = &mut self.standing.calls;
        if let Some(back) = calls.iter().rev().take(3).position(|(_, after)| *after == address) {
            calls.truncate(calls.len() - 1 - back);
        }
        world.code.at(address)
    }

    #[inline]
    fn operate(&mut self, world: &mut World, op: &Op, machine: &Machine) -> Step<()> {
        match *op {
            Op::Move { dst, src } => self.set(dst, self.get(src)),
            Op::Binary { dst, op, lhs, rhs } => {
                let (a, b) = (self.get(lhs), self.get(rhs));
                let doubt =
                    if a.doubt.bytes | b.doubt.bytes == 0 { Doubt::NONE } else { Doubt::of(op, a, b) };
                if doubt.bytes == 0 && a.doubt.bytes | b.doubt.bytes != 0 {
                    [a, b].into_iter().for_each(|operand| world.mask_doubt(operand));
                }
                self.set(
                    dst,
                    Value { bits: op.apply(a.bits, b.bits), view: world.views.union(a.view, b.view), doubt },
                );
            }
            Op::Extend { dst, src, width, signed } => {
                let value = self.get(src);
                let doubt = if signed { value.doubt.cut(width).spread() } else { value.doubt.cut(width) };
                if doubt.bytes == 0 && value.doubt.bytes != 0 {
                    world.mask_doubt(value);
                }
                self.set(dst, Value { bits: width.extend(value.bits, signed), doubt, ..value });
            }
            Op::Select { dst, condition, then, otherwise } => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(|it| self.get(it));
                let chosen = if condition.bits == 0 { otherwise } else { then };
                let picks = world.model == MemoryModel::Armv8;
                let picked = if picks { world.views.picked(condition.view) } else { condition.view };
                let view = world.views.union(chosen.view, picked);
                self.set(dst, Value { view, doubt: chosen.doubt.or(condition.doubt.spread()), ..chosen });
            }
            Op::Ternary { dst, op, operands } => {
                let [a, b, c] = operands.map(|it| self.get(it));
                let (view, doubt) =
                    (world.views.all([a.view, b.view, c.view]), a.doubt.or(b.doubt).or(c.doubt));
                self.set(
                    dst,
                    Value { bits: op.apply([a.bits, b.bits, c.bits]), view, doubt: doubt.spread() },
                );
            }
            Op::Load { dst, address, width: Width::U128, order } => {
                let access = self.access(world, address, Width::U128, order, Form::Ordinary);
                let halves = self.load_pair(world, &access)?;
                self.set_halves(dst, Width::U128, halves);
                self.forget();
            }
            Op::Store { src, address, width: Width::U128, order } => {
                let access = self.access(world, address, Width::U128, order, Form::Ordinary);
                self.store_pair(world, &access, src)?;
                self.forget();
            }
            Op::Load { dst, address, width, order } => {
                let access = self.access(world, address, width, order, Form::Ordinary);
                let value = self.load(world, &access)?;
                self.set(dst, value);
                self.forget();
            }
            Op::Store { src, address, width, order } => {
                let (access, value) =
                    (self.access(world, address, width, order, Form::Ordinary), self.get(src));
                if !self.store_mark(world, access.address.bits, value)? {
                    self.store(world, &access, value)?;
                }
                self.forget();
            }
            _ => {
                self.synchronise(world, op, machine)?;
                self.forget();
            }
        }
        Ok(())
    }

    #[inline]
    fn access(&self, world: &World, address: Address, width: Width, order: Order, form: Form) -> Access {
        let Address::Pointer { base, offset } = address else { unreachable!("decoders make only pointers") };
        Access::new(self.get(base).plus(offset as u64), width.bytes(), order, form, world.instructions)
    }

    /// Whether the store is to one of a test's results or checks.
    #[inline]
    pub(super) fn store_mark(&mut self, world: &mut World, address: u64, value: Value) -> Step<bool> {
        if world.marks.results.contains(&address) {
            self.observe(address, world.known(value));
            return Ok(true);
        }
        match world.marks.checks.iter().copied().find(|(check, _)| *check == address) {
            Some((_, fault)) if world.known(value) == 0 => self.fail_check(world, fault).map(|()| true),
            found => Ok(found.is_some()),
        }
    }

    /// A check orders nothing, so the writes after it may be what lets it pass, or makes it fail.
    #[cold]
    fn fail_check(&mut self, world: &mut World, fault: Fault) -> Step<()> {
        let may_pretend = world.model.has_dependencies() && !world.solo && fault != Fault::IndexOutOfRange;
        if may_pretend && !self.standing.has_failed {
            self.standing.has_failed = self.choose(world, Choice::Pretence)? == 1;
        }
        if self.standing.has_failed { Ok(()) } else { Err(world.crash(Crash::Check(fault))) }
    }

    pub(super) fn observe(&mut self, key: u64, value: u64) {
        let observed = &mut self.standing.observed;
        match observed.binary_search_by_key(&key, |(known, _)| *known) {
            Ok(index) => observed[index].1 = value,
            Err(index) => observed.insert(index, (key, value)),
        }
    }

    /// The rarer ops: atomics, fences and checks.
    fn synchronise(&mut self, world: &mut World, op: &Op, machine: &Machine) -> Step<()> {
        let amo = |dst: Option<Reg>| dst.map_or(Form::AmoWithoutResult, |_| Form::Amo);
        match *op {
            Op::Check { condition, fault } if world.known(self.get(condition)) == 0 => {
                self.fail_check(world, fault)?;
            }
            Op::Rmw { dst, op, operand, address, width, order, .. } => {
                let access = self.access(world, address, width, order, amo(dst));
                let operand = self.decided(world, operand, width);
                let is_unused = || {
                    machine.ops.iter().filter_map(|op| op.destination()).all(|dst| SCRATCH.contains(&dst.0))
                };
                let origin = match op {
                    RmwOp::Exchange if world.is_simulated() && world.model.is_riscv() && is_unused() => {
                        Origin::Blind
                    }
                    RmwOp::Exchange => Origin::Unrelated,
                    _ => Origin::Computed,
                };
                let change = |old| {
                    Some(Change { bits: op.apply_wide(old, operand.bits, width), view: operand.view, origin })
                };
                let updated = self.update(world, &access, change)?;
                // A locked instruction on the stack is x86's usual full fence.
                if updated.pieces == 0 && world.model == MemoryModel::Tso && !world.solo {
                    world.note(|code| Note::Fence(Fence::FULL, self.calls(code)));
                }
                let view = updated.write.filter(|_| world.model.is_riscv()).unwrap_or(updated.read);
                dst.into_iter()
                    .for_each(|dst| self.set_halves(dst, width, Wide { bits: updated.old, view }.halves()));
            }
            Op::Cas { dst, expected, new, address, width, order, failure, .. } => {
                let access = Access { failure, ..self.access(world, address, width, order, amo(dst)) };
                let operands = [expected, new].map(|it| self.decided(world, it, width));
                let result = self.compare_and_swap(world, &access, operands)?;
                dst.into_iter().for_each(|dst| self.set_halves(dst, width, result.halves()));
            }
            Op::LoadExclusive { dst, address, width, order } => {
                let access = self.access(world, address, width, order, Form::Exclusive);
                // To a test it starts a read-modify-write, which is a fault there even if it stores nothing.
                if world.marks.read_only.iter().any(|it| it.contains(&access.address.bits)) {
                    return Err(world.crash(Crash::Check(Fault::ReadOnly)));
                }
                let halves = match width {
                    Width::U128 => self.reserve_pair(world, &access)?,
                    _ => [self.reserve(world, &access)?; 2],
                };
                self.set_halves(dst, width, halves);
            }
            Op::StoreExclusive { status, src, address, width, order } => {
                let access = self.access(world, address, width, order, Form::Exclusive);
                let result = self.store_exclusive(world, &access, (src, width), machine.unpromised)?;
                self.set(status, result);
                self.reservation = None;
            }
            Op::ClearExclusive => (self.reservation, self.reservation_doubt) = (None, None),
            Op::Spurious { dst, chance } => {
                let happens = self.choose(world, Choice::Spurious(chance))?;
                self.set(dst, happens.into());
            }
            Op::Fence(fence) => {
                if let Some(signal) = machine.signal {
                    self.signal(world, signal, fence)?;
                }
                self.fence(world, fence)?;
            }
            Op::Check { .. } => {}
            _ => return Err(world.obstacle(Obstacle::Unmodelled("this instruction".to_owned()))),
        }
        Ok(())
    }

    pub(super) fn fence(&mut self, world: &mut World, fence: Fence) -> Step<()> {
        match fence {
            Fence::Compiler => {}
            _ if world.solo => {}
            Fence::Thread(order) => {
                self.ask(world, Action::Fence(order))?;
                self.done();
            }
            Fence::Isb if world.model.is_language() => {}
            _ if world.model.is_language() => return Err(world.obstacle(Obstacle::Assembly)),
            _ => {
                self.ordering.fence(&mut world.views, fence);
                world.note(|code| Note::Fence(fence, self.calls(code)));
            }
        }
        Ok(())
    }

    fn compare_and_swap(
        &mut self,
        world: &mut World,
        access: &Access,
        [expected, new]: [Wide; 2],
    ) -> Step<Wide> {
        let (wanted, bits) = (expected.bits, new.bits);
        let compared = world.views.picked(expected.view);
        let view = world.views.union(new.view, compared);
        // On Arm, the result of one that succeeds may be taken from the read or from `expected`.
        let (mut may_keep, mut high) = (false, 0);
        let result = self.once(|cpu| {
            let updated = cpu.update(world, access, |old| {
                (old == wanted).then_some(Change { bits, view, origin: Origin::Picked(expected.view) })
            })?;
            high = (updated.old >> 64) as u64;
            let (views, mut result) =
                (&mut world.views, Value { view: updated.read, ..Value::from(updated.old as u64) });
            match (world.model, updated.write) {
                (model, Some(write)) if model.is_riscv() => result.view = write,
                (MemoryModel::Armv8, Some(_)) if !access.order.acquires() => {
                    let (implied, picked) =
                        (views.union(updated.read, updated.earlier), views.picked(updated.read));
                    // A simulation makes the same choices whatever its views name.
                    may_keep = world.shapes.is_some() || !views.includes(implied, expected.view);
                    if !may_keep {
                        let kept = cpu.ordering.owed(views, expected.view);
                        result.view = views.union(kept, picked);
                    }
                }
                _ => {}
            }
            Ok(result)
        })?;
        let bits = join_halves([result.bits, self.once(|_| Ok(high.into()))?.bits]);
        if self.once(|_| Ok(u64::from(may_keep).into()))?.bits != 0 && self.keeps_expected(world)? {
            let picked = world.views.picked(result.view);
            let kept = self.ordering.owed(&mut world.views, expected.view);
            return Ok(Wide { bits, view: world.views.union(kept, picked) });
        }
        Ok(Wide { bits, view: result.view })
    }

    /// This choice is part of the compare-and-swap, and nothing that follows it.
    fn keeps_expected(&mut self, world: &mut World) -> Step<bool> {
        let suspect = self.ordering.suspect.take();
        let answer = self.choose(world, Choice::Among(2));
        self.ordering.suspect = suspect;
        Ok(answer? == 1)
    }

    /// A load-exclusive of up to 8 bytes.
    pub(super) fn reserve(&mut self, world: &mut World, access: &Access) -> Step<Value> {
        (self.reservation, self.reservation_doubt) = (None, None);
        self.load(world, access)
    }

    /// Gives its status.
    fn store_exclusive(
        &mut self,
        world: &mut World,
        access: &Access,
        (src, width): (Operand, Width),
        unpromised: bool,
    ) -> Step<Value> {
        self.reservation_doubt.take().into_iter().for_each(|hypothesis| world.refute(hypothesis));
        let span = (world.known(access.address), access.bytes);
        let Some(reserved) = self.reservation.filter(|it| (it.address, it.bytes) == span) else {
            world.note(|code| Note::FailedStoreExclusive(self.calls(code)));
            return Ok(1.into());
        };
        let chance = if unpromised { Chance::Progress } else { Chance::Failure };
        let happens =
            self.once(|cpu| cpu.choose(world, Choice::Spurious(chance)).map(Value::from))?.bits != 0;
        if happens != unpromised {
            return Ok(1.into());
        }
        let value = self.decided(world, src, width);
        let write = self.store_reserved(world, access, value, reserved)?;
        Ok(Value { view: if world.model.is_riscv() { write } else { View::EMPTY }, ..Value::default() })
    }
}
