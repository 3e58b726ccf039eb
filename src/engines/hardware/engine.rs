//! Builds every job's program, and then keeps each machine busy with one at a time.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{ptr, thread};

use itertools::Itertools;
use rayon::prelude::*;

use super::build::Builder;
use super::protocol::Transcript;
use super::result::{Legend, result};
use super::{Budget, Job, MachineError, Measured};
use crate::base::error::Error;
use crate::program::findings::{Engine, EngineResult};
use crate::read::lang::Test;
use crate::translate::emit::Layer;
use crate::translate::toolchain;

/// One execution of one program.
struct Session {
    /// The job of each case. They share their machine and their toolchain.
    jobs: Vec<usize>,
    executable: PathBuf,
}

/// Results by their job, and errors.
#[derive(Default)]
struct Gathered {
    results: Vec<(usize, EngineResult)>,
    errors: Vec<Error>,
}

struct Work<'a> {
    jobs: &'a [Job<'a>],
    budget: &'a Budget,
    done: &'a (dyn Fn() + Sync),
}

/// Builds and runs every job, and calls `done` as each ends. It needs this machine's cores to itself.
pub(crate) fn run(jobs: &[Job<'_>], budget: &Budget, done: &(dyn Fn() + Sync)) -> Measured {
    let work = &Work { jobs, budget, done };
    let mut all = Gathered::default();
    let sessions = work.build(&mut all);
    let lanes = group_by(sessions, |a, b| jobs[a.jobs[0]].machine.host() == jobs[b.jobs[0]].machine.host());
    thread::scope(|scope| {
        let running = lanes.iter().map(|lane| scope.spawn(|| work.run_in_turn(lane))).collect_vec();
        for lane in running {
            let Gathered { results, errors } =
                lane.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            all.results.extend(results);
            all.errors.extend(errors);
        }
    });
    all.results.sort_by_key(|(job, _)| *job);
    let described = all
        .results
        .into_iter()
        .map(|(job, result)| EngineResult { compiler: Some(jobs[job].toolchain.describe()), ..result });
    Measured {
        results: described.collect(),
        errors: all.errors.into_iter().unique_by(Error::to_string).collect(),
    }
}

impl Work<'_> {
    fn build(&self, gathered: &mut Gathered) -> Vec<Session> {
        let jobs = self.jobs;
        let same_code = |&a: &usize, &b: &usize| {
            ptr::eq(jobs[a].backend, jobs[b].backend)
                && ptr::eq(jobs[a].toolchain, jobs[b].toolchain)
                && jobs[a].machine.link() == jobs[b].machine.link()
        };
        let groups = group_by(0..jobs.len(), same_code);
        let built: Vec<_> = groups.par_iter().map(|group| self.build_group(group)).collect();
        let mut all = Vec::new();
        for (sessions, Gathered { results, errors }) in built {
            all.extend(sessions);
            gathered.results.extend(results);
            gathered.errors.extend(errors);
        }
        all
    }

    /// Machines that run the same tests find the first one's programs in the cache.
    fn build_group(&self, group: &[usize]) -> (Vec<Session>, Gathered) {
        let (jobs, first) = (self.jobs, self.jobs[group[0]]);
        let layer = Layer::for_toolchain(first.backend, first.toolchain);
        let builder = Builder::new(&layer, first.toolchain, first.machine.link());
        let (mut sessions, mut gathered) = (Vec::new(), Gathered::default());
        let mut runnable = Vec::new();
        for &job in group {
            match layer.supports(jobs[job].test) {
                Err(missing) => self.give_up(&mut gathered, &[job], skipped(&missing)),
                Ok(()) if self.budget.is_over() => self.give_up(&mut gathered, &[job], cut_short()),
                Ok(()) => runnable.push(job),
            }
        }
        for on_machine in group_by(runnable, |&a, &b| ptr::eq(jobs[a].machine, jobs[b].machine)) {
            let tests: Vec<&Test> = on_machine.iter().map(|&job| jobs[job].test).collect();
            for program in builder.programs(&tests) {
                let jobs = program.tests.iter().map(|&index| on_machine[index]).collect_vec();
                match program.executable {
                    Ok(executable) => sessions.push(Session { jobs, executable }),
                    Err(error) => self.did_not_compile(&mut gathered, &jobs, error),
                }
            }
        }
        (sessions, gathered)
    }

    fn did_not_compile(&self, gathered: &mut Gathered, jobs: &[usize], error: toolchain::Error) {
        if error.is_interrupted() {
            return self.give_up(gathered, jobs, cut_short());
        }
        self.give_up(gathered, jobs, skipped(&"it did not compile"));
        gathered.errors.push(error.into());
    }

    fn give_up(&self, gathered: &mut Gathered, jobs: &[usize], result: EngineResult) {
        for &job in jobs {
            gathered.results.push((job, result.clone()));
            (self.done)();
        }
    }

    /// A machine that has failed is not waited for again.
    fn run_in_turn(&self, sessions: &[Session]) -> Gathered {
        let mut gathered = Gathered::default();
        let mut failed = HashSet::new();
        for session in sessions {
            let Job { machine, toolchain, .. } = self.jobs[session.jobs[0]];
            let key = (machine.name(), toolchain.arch);
            if failed.contains(&key) {
                self.give_up(&mut gathered, &session.jobs, skipped(&format!("{} failed", machine.name())));
            } else if self.budget.is_over() {
                self.give_up(&mut gathered, &session.jobs, cut_short());
            } else if let Err(error) = self.run_session(&session.executable, &session.jobs, &mut gathered) {
                failed.insert(key);
                gathered.errors.push(error);
            }
        }
        gathered
    }

    /// Every job gets a result, also when the machine fails.
    fn run_session(&self, executable: &Path, jobs: &[usize], gathered: &mut Gathered) -> Result<(), Error> {
        let machine = self.jobs[jobs[0]].machine.until(self.budget.deadline);
        let legends = jobs.iter().map(|&job| Legend::of(self.jobs[job].test)).collect_vec();
        let mut transcript =
            Transcript::new(machine.name(), legends.iter().map(|legend| legend.observed.len()));
        let args = ["--seed", &self.budget.seed.to_string(), "--record", "-"].map(str::to_owned);
        let args = [&self.budget.limits()[..], &args].concat();
        let ended = machine.execute(executable, &args, Duration::ZERO, &mut |line| {
            let before = transcript.ended();
            transcript.read(line);
            (before..transcript.ended()).for_each(|_| (self.done)());
        });
        (transcript.ended()..jobs.len()).for_each(|_| (self.done)());
        transcript.machine.iter_mut().for_each(|description| machine.label(description));

        let stopped = matches!(ended, Err(MachineError::Interrupted | MachineError::OutOfTime));
        let why = if stopped { why_stopped().to_owned() } else { format!("{} failed", machine.name()) };
        for (case, (&job, legend)) in jobs.iter().zip(&legends).enumerate() {
            let untouched = !stopped && transcript.cases[case].runs == 0 && case >= transcript.ended();
            let found = if untouched { skipped(&why) } else { result(&transcript, case, legend, &why) };
            gathered.results.push((job, found));
        }
        let names = jobs.iter().map(|&job| self.jobs[job].test.name.as_str());
        gathered.errors.extend(transcript.lost(names).into_iter().map(Error::from));
        match ended {
            _ if stopped => Ok(()),
            Err(error) => Err(error.into()),
            Ok(()) => Ok(transcript.check()?),
        }
    }
}

fn skipped(reason: &dyn std::fmt::Display) -> EngineResult {
    EngineResult::skipped(Engine::Hardware, reason.to_string())
}

pub(super) fn cut_short() -> EngineResult {
    EngineResult::inconclusive(Engine::Hardware, why_stopped())
}

pub(super) fn why_stopped() -> &'static str {
    if crate::base::interrupt::requested() {
        "it was interrupted"
    } else {
        "it ran out of time: raise --timeout"
    }
}

/// Keeps the order, within groups and among them.
fn group_by<T>(items: impl IntoIterator<Item = T>, same: impl Fn(&T, &T) -> bool) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| same(&group[0], &item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}
