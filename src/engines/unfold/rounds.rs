//! Runs a program up to its first thread, and then searches in rounds until one learns nothing.

use super::job::{Start, Threads, Watch};
use super::report::{Cut, Report};
use super::search::Search;
use super::tally::Tally;
use super::tree::Tree;
use crate::base::arch::MemoryModel;
use crate::engines::cpu::{Action, Choice, Image, Marks, Obstacle, Runner, World};
use crate::engines::explore::Options;

/// Each way through so many first choices has a prologue of its own.
const PROLOGUE_CHOICES: usize = 4;
/// Random executions that go before a search, so that it seldom has to start again.
const FIRST_PROBES: u32 = 12;
const MOST_PROBES: u32 = 4096;

pub(super) fn run(image: &dyn Image, start: &Start, model: MemoryModel, options: &Options) -> Report {
    let threads = if let Start::Threads(threads) = start { Some(threads) } else { None };
    let mut tree = Tree::new(World::new(image, model, threads.map(marks).unwrap_or_default(), options));
    let mut tally = Tally::new(options, threads);
    let mut too_many = false;
    if let Some(threads) = threads {
        too_many = (1..threads.functions.len()).any(|_| tree.world.add_thread().is_none());
        threads.initial.iter().for_each(|&(address, width, _)| tree.world.share(address, width.bytes()));
        for watch in &threads.observed {
            if let Watch::Memory { address, width } | Watch::Changed { address, width } = *watch {
                tree.world.share(address, width.bytes());
            }
        }
    }
    if too_many {
        return Report {
            cut_short: Some(Cut::At { calls: Vec::new(), obstacle: Obstacle::Threads }),
            ..Report::default()
        };
    }
    // Each is a choice of the prologue, and how many options it has.
    let mut choices: Vec<(u64, u64)> = Vec::new();
    loop {
        let runners = prologue(&mut tree.world, start, &mut choices);
        search(&mut tree, &mut tally, &runners);
        while choices.pop_if(|(taken, options)| *taken + 1 == *options).is_some() {}
        match choices.last_mut() {
            Some((taken, _)) if !tally.must_stop() => *taken += 1,
            _ => return tally.report(&tree.world.names),
        }
    }
}

fn marks(threads: &Threads) -> Marks {
    Marks {
        read_only: threads.read_only.clone(),
        checks: threads.checks.clone(),
        results: threads.results.clone(),
    }
}

/// The threads that nobody creates, once all that they share is in the world's memory.
fn prologue(world: &mut World, start: &Start, choices: &mut Vec<(u64, u64)>) -> Vec<Runner> {
    world.begin();
    let mut runner = match start {
        Start::Main(arguments) => Runner::of_main(world, arguments),
        Start::Threads(_) => Runner::of_constructors(world),
    };
    let mut made = 0;
    let action = loop {
        match (runner.advance(world).action, start) {
            (Action::Choose(Choice::Among(options)), _) if made < PROLOGUE_CHOICES => {
                choices.extend((made == choices.len()).then_some((0, options)));
                runner.answer(choices[made].0.into());
                made += 1;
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

fn search<'a>(tree: &mut Tree<'a>, tally: &mut Tally<'a>, runners: &[Runner]) {
    let (mut probes, mut random) = (FIRST_PROBES, fastrand::Rng::with_seed(0));
    loop {
        tree.settle();
        let roots: Vec<_> = runners.iter().map(|runner| tree.root(runner.clone())).collect();
        let mut search = Search::new(tree, tally, &roots);
        let is_void = |search: &Search| {
            search.tree.has_learnt() || search.tree.world.births().len() > search.threads.len()
        };
        let mut probed = 0;
        while probed < probes && (probed == 0 || !is_void(&search)) && !search.tally.must_stop() {
            (search.probe, search.halted) = (Some(random.fork()), false);
            search.schedule();
            search.tally.look_at_clock();
            probed += 1;
        }
        if !is_void(&search) && !search.tally.must_stop() {
            (search.probe, search.halted) = (None, false);
            search.schedule();
            probes = (probes * 3).min(MOST_PROBES);
        }
        if !is_void(&search) || tally.is_out_of_time() {
            return tally.keep_round();
        }
        tally.void_round();
    }
}
