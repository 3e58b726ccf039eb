//! How models begin and end heap blocks, threads and processes.

use super::action::{Action, Crash, Exit, Life, Obstacle, Step, Stop};
use super::call::Call;
use super::layout::{self, Region, ThreadId};
use super::libc;
use super::ordering::Ordering;
use super::sharing::{Block, HEADER_BYTES, Identity, Request};
use super::state::{Cpu, OwnAccesses};
use super::value::Value;
use super::views::View;
use super::world::{Note, World};
use crate::program::{Fence, Order, Reg};

const PAGE: u64 = 4096;

impl Call<'_, '_> {
    /// Fresh memory holds garbage unless it is `zeroed`. No address is used twice.
    pub(super) fn allocate(&mut self, bytes: u64, alignment: u64, zeroed: bool) -> Step<u64> {
        let start = self.request(Request { bytes, alignment, zeroed, shared: false })?;
        // C lets the allocator write to what it gives, so another thread's access must come after the call.
        self.effect(|cpu, world| {
            if zeroed || !world.model.is_language() || cpu.is_alone(world, start) {
                return Ok(());
            }
            let cells = world.sharing.start(cpu.standing.identity, start..start + bytes);
            cpu.tell_cells(world, cells, Order::Plain, Life::Unwritten)
        })?;
        Ok(start)
    }

    /// Whether another thread could touch what this one allocates.
    pub(super) fn has_company(&mut self) -> Step<bool> {
        let heap = layout::heap(self.cpu.thread(), false);
        Ok(self.once(|cpu, world| Ok(u64::from(!cpu.is_alone(world, heap)).into()))?.bits != 0)
    }

    /// Zeroed pages, which `free` takes back.
    pub(super) fn map(&mut self, bytes: u64, shared: bool) -> Step<u64> {
        let bytes = bytes.checked_next_multiple_of(PAGE).unwrap_or(bytes);
        self.request(Request { bytes, alignment: PAGE, zeroed: true, shared })
    }

    fn request(&mut self, request: Request) -> Step<u64> {
        let address = self.once(|cpu, world| {
            let address = world.sharing.allocate(cpu.thread(), cpu.standing.blocks, request);
            let address = address.ok_or_else(|| world.obstacle(Obstacle::Heap))?;
            cpu.standing.blocks += 1;
            world.note(|code| Note::Allocated(address..address + request.bytes, cpu.calls(code)));
            Ok(address.into())
        })?;
        Ok(address.bits)
    }

    pub(super) fn block_size(&mut self, address: Value) -> Step<u64> {
        Ok(self.once(|cpu, world| Ok(cpu.live_block(world, address)?.request.bytes.into()))?.bits)
    }

    pub(super) fn free(&mut self, address: Value) -> Step<()> {
        self.effect(|cpu, world| {
            let (request, start) = (cpu.live_block(world, address)?.request, address.bits);
            // Each process has a mapping of its own.
            let who = (!request.shared && !cpu.is_alone(world, start)).then_some(cpu.standing.identity);
            cpu.ordering.address(&mut world.views, address.view);
            if who.is_some() && world.is_simulated() {
                cpu.release(world, start)?;
            } else {
                let cells = world.sharing.end(who, start, start - HEADER_BYTES..start + request.bytes);
                cpu.tell_cells(world, cells, Order::Plain, Life::Freed)?;
                cpu.page_mut(world, start - HEADER_BYTES).freed = true;
            }
            cpu.standing.frees += 1;
            world.note(|code| Note::Freed(start, cpu.calls(code)));
            Ok(())
        })
    }

    /// The number of this thread or process. The first is 0.
    pub(super) fn thread(&self) -> u64 {
        self.cpu.thread() as u64
    }

    /// The first thread of this process.
    pub(super) fn process(&self) -> u64 {
        self.world.births()[self.cpu.thread()].process as u64
    }

    /// The number that the next `spawn` gives.
    pub(super) fn next_thread(&mut self) -> Step<u64> {
        Ok(self.once(|cpu, world| Ok((cpu.next_child(world, false)? as u64).into()))?.bits)
    }

    /// Starts a thread, after everything so far.
    pub(super) fn spawn(&mut self, arguments: [Value; 2]) -> Step<u64> {
        if self.cpu.standing.area != self.cpu.thread() {
            return Err(self.unsupported("a thread in a forked process".to_owned()));
        }
        Ok(self.once(|cpu, world| cpu.beget(world, Some(arguments)))?.bits)
    }

    /// The parent gets the child's number, and the child none.
    pub(super) fn fork(&mut self) -> Step<Option<u64>> {
        if self.cpu.standing.has_threads {
            return Err(self.unsupported("`fork` in a process with threads".to_owned()));
        }
        let child = self.once(|cpu, world| cpu.beget(world, None))?.bits;
        Ok((child != self.thread()).then_some(child))
    }

