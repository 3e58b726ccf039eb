//! Runs a program up to its first thread.

use super::job::{Job, Start, Threads};
use crate::base::arch::MemoryModel;
use crate::engines::cpu::{Action, Choice, Image, Marks, Obstacle, Runner, World};
use crate::engines::explore::Options;

/// Each way through so many first choices has a prologue of its own.
const PROLOGUE_CHOICES: usize = 4;

/// A job, on anything that can be run.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub image: &'a dyn Image,
    pub start: &'a Start,
    pub model: MemoryModel,
    pub options: &'a Options,
}

impl<'a> Task<'a> {
    pub(crate) fn of(job: &Job<'a>) -> Task<'a> {
        Task { image: job.executable, start: job.start, model: job.model, options: job.options }
    }

    pub(crate) fn threads(self) -> Option<&'a Threads> {
        if let Start::Threads(threads) = self.start { Some(threads) } else { None }
    }

    pub(crate) fn world(self) -> World<'a> {
        let marks = self.threads().map(|threads| Marks {
            read_only: threads.read_only.clone(),
            checks: threads.checks.clone(),
            results: threads.results.clone(),
        });
        World::new(self.image, self.model, marks.unwrap_or_default(), self.options)
    }
}

/// `choices` has each of its first choices, and how many options that has. A new one is added as 0.
pub(super) fn prologue(world: &mut World, start: &Start, choices: &mut Vec<(u64, u64)>) -> Vec<Runner> {
    let mut made = 0..PROLOGUE_CHOICES;
    first_threads(world, start, |options| {
        let number = made.next()?;
        choices.extend((number == choices.len()).then_some((0, options)));
        Some(choices[number].0)
    })
}

/// The threads that nobody creates, once all that they share is in the world's memory. It goes on for as long as
/// `choose` picks one of so many options.
pub(crate) fn first_threads(
    world: &mut World,
    start: &Start,
    mut choose: impl FnMut(u64) -> Option<u64>,
) -> Vec<Runner> {
    world.begin();
    let mut runner = match start {
        Start::Main(arguments) => Runner::of_main(world, arguments),
        Start::Threads(_) => Runner::of_constructors(world),
    };
    let action = loop {
        match (runner.advance(world).action, start) {
            (Action::Choose(Choice::Among(options)), _) if let Some(chosen) = choose(options) => {
                runner.answer(chosen.into());
            }
            (Action::Choose(Choice::Spurious(_)), Start::Threads(_)) => runner.answer(0.into()),
            (action, _) => break action,
        }
    };
    let threads = match (start, &action) {
        (Start::Threads(threads), Action::Exit(_)) => threads,
        (Start::Threads(_), Action::Spawn { .. } | Action::Choose(_)) => {
            runner.end_prologue(
                world,
                Action::Obstacle(Box::new(Obstacle::Unmodelled("a thread in a constructor".to_owned()))),
            );
            return vec![runner];
        }
        _ => {
            runner.end_prologue(world, action);
            return vec![runner];
        }
    };
    threads.initial.iter().for_each(|&(address, width, bits)| runner.poke(world, address, width, bits));
    runner.end_prologue(world, action);
    threads
        .functions
        .iter()
        .enumerate()
        .map(|(thread, &function)| Runner::of_function(world, thread, function))
        .collect()
}
