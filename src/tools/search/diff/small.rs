//! The small programs, each once up to renaming threads and locations.
//!
//! On one location every model gives only interleavings, so programs there try values and atomicity,
//! and need no barriers. Ordering shows only on a cycle of program order and conflicts. The smallest
//! is a ring: two threads that access two locations in opposite order. Between its two accesses a
//! thread may have a separator: a barrier, or any operation on a location of its own.
//!
//! A separator only takes outcomes away. So a ring is not extended once the new backend gives it
//! nothing but interleavings, nor once it is a hit. That leaves a small part of them to explore.

use itertools::{Itertools, iproduct};

use super::alphabet::{Change, WIDTHS};
use super::causes::Causes;
use super::compare::{Comparer, Finding, Hit, Job};
use super::report::{Covered, Programs};
use crate::base::error::Error;
use crate::program::{Operation, Width};
use crate::tools::search::judge::Behaviour;
use crate::tools::search::sketch::{Act, Letter, Medium, Sketch, Step};

const RING_ACCESSES: usize = 4;
/// The rings whose extensions are in memory at one time.
const RINGS_AT_ONCE: usize = 512;

/// None if `size` is too small for a ring.
pub(super) fn two_locations(
    comparer: &mut Comparer,
    causes: &mut Causes,
    size: usize,
) -> Result<Option<Covered>, Error> {
    size.checked_sub(RING_ACCESSES).map(|separators| rings(comparer, causes, separators)).transpose()
}

pub(super) fn one_location(
    comparer: &mut Comparer,
    causes: &mut Causes,
    size: usize,
) -> Result<Covered, Error> {
    let alphabet = comparer.alphabet;
    let size = size.min(if alphabet.is_compositional() { 3 } else { 2 });
    let widths = &WIDTHS;
    let mut covered = Covered::begin(Programs::OneLocation { operations: size }, widths, comparer);
    for (length, &width, medium) in iproduct!(1..=size, widths, [Medium::Word, Medium::Flag]) {
        let letters = alphabet.letters().filter(|letter| letter.medium() == Some(medium)).collect_vec();
        let sketches =
            on_one_location(&letters, length).into_iter().map(|threads| Sketch::new(width, threads, 1));
        let sketches = sketches.collect_vec();
        covered.programs += sketches.len() as u64;
        causes.add_wrong_values(comparer.hits(sketches)?.into_iter().flatten().collect());
    }
    Ok(covered.end(comparer))
}

/// Every way to deal `length` letters to threads, with the threads in sorted order.
pub(super) fn on_one_location(letters: &[Letter], length: usize) -> Vec<Vec<Vec<Step>>> {
    let mut programs = Vec::new();
    for word in std::iter::repeat_n(letters.iter().copied(), length).multi_cartesian_product() {
        for cuts in (1..length).powerset() {
            let bounds = [0].into_iter().chain(cuts).chain([length]).tuple_windows();
            let threads = bounds.map(|(start, end)| &word[start..end]).collect_vec();
            if threads.is_sorted() && (threads.len() == 1 || !word.iter().any(|letter| letter.initialises()))
            {
                let steps = |letters: &[Letter]| letters.iter().map(|&letter| Step::new(letter, 0)).collect();
                programs.push(threads.into_iter().map(steps).collect());
            }
        }
    }
    programs
}

/// One thread of a ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Half {
    first: Letter,
    second: Letter,
    guarded: bool,
}

impl Half {
    fn steps(self, thread: usize, separator: Option<Letter>) -> Vec<Step> {
        let accesses = [
            Step::new(self.first, thread),
            Step { guarded: self.guarded, ..Step::new(self.second, 1 - thread) },
        ];
        // Clearing a flag shows only if the flag was taken.
        let cleared = accesses.iter().filter(|step| step.letter.act == Act::Call(Operation::ClearFlag));
        let taking = cleared.map(|step| Step { letter: Letter::call(Operation::TestSetFlag), ..*step });
        taking
            .chain([accesses[0]])
            .chain(separator.map(|letter| Step::new(letter, 2 + thread)))
            .chain([accesses[1]])
            .collect()
    }
}

type Separators = [Option<Letter>; 2];

#[derive(Clone, Copy, Debug)]
pub(super) struct Ring {
    width: Width,
    halves: [Half; 2],
}

impl Ring {
    pub(super) fn sketch(&self, separators: Separators) -> Sketch {
        Sketch::new(
            self.width,
            (0..2).map(|thread| self.halves[thread].steps(thread, separators[thread])).collect(),
            2,
        )
    }

    fn is_symmetric(&self) -> bool {
        self.halves[0] == self.halves[1]
    }

    /// How many programs it stands for, with up to `most` of `choices` separators.
    fn family(&self, choices: u64, most: usize) -> u64 {
        let by_separators = match self.is_symmetric() {
            true => [1, choices, choices * (choices + 1) / 2],
            false => [1, 2 * choices, choices * choices],
        };
        by_separators.iter().take(most + 1).sum()
    }
}

/// The rings in which each location is written. With `races_undefined`, only those that can be race-free.
pub(super) fn all_rings(letters: &[Letter], width: Width, races_undefined: bool) -> Vec<Ring> {
    let is_plain = |letter: Letter| letter.medium() == Some(Medium::Plain);
    let halves = iproduct!(letters, letters, [false, true]).map(|(&first, &second, guarded)| Half {
        first,
        second,
        guarded,
    });
    let halves = halves.filter(|half| match half.guarded {
        true => is_plain(half.second) && half.first.reads() && !is_plain(half.first),
        false => !(races_undefined && is_plain(half.second)),
    });
    let halves = halves.collect_vec();
    let conflict = |a: Letter, b: Letter| a.medium() == b.medium() && (a.may_write() || b.may_write());
    let pairs =
        halves.iter().enumerate().flat_map(|(index, a)| halves[index..].iter().map(move |b| [*a, *b]));
    let pairs = pairs.filter(|[a, b]| conflict(a.first, b.second) && conflict(a.second, b.first));
    pairs.map(|halves| Ring { width, halves }).collect()
}

