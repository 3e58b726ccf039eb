//! Larger programs, drawn with proptest, and the shrinking of their hits.
//!
//! Each thread starts on the location where the one before it ended, and the last ends where the
//! first began, since only on such a cycle can ordering show.

use itertools::Itertools;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::Settings;
use super::alphabet::WIDTHS;
use super::causes::Causes;
use super::compare::{Comparer, Hit};
use super::report::{Covered, Programs};
use crate::base::error::Error;
use crate::program::Width;
use crate::tools::search::sketch::{Act, Letter, Medium, Sketch, Step};

const MAX_THREADS: usize = 4;
const MAX_STEPS: usize = 4;
/// More than this many operations make a program slow to explore, and no likelier to be a hit.
const MAX_OPERATIONS: usize = 10;
const DRAWN_AT_ONCE: usize = 1024;
/// How often proptest may try a simpler program. Single edits take over from there.
const MAX_SHRINKS: usize = 48;
/// Most locations are atomic words.
const MEDIA: [Medium; 8] = [
    Medium::Word,
    Medium::Word,
    Medium::Word,
    Medium::Word,
    Medium::Word,
    Medium::Word,
    Medium::Flag,
    Medium::Plain,
];

/// Numbers that stand for a program. Smaller ones give a simpler program.
#[derive(Clone, Debug)]
struct Genes {
    /// For each step, which letter, and which location if it stands between others.
    threads: Vec<Vec<(u8, u8)>>,
    media: [usize; MAX_THREADS],
    wide: bool,
}

fn genes() -> impl Strategy<Value = Genes> {
    let thread = prop::collection::vec(any::<(u8, u8)>(), 1..=MAX_STEPS);
    let media = prop::array::uniform(0..MEDIA.len());
    (prop::collection::vec(thread, 2..=MAX_THREADS), media, any::<bool>())
        .prop_map(|(threads, media, wide)| Genes { threads, media, wide })
}

impl Genes {
    fn sketch(&self, letters: &[Letter], widths: &[Width]) -> Sketch {
        let most = (MAX_OPERATIONS / self.threads.len()).max(2);
        let locations = self.threads.iter().filter(|genes| genes.len() > 1).count().max(1);
        let pick = |medium: Option<Medium>, gene: u8| {
            let choices = letters.iter().filter(|letter| letter.medium() == medium).collect_vec();
            choices.get(usize::from(gene) * choices.len() / 256).map(|letter| **letter)
        };
        let mut here = 0;
        let mut threads = Vec::new();
        for genes in &self.threads {
            let genes = &genes[..genes.len().min(most)];
            let next = (here + usize::from(genes.len() > 1)) % locations;
            let step = |(index, &(letter, place)): (usize, &(u8, u8))| {
                let variable = match index {
                    0 => Some(here),
                    _ if index + 1 == genes.len() => Some(next),
                    _ => place.checked_sub(128).map(|place| usize::from(place) % locations),
                };
                let letter = pick(variable.map(|variable| MEDIA[self.media[variable]]), letter)?;
                let guarded = letter.medium() == Some(Medium::Plain) && place % 4 != 0;
                Some(Step { guarded, ..Step::new(letter, variable.unwrap_or_default()) })
            };
            threads.push(genes.iter().enumerate().filter_map(step).collect());
            here = next;
        }
        Sketch::new(widths[usize::from(self.wide) % widths.len()], threads, MAX_THREADS)
    }
}

/// Draws from the operations that no cause blames yet, so as to find other causes.
pub(super) fn search(
    comparer: &mut Comparer,
    causes: &mut Causes,
    settings: &Settings,
) -> Result<Covered, Error> {
    let (alphabet, widths) = (comparer.alphabet, &WIDTHS);
    let programs = Programs::Random { threads: MAX_THREADS, operations: MAX_OPERATIONS, seed: settings.seed };
    let mut covered = Covered::begin(programs, widths, comparer);
    let (left_out, letters): (Vec<Letter>, Vec<Letter>) = alphabet
        .letters()
        .filter(|letter| !letter.initialises())
        .partition(|letter| causes.blames(letter.act));
    covered.left_out = left_out.iter().map(|letter| letter.act).filter_map(Act::operation).unique().collect();
    let letters = letters.into_iter().sorted_by_key(|letter| alphabet.change(letter.act)).collect_vec();

    let mut seed = [0; 32];
    seed[..8].copy_from_slice(&settings.seed.to_le_bytes());
    let config = Config { failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &seed));
    let strategy = genes();
    for start in (0..settings.random).step_by(DRAWN_AT_ONCE) {
        if comparer.is_stopped() {
            break;
        }
        let count = DRAWN_AT_ONCE.min(settings.random - start);
        let trees = (0..count).filter_map(|_| strategy.new_tree(&mut runner).ok()).collect_vec();
        covered.programs += trees.len() as u64;
        let hits =
            comparer.hits(trees.iter().map(|tree| tree.current().sketch(&letters, widths)).collect())?;
        for (tree, hit) in trees.into_iter().zip(hits) {
            if let Some(hit) = hit.filter(|hit| !causes.count_if_known(hit)) {
                let hit = shrink_genes(comparer, tree, hit, &letters, widths)?;
                causes.add_shrunk(shrink_by_edits(comparer, hit, &letters)?);
            }
        }
    }
    Ok(covered.end(comparer))
}

fn shrink_genes(
    comparer: &mut Comparer,
    mut tree: impl ValueTree<Value = Genes>,
    mut best: Hit,
    letters: &[Letter],
    widths: &[Width],
) -> Result<Hit, Error> {
    let (mut more, mut tries) = (tree.simplify(), 0);
    while more && tries < MAX_SHRINKS {
        let sketch = tree.current().sketch(letters, widths);
        if sketch == best.sketch {
            more = tree.simplify();
            continue;
        }
        tries += 1;
        more = match comparer.hits(vec![sketch])?.pop().flatten() {
            Some(hit) => {
                best = hit;
                tree.simplify()
            }
            None => tree.complicate(),
        };
    }
    Ok(best)
}

/// Drops steps, and replaces letters by earlier ones, until no such edit leaves a hit.
fn shrink_by_edits(comparer: &mut Comparer, mut best: Hit, letters: &[Letter]) -> Result<Hit, Error> {
    loop {
        let sketch = &best.sketch;
        let places =
            sketch.threads.iter().enumerate().flat_map(|(t, steps)| (0..steps.len()).map(move |s| (t, s)));
        let edit = |(thread, index): (usize, usize), letter: Option<Letter>| {
            let mut threads = sketch.threads.clone();
            match letter {
                Some(letter) => threads[thread][index].letter = letter,
                None => drop(threads[thread].remove(index)),
            }
            Sketch::new(sketch.width, threads, MAX_THREADS)
        };
        let mut edits = places.clone().map(|place| edit(place, None)).collect_vec();
        for place in places {
            let own = sketch.threads[place.0][place.1].letter;
            let earlier = letters.iter().take_while(|&&letter| letter != own);
            edits.extend(
                earlier
                    .filter(|letter| letter.medium() == own.medium())
                    .map(|&letter| edit(place, Some(letter))),
            );
        }
        edits.retain(|sketch| sketch.size() > 0);
        match comparer.hits(edits)?.into_iter().flatten().next() {
            Some(hit) => best = hit,
            None => return Ok(best),
        }
    }
}