    /// Waits for the end of a thread or process, and gives its result.
    pub(super) fn join(&mut self, thread: u64) -> Step<u64> {
        let result = self.once(|cpu, world| {
            if thread >= world.births().len() as u64 || cpu.standing.identity.joined >> thread & 1 != 0 {
                return Err(world.crash(Crash::Misuse("join of what is no thread, or has been joined")));
            }
            let result = cpu.ask(world, Action::Join { thread: thread as ThreadId })?;
            cpu.done();
            cpu.ordering.join(&mut world.views);
            cpu.standing.identity.joined |= 1 << thread;
            Ok(result.bits.into())
        })?;
        Ok(result.bits)
    }

    pub(super) fn end_thread(&mut self, result: Value) -> Stop {
        let (result, stack) = (self.known(result), layout::stack(self.cpu.standing.area));
        let ended = self.effect(|cpu, world| {
            let who = (!cpu.is_alone(world, stack.start)).then_some(cpu.standing.identity);
            let cells = world.sharing.end(who, stack.start, stack.start..layout::area(cpu.standing.area + 1));
            cpu.ordering.fence(&mut world.views, Fence::FULL);
            cpu.tell_cells(world, cells, Order::Relaxed, Life::Freed)
        });
        ended.err().unwrap_or_else(|| self.exit(result, false))
    }

    /// In the first process, a status other than 0 is a failure.
    pub(super) fn end_process(&mut self, status: u64) -> Stop {
        if status != 0 && self.process() == 0 {
            self.crash(Crash::Status(status))
        } else {
            self.exit(status, true)
        }
    }

    pub(super) fn exit(&mut self, result: u64, ends_process: bool) -> Stop {
        if let Some(read) = self.cpu.unwritten {
            return self.world.unwritten(read);
        }
        let (before, observed) =
            (self.cpu.ordering.everything(&mut self.world.views), self.cpu.standing.observed.clone());
        self.world.stop(Action::Exit(Box::new(Exit { result, ends_process, before, observed })))
    }
}

impl Cpu {
    fn live_block(&self, world: &mut World, address: Value) -> Step<Block> {
        let address = world.known(address);
        match world
            .sharing
            .block(address)
            .filter(|(start, _)| *start == address && layout::region(address) == Region::Heap)
        {
            Some((start, block)) if self.has_freed(world, start, block) => {
                world.note(|_| Note::Dangling(address));
                Err(world.crash(Crash::DoubleFree))
            }
            Some((_, block)) => Ok(block),
            None => Err(world.crash(Crash::BadFree)),
        }
    }

    fn next_child(&self, world: &mut World, process: bool) -> Step<ThreadId> {
        let child = world.sharing.thread(Some((self.thread(), self.standing.identity.spawns)), process);
        child.ok_or_else(|| world.obstacle(Obstacle::Threads))
    }

    /// Gives the child's number. A process is answered with its own.
    fn beget(&mut self, world: &mut World, arguments: Option<[Value; 2]>) -> Step<Value> {
        if let Some(answer) = self.answers.first().filter(|answer| answer.bits == self.thread() as u64 + 1) {
            let own = answer.bits - 1;
            self.done();
            return Ok(own.into());
        }
        let (thread, before) =
            (self.next_child(world, arguments.is_none())?, self.ordering.everything(&mut world.views));
        self.offspring = arguments;
        self.ask(world, Action::Spawn { thread, before })?;
        self.done();
        self.ordering.writes += 1;
        self.standing.identity.spawns += 1;
        self.standing.has_threads |= arguments.is_some();
        Ok((thread as u64).into())
    }

    /// The thread or process that it has stopped to create.
    pub(super) fn child(&self, world: &World, thread: ThreadId) -> Cpu {
        let independent = |value: Value| Value { view: View::EMPTY, ..value };
        if let Some(arguments) = self.offspring {
            let child = Cpu::new(world, thread, libc::START_THREAD, &arguments.map(independent));
            return Cpu { memory: self.memory.clone(), ..child };
        }
        let mut child = Cpu {
            ordering: Ordering::default(),
            own: OwnAccesses::default(),
            reservation: None,
            ..self.clone()
        };
        for index in 0..child.registers.len() as u32 {
            child.set(Reg(index), independent(child.register(Reg(index))));
        }
        child.log.iter_mut().for_each(|(_, value)| *value = independent(*value));
        for suspended in child.models.iter_mut().filter_map(|pending| pending.suspended.as_mut()) {
            let suspended = std::rc::Rc::make_mut(suspended);
            let values = suspended.log.iter_mut().map(|(_, value)| value);
            values
                .chain(suspended.registers.iter_mut().map(|(_, value)| value))
                .for_each(|it| *it = independent(*it));
        }
        child.standing.identity = Identity { thread, ..Identity::default() };
        child.standing.observed.clear();
        child.answers.push((thread as u64 + 1).into());
        child
    }
}
