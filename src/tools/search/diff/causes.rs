//! Groups hits by the operations to blame.
//!
//! A hit's suspects are those of its operations that changed most between the backends. The hits with
//! the fewest suspects name a cause, and every hit that has its operations is put down to it.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::alphabet::Alphabet;
use super::compare::Hit;
use crate::program::Operation;
use crate::tools::search::sketch::{Act, Medium, Sketch};

/// What an operation no longer does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lapse {
    /// It goes wrong on one location, where order plays no part.
    Values,
    /// It does not wait for this earlier access.
    Before(Act),
    /// This later access does not wait for it.
    After(Act),
    /// It stands between these two and does not order them.
    Across(Act, Act),
    /// None of these alone describes the program.
    Other,
}

pub(super) struct Cause {
    /// Every hit has all of these. Most causes have one.
    pub culprits: Vec<Act>,
    pub hits: u64,
    /// The smallest hit of each kind of lapse.
    pub examples: Vec<(Lapse, Hit)>,
    /// It was found on a program in which the culprit stood for all that are ordered like it.
    pub stands_for_class: bool,
}

pub(super) struct Causes<'a> {
    alphabet: &'a Alphabet,
    pub found: Vec<Cause>,
}

fn has_all(sketch: &Sketch, acts: &[Act]) -> bool {
    acts.iter().all(|&act| sketch.steps().any(|step| step.letter.act == act))
}

/// Smaller first, and then those made of the commonest operations.
fn simplicity(hit: &Hit) -> (usize, usize, usize, usize) {
    let count = |medium| hit.sketch.steps().filter(|step| step.letter.medium() == Some(medium)).count();
    let idle = hit.sketch.steps().filter(|step| step.letter.idle).count();
    (count(Medium::Plain).min(1), hit.sketch.size(), count(Medium::Flag), idle)
}

impl<'a> Causes<'a> {
    pub(super) fn new(alphabet: &'a Alphabet) -> Causes<'a> {
        Causes { alphabet, found: Vec::new() }
    }

    /// Whether the act is a cause by itself, or is ordered like one that is.
    pub(super) fn blames(&self, act: Act) -> bool {
        if matches!(act, Act::Special(operation, _) if self.blames(Act::Call(operation))) {
            return true;
        }
        self.found.iter().any(|cause| match cause.culprits[..] {
            [culprit] if cause.stands_for_class => self.alphabet.alike(culprit).contains(&act),
            [culprit] => culprit == act,
            _ => false,
        })
    }

    pub(super) fn count_if_known(&mut self, hit: &Hit) -> bool {
        let known = self.found.iter_mut().find(|cause| has_all(&hit.sketch, &cause.culprits));
        known.map(|cause| cause.hits += 1).is_some()
    }

    pub(super) fn add_wrong_values(&mut self, hits: Vec<Hit>) {
        self.add(hits, false, |_, _| Lapse::Values);
    }

    pub(super) fn add_reorderings(&mut self, hits: Vec<Hit>) {
        self.add(hits, true, lapse_in_ring);
    }

    pub(super) fn add_shrunk(&mut self, hit: Hit) {
        self.add(vec![hit], false, |_, _| Lapse::Other);
    }

    fn suspects(&self, sketch: &Sketch) -> BTreeSet<Act> {
        let acts = sketch.steps().map(|step| step.letter.act);
        acts.max_set_by_key(|&act| self.alphabet.change_at(act, sketch.width)).into_iter().collect()
    }

    fn add(&mut self, mut hits: Vec<Hit>, stands_for_class: bool, lapse: fn(&Sketch, &[Act]) -> Lapse) {
        hits.retain(|hit| !self.count_if_known(hit));
        hits.sort_by_cached_key(simplicity);
        let mut hits = hits.into_iter().map(|hit| (self.suspects(&hit.sketch), hit)).collect_vec();
        while let Some(culprits) = likeliest(&hits) {
            let group;
            (group, hits) =
                hits.into_iter().partition::<Vec<_>, _>(|(_, hit)| has_all(&hit.sketch, &culprits));
            // A cause that was put down to these operations and more is this one.
            let absorbed =
                self.found.extract_if(.., |cause| culprits.iter().all(|act| cause.culprits.contains(act)));
            let count = group.len() as u64 + absorbed.map(|cause| cause.hits).sum::<u64>();
            let clearest = group.into_iter().min_set_by_key(|(suspects, _)| suspects.len());
            let examples = clearest.into_iter().map(|(_, hit)| (lapse(&hit.sketch, &culprits), hit));
            let mut examples = examples.unique_by(|(lapse, _)| std::mem::discriminant(lapse)).collect_vec();
            examples.sort_by_key(|(lapse, _)| *lapse);
            if examples.len() > 1 {
                examples.retain(|(lapse, _)| *lapse != Lapse::Other);
            }
            self.found.push(Cause { culprits, hits: count, examples, stands_for_class });
        }
    }
}

/// Of the hits with the fewest suspects: the commonest suspect, with any that always goes with it.
fn likeliest(hits: &[(BTreeSet<Act>, Hit)]) -> Option<Vec<Act>> {
    let clearest = hits.iter().map(|(suspects, _)| suspects).min_set_by_key(|suspects| suspects.len());
    let counts = clearest.iter().copied().flatten().counts();
    let (&commonest, _) = counts.into_iter().max_by_key(|&(&act, count)| (count, std::cmp::Reverse(act)))?;
    let with_it = clearest.into_iter().filter(|suspects| suspects.contains(&commonest)).cloned();
    with_it.reduce(|a, b| &a & &b).map(|acts| acts.into_iter().collect())
}

fn lapse_in_ring(sketch: &Sketch, culprits: &[Act]) -> Lapse {
    let [culprit] = *culprits else { return Lapse::Other };
    let mut lapses = Vec::new();
    for steps in &sketch.threads {
        // A thread that clears a flag takes it first, which is no part of the ring.
        let taking = steps.iter().filter(|step| step.letter.act == Act::Call(Operation::ClearFlag));
        let taking = taking.filter(|step| step.variable < Some(sketch.first_private())).count();
        match steps[taking..].iter().map(|step| step.letter.act).collect_vec()[..] {
            [first, second] if first == culprit && second != culprit => lapses.push(Lapse::After(second)),
            [first, second] if second == culprit && first != culprit => lapses.push(Lapse::Before(first)),
            [first, between, second] if between == culprit && first != culprit && second != culprit => {
                lapses.push(Lapse::Across(first, second));
            }
            ref acts if acts.contains(&culprit) => return Lapse::Other,
            _ => {}
        }
    }
    lapses.into_iter().all_equal_value().unwrap_or(Lapse::Other)
}
