//! Shares a search among shards, which never talk to each other. `docs/machine-code.md` has the argument.
//!
//! Each shard runs the same rounds on one core until it has the same `plan` as the others, and then searches its
//! own units. It hands in a hash of all that went into the plan, and what it saw and denied afterwards.

use std::fmt::Debug;
use std::sync::Arc;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::plan::{Assignment, Guide, Plan};
use super::prologue::Task;
use super::report::{Cut, Report};
use super::search::Search;
use super::sites::Sites;
use super::tally::Tally;
use crate::engines::explore::Options;
use crate::program::findings::{SearchPart, Shard};

/// A plan is good once it has so many large units for each shard, or in all.
const UNITS_PER_SHARD: usize = if cfg!(test) { 2 } else { 256 };
const MOST_UNITS: usize = 1 << 13;
/// A search that is hard to divide ends its planning at these.
const SAMPLES_PER_UNIT: usize = 8;
const MOST_PASSES: usize = 256;
/// Random executions before a plan: what is learnt after it costs a shard the whole search.
const PROBES: u32 = if cfg!(test) { 0 } else { 256 };

/// What a shard's report is about.
#[derive(Clone, Debug)]
pub(crate) enum Share {
    /// The search was short, or ended early.
    Whole,
    /// The whole search, because the shard's part showed the plan to be wrong.
    Alone,
    /// A part, which was searched to its end.
    Part(SearchPart),
}

pub(super) struct Split {
    shard: Shard,
    plans: Sha256,
    /// How many searches were planned, one for each prologue that is long, and how many stayed split.
    planned: usize,
    kept: usize,
    is_stopped: bool,
    seen: Vec<String>,
    denied: Vec<String>,
}

/// One shard's part of a round.
pub(super) struct Part {
    assignment: Arc<Assignment>,
    /// As they were when the plan was made.
    sites: Sites,
}

impl Split {
    pub(super) fn new(shard: Shard, task: Task) -> Split {
        let options = Options { deadline: None, most_steps: None, meter: None, ..*task.options };
        let terms =
            format!("{:?}", (env!("CARGO_PKG_VERSION"), shard.count, task.model, task.start, options));
        let (plans, seen, denied) = (Sha256::new_with_prefix(terms), Vec::new(), Vec::new());
        Split { shard, plans, planned: 0, kept: 0, is_stopped: false, seen, denied }
    }

    /// Leaves `search` ready to run this shard's part. With none, the round is over: it was short, or is void or
    /// stopped.
    pub(super) fn plan(&mut self, search: &mut Search, random: &mut fastrand::Rng) -> Option<Part> {
        let mut plan = self.draft(search, random)?;
        plan.deal(self.shard.count);
        let mut knowledge = search.tree.world.knowledge();
        // They are kept from one prologue to the next, and steer nothing.
        knowledge.names.clear();
        self.plans.update(format!("{:?}", (&plan, knowledge, &search.tree.sites)));
        self.planned += 1;
        // Whatever the samples found, the owner of their unit finds again.
        search.tally.void_round();
        let assignment = Arc::new(Assignment::new(plan, self.shard));
        search.path.guide = Some(Guide::following(&assignment));
        Some(Part { assignment, sites: search.tree.sites.clone() })
    }

    fn draft(&self, search: &mut Search, random: &mut fastrand::Rng) -> Option<Plan> {
        let wanted = (UNITS_PER_SHARD * self.shard.count as usize).min(MOST_UNITS);
        let mut guide = Guide::planning();
        for pass in 0.. {
            search.path.guide = Some(guide);
            search.run();
            guide = search.path.guide.take()?;
            let (plan, is_first) = (guide.draft()?, pass == 0);
            let large = plan.large();
            if search.halted || !search.can_go_on() || (is_first && large.is_empty()) {
                return None;
            }
            let is_enough = large.len() >= wanted || plan.samples() >= SAMPLES_PER_UNIT * wanted;
            if is_enough || large.is_empty() || pass == MOST_PASSES {
                break;
            }
            large[..large.len().div_ceil(4)].iter().for_each(|&unit| plan.choose(unit));
            if is_first {
                search.tree.is_long = true;
                search.take_probes(PROBES, random);
                search.can_go_on().then_some(())?;
            }
        }
        guide.draft().cloned()
    }

    /// Takes in a part that is over, and says whether it stands. If not, this shard must do the whole search.
    pub(super) fn keep(&mut self, part: &Part, is_void: bool, sites: &Sites, tally: &Tally) -> bool {
        self.is_stopped |= tally.is_out_of_time() || (tally.must_stop() && !is_void);
        if is_void || (!tally.must_stop() && (tally.has_unsure_failure() || !part.assignment.is_done())) {
            return false;
        }
        let [seen, denied] = sites.since(&part.sites);
        self.seen.extend(seen.iter().map(|fact| name(&(self.planned, fact))));
        self.denied.extend(denied.iter().map(|fact| name(&(self.planned, fact))));
        self.kept += 1;
        true
    }

    /// A part may well have no execution, so that is no longer why its `report` is cut short.
    pub(super) fn share(self, report: &mut Report) -> Share {
        if self.kept == 0 {
            return if self.planned == 0 || self.is_stopped { Share::Whole } else { Share::Alone };
        }
        report.cut_short.take_if(|cut| matches!(cut, Cut::NoExecution));
        if self.is_stopped || report.cut_short.is_some() {
            return Share::Whole;
        }
        let [seen, denied] = [self.seen, self.denied].map(|facts| facts.into_iter().sorted().collect());
        let plan = hex::encode(&self.plans.finalize()[..16]);
        Share::Part(SearchPart { shard: self.shard, plan, seen, denied })
    }
}

/// Two facts with one name can only make a merge inconclusive.
fn name(fact: &impl Debug) -> String {
    hex::encode(&Sha256::digest(format!("{fact:?}"))[..6])
}