fn rings(comparer: &mut Comparer, causes: &mut Causes, most_separators: usize) -> Result<Covered, Error> {
    let alphabet = comparer.alphabet;
    // Its loop would more than double the time that a compiler takes.
    let too_slow =
        |act: Act| act.operation() == Some(Operation::MonotonicAdvance) && !alphabet.is_compositional();
    let usable = |act| !causes.blames(act) && !too_slow(act);
    let stands_for_class = |act| alphabet.alike(act).into_iter().find(|&other| usable(other)) == Some(act);
    let letters = alphabet
        .letters()
        .filter(|letter| !letter.initialises() && stands_for_class(letter.act))
        .collect_vec();
    let separators = letters.iter().copied().filter(|letter| !alphabet.is_inert(letter.act));
    let separators = separators.filter(|letter| letter.medium() != Some(Medium::Plain)).collect_vec();
    let can_clear = alphabet.letters().any(|letter| letter.act == Act::Call(Operation::TestSetFlag));
    let accesses = letters.iter().copied().filter(|letter| letter.medium().is_some());
    let accesses =
        accesses.filter(|letter| can_clear || letter.act != Act::Call(Operation::ClearFlag)).collect_vec();

    let widths = alphabet.order_widths();
    let mut covered = Covered::begin(Programs::Rings { separators: most_separators }, widths, comparer);
    covered.left_out = alphabet
        .letters()
        .map(|letter| letter.act)
        .filter(|&act| !usable(act))
        .filter_map(Act::operation)
        .unique()
        .collect();
    let races_undefined = comparer.new.target.arch().is_none();
    let rings = widths.iter().flat_map(|&width| all_rings(&accesses, width, races_undefined)).collect_vec();
    covered.programs = rings.iter().map(|ring| ring.family(separators.len() as u64, most_separators)).sum();

    let mut hits = Vec::new();
    if letters.iter().any(|letter| alphabet.change(letter.act) != Change::None) {
        for rings in rings.chunks(RINGS_AT_ONCE) {
            if comparer.is_stopped() {
                break;
            }
            let mut search = RingSearch { comparer, rings, interleavings: Vec::new(), hits: &mut hits };
            search.run(&separators, most_separators)?;
        }
    }
    causes.add_reorderings(hits);
    Ok(covered.end(comparer))
}

/// A ring by its index, with separators.
type Node = (usize, Separators);

struct RingSearch<'a, 'b> {
    comparer: &'a mut Comparer<'b>,
    rings: &'a [Ring],
    interleavings: Vec<Behaviour>,
    hits: &'a mut Vec<Hit>,
}

impl RingSearch<'_, '_> {
    fn run(&mut self, separators: &[Letter], most: usize) -> Result<(), Error> {
        let rings = self.rings;
        self.interleavings =
            self.comparer.interleavings(&rings.iter().map(|ring| ring.sketch([None; 2])).collect_vec())?;
        let open = self.open((0..rings.len()).map(|ring| (ring, [None; 2])).collect(), most == 0)?;
        if most == 0 {
            return Ok(());
        }
        let singles = iproduct!(open, separators).flat_map(|((ring, _), &letter)| {
            let sides = [[Some(letter), None], [None, Some(letter)]];
            sides
                .into_iter()
                .take(if rings[ring].is_symmetric() { 1 } else { 2 })
                .map(move |placed| (ring, placed))
        });
        let open = self.open(singles.collect(), most == 1)?;
        if most == 1 {
            return Ok(());
        }
        let mut pairs = Vec::new();
        for nodes in open.chunk_by(|a, b| a.0 == b.0) {
            let (ring, symmetric) = (nodes[0].0, rings[nodes[0].0].is_symmetric());
            let side = |thread: usize| nodes.iter().filter_map(move |(_, placed)| placed[thread]);
            let both =
                iproduct!(side(0), side(usize::from(!symmetric))).filter(|(a, b)| !symmetric || a <= b);
            pairs.extend(both.map(|(a, b)| (ring, [Some(a), Some(b)])));
        }
        self.open(pairs, true).map(drop)
    }

    /// Compares the nodes, and returns those that are neither settled nor hits.
    fn open(&mut self, mut nodes: Vec<Node>, last: bool) -> Result<Vec<Node>, Error> {
        let job = |&(ring, separators): &Node| {
            let sketch = self.rings[ring].sketch(separators);
            let worth_settling = !(last && self.comparer.is_unchanged(&sketch));
            (sketch, worth_settling.then_some(&self.interleavings[ring]))
        };
        let jobs: Vec<Job> = nodes.iter().map(job).collect();
        let findings = self.comparer.compare(&jobs)?;
        let mut still_open =
            findings.iter().map(|finding| matches!(finding, Finding::Alike | Finding::Unknown));
        nodes.retain(|_| still_open.next() == Some(true));
        for ((sketch, _), finding) in jobs.into_iter().zip(findings) {
            if let Finding::Novel(novelty) = finding {
                self.hits.push(Hit { sketch, novelty });
            }
        }
        Ok(nodes)
    }
}
