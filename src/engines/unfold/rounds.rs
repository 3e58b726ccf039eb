//! Searches in rounds until one learns nothing.

use super::crew::Path;
use super::helpers::{Hiring, with_deep_stack};
use super::job::Watch;
use super::prologue::{Task, prologue};
use super::report::{Cut, Report};
use super::search::Search;
use super::split::{Share, Split};
use super::tally::Tally;
use super::tree::Tree;
use crate::engines::cpu::{Obstacle, Runner};
use crate::program::findings::Shard;

/// Random executions that go before a search, so that it seldom has to start again.
const FIRST_PROBES: u32 = 12;
const MOST_PROBES: u32 = 4096;

pub(super) fn run(task: Task) -> Report {
    run_shard(task, None).0
}

pub(super) fn run_shard(task: Task, shard: Option<Shard>) -> (Report, Share) {
    let cores = if task.options.most_steps.is_some() { 1 } else { rayon::current_num_threads() };
    rayon::in_place_scope(|scope| {
        with_deep_stack(|| {
            let mut split = shard.filter(|shard| shard.count > 1).map(|shard| Split::new(shard, task));
            let mut report = run_in(scope, task, cores, split.as_mut());
            let share = split.map_or(Share::Whole, |split| split.share(&mut report));
            (report, share)
        })
    })
}

/// One that has learnt nothing. None if there are too many threads.
fn new_tree(task: Task) -> Option<Tree> {
    let mut tree = Tree::new(task.world());
    if let Some(threads) = task.threads() {
        (1..threads.functions.len()).try_for_each(|_| tree.world.add_thread().map(drop))?;
        threads.initial.iter().for_each(|&(address, width, _)| tree.world.share(address, width.bytes()));
        for watch in &threads.observed {
            if let Watch::Memory { address, width } | Watch::Changed { address, width } = *watch {
                tree.world.share(address, width.bytes());
            }
        }
    }
    Some(tree)
}

fn run_in<'a>(
    scope: &rayon::Scope<'a>,
    task: Task<'a>,
    cores: usize,
    mut split: Option<&mut Split>,
) -> Report {
    let mut tally = Tally::new(task.options, task.threads(), task.options.meter.map(|meter| meter.start()));
    let Some(mut tree) = new_tree(task) else {
        return Report {
            cut_short: Some(Cut::At { calls: Vec::new(), obstacle: Obstacle::Threads }),
            ..Report::default()
        };
    };
    // Each is a choice of the prologue, and how many options it has.
    let mut choices: Vec<(u64, u64)> = Vec::new();
    loop {
        let runners = prologue(&mut tree.world, task.start, &mut choices);
        let hiring = Hiring { scope, cores, task, choices: &choices };
        search(&mut tree, &mut tally, &runners, hiring, split.as_deref_mut());
        while choices.pop_if(|(taken, options)| *taken + 1 == *options).is_some() {}
        match choices.last_mut() {
            Some((taken, _)) if !tally.must_stop() => *taken += 1,
            _ => return tally.report(&tree.world.names),
        }
        // The shards have now seen different things, and must plan the next search from the same.
        if let Some(fresh) = split.as_ref().and_then(|_| new_tree(task)) {
            let names = std::mem::replace(&mut tree, fresh).world.names;
            tree.world.names = names;
        }
    }
}

fn search<'a>(
    tree: &mut Tree<'a>,
    tally: &mut Tally<'a>,
    runners: &[Runner],
    hiring: Hiring<'_, '_, 'a>,
    mut split: Option<&mut Split>,
) {
    let (mut probes, mut random) = (FIRST_PROBES, fastrand::Rng::with_seed(0));
    loop {
        tree.settle();
        let roots: Vec<_> = runners.iter().map(|runner| tree.root(runner.clone())).collect();
        let (mut helpers, mut part) = (None, None);
        let mut hire = |tree: &Tree, path: &mut Path| helpers = hiring.hire(tree, path);
        let mut search = Search::new(tree, tally, &roots);
        search.take_probes(probes, &mut random);
        if search.can_go_on() {
            part = split.as_mut().and_then(|split| split.plan(&mut search, &mut random));
            if split.is_none() || part.is_some() {
                search.hire = Some(&mut hire);
                search.run();
                while !search.halted && search.path.wait_for_more() {
                    search.run();
                }
            }
            probes = (probes * 3).min(MOST_PROBES);
        }
        let mut is_void = search.is_void();
        drop(search);
        if let Some(helpers) = helpers {
            is_void = helpers.collect(tree, tally, is_void);
        }
        // The other shards cannot hear of what this one has learnt, so it goes on alone, with all the branches.
        if let Some((part, split)) = part.and_then(|part| Some((part, split.take()?))) {
            is_void = !split.keep(&part, is_void, &tree.sites, tally);
        }
        if !is_void || tally.is_out_of_time() {
            return tally.keep_round();
        }
        tally.void_round();
    }
}
