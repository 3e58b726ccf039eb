//! What a model of a C library function can do.
//!
//! A model is an ordinary function. When it needs the search, it stops. Later it is run again from its start,
//! and whatever it has already done gives its logged result. So it keeps all state in the program's memory, and a
//! long loop starts afresh with [`Call::again`] every few steps.
//!
//! Orders are C's. On a machine they get the weakest mapping.

use std::rc::Rc;

use super::access::{Access, Change, Origin};
use super::action::{Action, By, Choice, Crash, Form, Obstacle, Step, Stop};
use super::layout::{self, BACK_TO_MODEL};
use super::state::{Cpu, Pending, Suspended};
use super::value::Value;
use super::views::View;
use super::world::World;
use crate::base::arch::Isa;
use crate::program::{Accesses, Chance, Fence, Order, Reg, Width};
use crate::translate::executable::Executable;

pub(super) type Model = fn(&mut Call) -> Step<Value>;

pub(super) struct Call<'c, 'a> {
    pub(super) cpu: &'c mut Cpu,
    pub(super) world: &'c mut World<'a>,
    /// The registers to set besides the result's.
    results: Vec<(Reg, Value)>,
}

/// What a blocking call does with a value.
pub(super) enum Then {
    Block,
    Pass,
    Write(u64),
}

impl Cpu {
    /// On a machine, a real library branches on what its atomic accesses read.
    fn decide(&mut self, world: &mut World, read: View) {
        if world.model.has_dependencies() {
            self.ordering.branch(&mut world.views, read);
        }
    }

    /// Enters `model`, or goes on with the last one.
    pub(super) fn run_model(&mut self, world: &mut World, entered: Option<Model>) -> Step<()> {
        let convention = world.convention;
        match (entered, self.models.last_mut()) {
            (_, Some(Pending { suspended: None, .. })) => {}
            (Some(model), _) => self.models.push(Pending { model, suspended: None }),
            (None, None) => return Err(world.crash(Crash::Jump { address: BACK_TO_MODEL })),
            (None, Some(Pending { suspended, .. })) => {
                let Some(suspended) = suspended.take() else { unreachable!("the first arm has the others") };
                self.log.clone_from(&suspended.log);
                self.log.push((suspended.depth, self.register(convention.result)));
                suspended.registers.iter().for_each(|&(reg, value)| self.set(reg, value));
                self.standing.calls.truncate(suspended.calls);
                self.at = suspended.at;
            }
        }
        let Some(&Pending { model, .. }) = self.models.last() else { unreachable!("one has been entered") };
        (self.logged, self.depth) = (0, 0);
        let mut call = Call { cpu: self, world, results: Vec::new() };
        let result = model(&mut call)?;
        let stack = call.cpu.register(convention.stack_pointer);
        let back = match convention.link {
            Some(link) => call.cpu.register(link),
            None => call.load_raw(stack, Width::U64)?,
        };
        call.results.push((convention.result, result));
        call.results.extend(convention.link.is_none().then(|| (convention.stack_pointer, stack.plus(8))));
        call.results.into_iter().for_each(|(reg, value)| self.set(reg, value));
        self.models.pop();
        self.forget();
        self.at = self.jump(world, back);
        Ok(())
    }
}

