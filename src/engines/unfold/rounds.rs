//! Searches in rounds until one learns nothing.

use super::crew::Path;
use super::helpers::{Hiring, with_deep_stack};
use super::job::Watch;
use super::prologue::{Task, prologue};
use super::report::{Cut, Report};
use super::search::Search;
use super::tally::Tally;
use super::tree::Tree;
use crate::engines::cpu::{Obstacle, Runner};

/// Random executions that go before a search, so that it seldom has to start again.
const FIRST_PROBES: u32 = 12;
const MOST_PROBES: u32 = 4096;

pub(super) fn run(task: Task) -> Report {
    let cores = if task.options.most_steps.is_some() { 1 } else { rayon::current_num_threads() };
    rayon::in_place_scope(|scope| with_deep_stack(|| run_in(scope, task, cores)))
}

fn run_in<'a>(scope: &rayon::Scope<'a>, task: Task<'a>, cores: usize) -> Report {
    let (threads, mut tree) = (task.threads(), Tree::new(task.world()));
    let mut tally = Tally::new(task.options, threads, task.options.meter.map(|meter| meter.start()));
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
        let runners = prologue(&mut tree.world, task.start, &mut choices);
        search(&mut tree, &mut tally, &runners, Hiring { scope, cores, task, choices: &choices });
        while choices.pop_if(|(taken, options)| *taken + 1 == *options).is_some() {}
        match choices.last_mut() {
            Some((taken, _)) if !tally.must_stop() => *taken += 1,
            _ => return tally.report(&tree.world.names),
        }
    }
}

fn search<'a>(tree: &mut Tree<'a>, tally: &mut Tally<'a>, runners: &[Runner], hiring: Hiring<'_, '_, 'a>) {
    let (mut probes, mut random) = (FIRST_PROBES, fastrand::Rng::with_seed(0));
    loop {
        tree.settle();
        let roots: Vec<_> = runners.iter().map(|runner| tree.root(runner.clone())).collect();
        let mut helpers = None;
        let mut hire = |tree: &Tree, path: &mut Path| helpers = hiring.hire(tree, path);
        let mut search = Search::new(tree, tally, &roots);
        let mut probed = 0;
        while probed < probes && (probed == 0 || !search.is_void()) && !search.tally.must_stop() {
            (search.probe, search.halted) = (Some(random.fork()), false);
            search.run();
            search.tally.look_at_clock();
            probed += 1;
        }
        if !search.is_void() && !search.tally.must_stop() {
            (search.probe, search.halted) = (None, false);
            search.hire = Some(&mut hire);
            search.run();
            while !search.halted && search.path.wait_for_more() {
                search.run();
            }
            probes = (probes * 3).min(MOST_PROBES);
        }
        let mut is_void = search.is_void();
        drop(search);
        if let Some(helpers) = helpers {
            is_void = helpers.collect(tree, tally, is_void);
        }
        if !is_void || tally.is_out_of_time() {
            return tally.keep_round();
        }
        tally.void_round();
    }
}
