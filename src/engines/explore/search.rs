//! The depth-first search over choices, and its spreading over cores.
//!
//! A part of the search is named by the options that lead to it, so handing it to another core costs
//! that core one replay.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use super::machine::{Machine, Mark};
use super::meter::{Gauge, Meter};
use super::pause::{Abort, Choice, Pause, Question};
use super::plan::Plan;
use super::tally::Tally;

/// The steps that a search takes alone, about a millisecond's worth, and between offers of work.
const SLICE: u64 = 1 << 12;

/// Some options of the choice that `prefix` leads to.
struct Part {
    prefix: Vec<usize>,
    options: Range<usize>,
}

/// A choice with several options, on the way to the current execution.
struct Frame<const N: usize> {
    question: Question,
    taken: usize,
    /// The options after `taken` and before this are still to come.
    end: usize,
    /// The part of the whole search that each option stands for.
    share: f64,
    mark: Mark<N>,
}

struct Search<'a, const N: usize> {
    machine: Machine<'a, N>,
    frames: Vec<Frame<N>>,
    /// The part that it was given, until it has got there.
    part: Option<Part>,
    tally: Tally,
    /// The executions and the share of the search that the meter has not been told of.
    unreported: (u64, f64),
}

/// Searches everything, unless that sets `plan.abort`.
pub(super) fn search<const N: usize>(plan: &Plan) -> Tally {
    let mut search = Search::<N>::new(plan, None);
    let mut is_done = search.run_slice();
    while !is_done && plan.options.most_steps.is_some() {
        is_done = search.run_slice();
    }
    if is_done {
        return search.into_tally();
    }
    let gauge = plan.options.meter.map(Meter::start);
    search.report(gauge.as_ref());
    let frames = std::mem::take(&mut search.frames);
    let team =
        Team { plan, tally: Mutex::new(search.into_tally()), part_waiting: AtomicBool::new(false), gauge };
    let taken: Vec<usize> = frames.iter().map(|frame| frame.taken).collect();
    rayon::in_place_scope(|scope| {
        for (depth, frame) in frames.iter().enumerate().filter(|(_, frame)| frame.taken + 1 < frame.end) {
            team.spawn::<N>(
                scope,
                Part { prefix: taken[..depth].to_vec(), options: frame.taken + 1..frame.end },
            );
        }
    });
    team.tally.into_inner().unwrap_or_else(PoisonError::into_inner)
}

struct Team<'a> {
    plan: &'a Plan<'a>,
    tally: Mutex<Tally>,
    /// Whether the part that was offered last is still there for an idle core to take.
    part_waiting: AtomicBool,
    gauge: Option<Gauge>,
}

impl Team<'_> {
    fn spawn<'s, const N: usize>(&'s self, scope: &rayon::Scope<'s>, part: Part) {
        self.part_waiting.store(true, Ordering::Relaxed);
        scope.spawn(move |scope| {
            self.part_waiting.store(false, Ordering::Relaxed);
            let mut search = Search::<N>::new(self.plan, Some(part));
            while !search.run_slice() {
                search.report(self.gauge.as_ref());
                if !self.part_waiting.load(Ordering::Relaxed)
                    && let Some(part) = search.split()
                {
                    self.spawn::<N>(scope, part);
                }
            }
            search.report(self.gauge.as_ref());
            self.tally.lock().unwrap_or_else(PoisonError::into_inner).merge(search.into_tally());
        });
    }
}

impl<'a, const N: usize> Search<'a, N> {
    fn new(plan: &'a Plan<'a>, part: Option<Part>) -> Self {
        let (frames, tally) = (Vec::with_capacity(16), Tally::default());
        Search { machine: Machine::new(plan), frames, part, tally, unreported: (0, 0.0) }
    }

    fn into_tally(mut self) -> Tally {
        (self.tally.cuts, self.tally.steps) = (self.machine.cuts, self.machine.work);
        self.tally
    }

    fn report(&mut self, gauge: Option<&Gauge>) {
        let (executions, share) = std::mem::take(&mut self.unreported);
        gauge.inspect(|gauge| gauge.add(executions, share));
    }

    /// The part of the whole search that starts with the current execution.
    fn share(&self) -> f64 {
        self.frames.last().map_or(1.0, |frame| frame.share)
    }

    /// Searches for a while, and says whether it is done. If not, it stands at the end of an execution.
    fn run_slice(&mut self) -> bool {
        let until = self.machine.work + SLICE;
        let mut step = if self.frames.is_empty() { self.machine.start() } else { self.backtrack() };
        loop {
            match step.err().unwrap_or_else(|| self.machine.advance()) {
                Pause::Choose(choice) => {
                    step = self.choose(choice);
                    continue;
                }
                Pause::Complete => {
                    if let Some(abort) = self.record() {
                        return self.abort(abort);
                    }
                }
                Pause::Dead => {}
                Pause::Abort(abort) => return self.abort(abort),
            }
            self.tally.branches += 1;
            self.unreported.1 += self.share();
            while self.frames.pop_if(|frame| frame.taken + 1 == frame.end).is_some() {}
            if self.frames.is_empty() || self.machine.work >= until {
                return self.frames.is_empty();
            }
            step = self.backtrack();
        }
    }

    fn choose(&mut self, Choice { question, mut options }: Choice) -> Result<(), Pause> {
        match options.len() {
            0 => return Err(Pause::Dead),
            1 => return self.machine.answer(&question, options.start),
            _ => {}
        }
        let share = self.share() / options.len() as f64;
        if let Some(part) = &self.part {
            options =
                part.prefix.get(self.frames.len()).map_or(part.options.clone(), |option| *option..option + 1);
            self.part.take_if(|part| part.prefix.len() == self.frames.len());
        }
        self.frames.push(Frame {
            question,
            taken: options.start,
            end: options.end,
            share,
            mark: self.machine.mark(),
        });
        self.machine.answer(&question, options.start)
    }

    /// Takes the next option of the last frame, which has one.
    fn backtrack(&mut self) -> Result<(), Pause> {
        let frame = self.frames.last_mut().ok_or(Pause::Dead)?;
        frame.taken += 1;
        self.machine.undo(&frame.mark);
        self.machine.answer(&frame.question, frame.taken)
    }

    fn record(&mut self) -> Option<Abort> {
        let (machine, before) = (&self.machine, self.tally.executions);
        let shows = self.tally.record(machine, || self.frames.iter().map(|frame| frame.taken).collect());
        self.unreported.0 += self.tally.executions - before;
        if shows && machine.threads.iter().any(|state| state.left_out_a_fence) {
            return Some(Abort::BackOffOrders);
        }
        (machine.plan.options.first_failure && self.tally.has_failure()).then_some(Abort::FirstFailure)
    }

    fn abort(&mut self, abort: Abort) -> bool {
        if abort == Abort::BackOffOrders {
            // What it has just found may not be real.
            self.tally = Tally::default();
        }
        // The first reason stands, and the other cores see it when they next look.
        _ = self.machine.plan.abort.set(abort);
        true
    }

    /// Gives away the options that are left nearest the root, which are likely the most work.
    fn split(&mut self) -> Option<Part> {
        let depth =
            self.frames[..self.frames.len() - 1].iter().position(|frame| frame.taken + 1 < frame.end)?;
        let prefix = self.frames[..depth].iter().map(|frame| frame.taken).collect();
        let frame = &mut self.frames[depth];
        let options = frame.taken + 1..std::mem::replace(&mut frame.end, frame.taken + 1);
        Some(Part { prefix, options })
    }
}