impl<'a> Call<'_, 'a> {
    pub(super) fn once(&mut self, act: impl FnOnce(&mut Cpu, &mut World) -> Step<Value>) -> Step<Value> {
        self.cpu.once(|cpu| act(cpu, self.world))
    }

    pub(super) fn effect(&mut self, act: impl FnOnce(&mut Cpu, &mut World) -> Step<()>) -> Step<()> {
        self.once(|cpu, world| act(cpu, world).map(|()| Value::default())).map(drop)
    }

    pub(super) fn executable(&self) -> Option<&'a Executable> {
        self.world.code.image.executable()
    }

    pub(super) fn isa(&self) -> Isa {
        self.world.code.image.isa()
    }

    pub(super) fn is_language(&self) -> bool {
        self.world.model.is_language()
    }

    /// An integer or a pointer, from its register or the stack. Only the low half of an `int` means anything.
    pub(super) fn argument(&mut self, index: usize) -> Step<Value> {
        let convention = self.world.convention;
        if let Some(&reg) = convention.arguments.get(index) {
            return Ok(self.cpu.register(reg));
        }
        let slot = index - convention.arguments.len() + usize::from(convention.link.is_none());
        self.load_raw(self.cpu.register(convention.stack_pointer).plus(8 * slot as u64), Width::U64)
    }

    pub(super) fn float_argument(&mut self, index: usize) -> Step<Value> {
        match self.world.convention.float_arguments.get(index) {
            Some(&reg) => Ok(self.cpu.register(reg)),
            None => Err(self.unsupported("a call with more than 8 floating-point arguments".to_owned())),
        }
    }

    pub(super) fn set_float_result(&mut self, value: Value) {
        self.results.push((self.world.convention.float_arguments[0], value));
    }

    /// The high half of a 128-bit result.
    pub(super) fn set_second_result(&mut self, value: Value) {
        let index = if self.isa() == Isa::X86_64 { 2 } else { 1 };
        self.results.push((self.world.convention.arguments[index], value));
    }

    /// The bits, to decide on. An argument that does not matter must not come here, or a back-off's count would.
    pub(super) fn known(&mut self, value: Value) -> u64 {
        self.world.known(value)
    }

    pub(super) fn number(&mut self, index: usize) -> Step<u64> {
        self.argument(index).map(|value| self.known(value))
    }

    pub(super) fn load(&mut self, address: Value, width: Width, order: Order) -> Step<Value> {
        let access = Access::new(address, width.bytes(), order, Form::Ordinary, By::Library);
        self.once(|cpu, world| {
            let value = cpu.load(world, &access)?;
            cpu.decide(world, if order == Order::Plain { View::EMPTY } else { value.view });
            Ok(value)
        })
    }

    /// A plain load that may see what was never written.
    pub(super) fn load_raw(&mut self, address: Value, width: Width) -> Step<Value> {
        let access = Access::new(address, width.bytes(), Order::Plain, Form::Ordinary, By::Copy);
        self.once(|cpu, world| cpu.load(world, &access))
    }

    pub(super) fn store(&mut self, address: Value, value: Value, width: Width, order: Order) -> Step<()> {
        let access = Access::new(address, width.bytes(), order, Form::Ordinary, By::Library);
        self.effect(|cpu, world| cpu.store(world, &access, value))
    }

    pub(super) fn store_wide(&mut self, address: Value, bits: u128, order: Order) -> Step<()> {
        let access = Access::new(address, 16, order, Form::Ordinary, By::Library);
        self.effect(|cpu, world| cpu.store_wide(world, &access, bits, View::EMPTY))
    }

    /// How many of the `most` bytes at `address` to copy in one access. A cell is never more than one.
    pub(super) fn chunk(&mut self, address: Value, most: u64) -> Step<Width> {
        let bytes = self.once(|cpu, world| {
            let address = world.known(address);
            let aligned = 1 << address.trailing_zeros().min(most.max(1).ilog2()).min(3);
            let cell =
                world.cells_among(address..address + 1).next().filter(|_| !cpu.is_alone(world, address));
            Ok(cell.map_or(aligned, |cell| world.cells()[cell as usize].width.bytes().min(aligned)).into())
        })?;
        Ok(Width::from_bytes(bytes.bits).unwrap_or(Width::U8))
    }

    /// Gives the old value. Without a new one, it is a read with the order `failure`.
    pub(super) fn update(
        &mut self,
        address: Value,
        width: Width,
        order: Order,
        failure: Order,
        new: impl Fn(u64) -> Option<u64>,
    ) -> Step<Value> {
        let access = Access { failure, ..Access::new(address, width.bytes(), order, Form::Amo, By::Library) };
        self.once(|cpu, world| {
            let updated =
                cpu.update(world, &access, |old| new(old as u64).map(|bits| change(bits.into())))?;
            cpu.decide(world, updated.read);
            Ok(Value { view: updated.read, ..Value::from(updated.old as u64) })
        })
    }

    /// The same on any aligned bytes up to 16, in two halves, with whether it wrote. A weak one may write nothing for no reason.
    pub(super) fn update_any(
        &mut self,
        (address, bytes): (Value, u64),
        is_weak: bool,
        order: Order,
        failure: Order,
        new: impl Fn(u128) -> Option<u128>,
    ) -> Step<([Value; 2], bool)> {
        let access =
            Access { failure, is_weak, ..Access::new(address, bytes, order, Form::Amo, By::Library) };
        let (mut old, mut wrote) = (0, false);
        let low = self.once(|cpu, world| {
            let updated = cpu.update(world, &access, |old| new(old).map(change))?;
            (old, wrote) = (updated.old, updated.write.is_some());
            Ok(Value { view: updated.read, ..Value::from(old as u64) })
        })?;
        let high = self.once(|_, _| Ok(((old >> 64) as u64).into()))?;
        Ok((
            [low, Value { view: low.view, ..high }],
            self.once(|_, _| Ok(u64::from(wrote).into()))?.bits != 0,
        ))
    }

    /// Blocks until the value lets it go on, and gives that value.
    pub(super) fn wait(
        &mut self,
        address: Value,
        width: Width,
        order: Order,
        then: impl Fn(u64) -> Then,
    ) -> Step<u64> {
        let failure = Order::from_halves(order.acquires(), false);
        let access = Access { failure, ..Access::new(address, width.bytes(), order, Form::Amo, By::Library) };
        let new = |old: u128| {
            if let Then::Write(bits) = then(old as u64) { Some(change(bits.into())) } else { None }
        };
        let old = self.once(|cpu, world| {
            let updated = cpu.update(world, &access, new)?;
            cpu.decide(world, updated.read);
            match then(updated.old as u64) {
                Then::Block => Err(world.stop(Action::Blocked { reads: updated.pieces })),
                Then::Pass | Then::Write(_) => Ok((updated.old as u64).into()),
            }
        })?;
        Ok(old.bits)
    }

    pub(super) fn fence(&mut self, order: Order) -> Step<()> {
        let fence = match order {
            Order::Plain | Order::Relaxed => Fence::Compiler,
            _ if self.is_language() => Fence::Thread(order),
            Order::Acquire | Order::AcquirePc => {
                Fence::Barrier { before: Accesses::Reads, after: Accesses::All }
            }
            Order::ReleasePc | Order::Release => {
                Fence::Barrier { before: Accesses::All, after: Accesses::Writes }
            }
            Order::AcqRel => Fence::Tso,
            Order::SeqCst => Fence::FULL,
        };
        self.effect(|cpu, world| cpu.fence(world, fence))
    }

    /// Any number below `count`.
    pub(super) fn choose(&mut self, count: u64) -> Step<u64> {
        match count {
            0 => Err(self.reject()),
            1 => Ok(0),
            _ => Ok(self.once(|cpu, world| cpu.choose(world, Choice::Among(count)).map(Value::from))?.bits),
        }
    }

    pub(super) fn spurious(&mut self, chance: Chance) -> Step<bool> {
        Ok(self.once(|cpu, world| cpu.choose(world, Choice::Spurious(chance)).map(Value::from))?.bits != 0)
    }

    /// 64 KiB of zeros for the library's own state: this process's, this thread's, and all processes'.
    pub(super) fn process_data(&self) -> Value {
        layout::PROCESS_DATA.into()
    }

    pub(super) fn thread_data(&self) -> Value {
        layout::thread_data(self.cpu.standing.area).into()
    }

    pub(super) fn system_data(&self) -> Value {
        layout::SYSTEM_DATA.into()
    }

    /// Whether the program has been seen to ask which of its children have ended.
    pub(super) fn polls_children(&self) -> bool {
        self.world.uses.polls_children
    }

    pub(super) fn note_poll_of_children(&mut self) {
        self.world.sharing.learnt |= !std::mem::replace(&mut self.world.uses.polls_children, true);
    }

    /// 16 zeroed bytes of the kernel's for this address, which processes share if they share that.
    pub(super) fn kernel_word(&mut self, address: Value) -> Value {
        layout::kernel_word(self.known(address)).into()
    }

    /// Calls the program's own code.
    pub(super) fn invoke(&mut self, function: Value, arguments: &[Value]) -> Step<Value> {
        let convention = self.world.convention;
        let stack = self.cpu.register(convention.stack_pointer).map(|top| top.wrapping_sub(32) & !15);
        let stack = if convention.link.is_some() { stack } else { stack.map(|top| top.wrapping_sub(8)) };
        if convention.link.is_none() {
            self.store(stack, BACK_TO_MODEL.into(), Width::U64, Order::Plain)?;
        }
        self.once(|cpu, world| {
            let kept =
                convention.arguments.iter().copied().chain(convention.link).chain([convention.stack_pointer]);
            let registers = kept.map(|reg| (reg, cpu.register(reg))).collect();
            let (log, depth, calls) = (std::mem::take(&mut cpu.log), cpu.depth - 1, cpu.standing.calls.len());
            let suspended = Some(Rc::new(Suspended { at: cpu.at, registers, log, depth, calls }));
            cpu.models.last_mut().into_iter().for_each(|pending| pending.suspended.clone_from(&suspended));
            convention.arguments.iter().zip(arguments).for_each(|(&reg, &value)| cpu.set(reg, value));
            cpu.set(convention.stack_pointer, stack);
            convention.link.into_iter().for_each(|link| cpu.set(link, BACK_TO_MODEL.into()));
            (cpu.logged, cpu.depth) = (0, 0);
            if world.notes.is_some() {
                cpu.note_callback(world);
            }
            cpu.at = cpu.jump(world, function);
            Err(Stop::Moved)
        })
    }

    /// Starts `model` in place of this one, with these arguments and an empty log.
    pub(super) fn again(&mut self, model: Model, arguments: &[Value]) -> Stop {
        self.world
            .convention
            .arguments
            .iter()
            .zip(arguments)
            .for_each(|(&reg, &value)| self.cpu.set(reg, value));
        self.cpu.models.last_mut().into_iter().for_each(|pending| pending.model = model);
        self.cpu.forget();
        Stop::Moved
    }

    pub(super) fn print(&mut self, text: &[u8]) -> Step<()> {
        self.effect(|_, world| {
            world.print(text);
            Ok(())
        })
    }

    /// An outcome has the last value that was observed under each name.
    pub(super) fn observe(&mut self, name: &str, value: Value) -> Step<()> {
        let names = &mut self.world.names;
        let number = names.iter().position(|known| known == name).unwrap_or_else(|| {
            names.push(name.to_owned());
            names.len() - 1
        });
        self.cpu.observe(number as u64, self.world.known(value));
        Ok(())
    }

    /// The execution breaks an assumption, and does not count.
    pub(super) fn reject(&mut self) -> Stop {
        self.world.stop(Action::Reject)
    }

    pub(super) fn crash(&mut self, crash: Crash) -> Stop {
        self.world.crash(crash)
    }

    pub(super) fn unsupported(&mut self, what: String) -> Stop {
        self.world.obstacle(Obstacle::Unmodelled(what))
    }

    /// The program's next accesses to these bytes are C's own.
    pub(super) fn announce(&mut self, address: Value, bytes: u64, writes: bool) -> Step<()> {
        let address = self.known(address);
        if let Some(read) = self.cpu.unwritten.take().filter(|&read| !writes || read != address) {
            return Err(self.world.unwritten(read));
        }
        self.cpu.announced[usize::from(writes)] = address..address.saturating_add(bytes);
        Ok(())
    }
}

fn change(bits: u128) -> Change {
    Change { bits, view: View::EMPTY, origin: Origin::Unrelated }
}
