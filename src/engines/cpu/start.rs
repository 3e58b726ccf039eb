//! How a program starts. Until a second thread can exist, all its memory is private.

use super::action::{Action, Step};
use super::call::Call;
use super::layout::{ARGUMENTS, MOST_ARGUMENT_BYTES, ThreadId};
use super::libc;
use super::runner::Runner;
use super::state::Cpu;
use super::value::Value;
use super::world::World;
use crate::program::Width;

impl Runner {
    /// The first thread of a program that runs its constructors and `main`.
    pub(crate) fn of_main(world: &mut World, arguments: &[String]) -> Runner {
        let count = arguments.len() as u64;
        let environment = ARGUMENTS + 8 * (count + 1);
        let mut runner =
            Runner::of(Cpu::new(world, 0, run_main, &[count, ARGUMENTS, environment].map(Value::from)));
        let mut text = environment + 8;
        for (slot, argument) in (ARGUMENTS..).step_by(8).zip(arguments) {
            runner.poke(world, slot, Width::U64, text);
            for byte in argument
                .bytes()
                .chain([0])
                .take((ARGUMENTS + MOST_ARGUMENT_BYTES).saturating_sub(text) as usize)
            {
                runner.poke(world, text, Width::U8, byte.into());
                text += 1;
            }
        }
        runner
    }

    /// One that runs the constructors, and ends.
    pub(crate) fn of_constructors(world: &World) -> Runner {
        Runner::of(Cpu::new(world, 0, run_constructors, &[0, ARGUMENTS, ARGUMENTS].map(Value::from)))
    }

    /// One that runs a function, and ends.
    pub(crate) fn of_function(world: &World, thread: ThreadId, function: u64) -> Runner {
        let mut cpu = Cpu::new(world, thread, run_function, &[function.into()]);
        cpu.standing.has_threads = true;
        Runner::of(cpu)
    }

    /// Sets aligned memory, whatever its protection.
    pub(crate) fn poke(&mut self, world: &mut World, address: u64, width: Width, bits: u64) {
        self.cpu.page_mut(world, address).store(0, address, width.bytes() as usize, bits.into());
    }

    /// Makes its memory that with which every thread starts. It has stopped at `action`.
    pub(crate) fn end_prologue(&mut self, world: &mut World, action: Action) {
        let goes_on = matches!(
            action,
            Action::Choose(_) | Action::Spawn { .. } | Action::Join { .. } | Action::Unsettled
        );
        self.last = (!goes_on).then(|| Box::new(action));
        world.freeze(std::mem::take(&mut self.cpu.memory));
    }
}

/// Fills in the words that the dynamic linker asks a function for.
fn resolve(call: &mut Call) -> Step<()> {
    for &(slot, resolver) in call.executable().map_or(&[][..], |executable| &executable.indirect) {
        let capabilities = libc::hardware_capabilities(call)?;
        let function = call.invoke(resolver.into(), &[capabilities, 0.into()])?;
        call.effect(|cpu, world| cpu.store_private(world, slot, 8, function))?;
    }
    Ok(())
}

fn run_main(call: &mut Call) -> Step<Value> {
    resolve(call)?;
    Err(call.again(libc::START_PROGRAM, &[]))
}

fn run_constructors(call: &mut Call) -> Step<Value> {
    if call.executable().is_some() {
        resolve(call)?;
        libc::CONSTRUCT(call)?;
    }
    Err(call.exit(0, false))
}

fn run_function(call: &mut Call) -> Step<Value> {
    let function = call.argument(0)?;
    call.invoke(function, &[])?;
    Err(call.end_thread(0.into()))
}
