//! Each operation alone, at every width, on the values that arithmetic gets wrong.

use itertools::{Itertools, iproduct};

use super::causes::Causes;
use super::compare::Comparer;
use super::report::{Covered, Programs};
use crate::base::error::Error;
use crate::program::{Operation, Width};
use crate::read::lang::Signature;
use crate::tools::search::sketch::{Letter, Medium, Sketch, Step};

/// It leaves out what is defined alike or is blamed already, and the widths that either backend lacks.
pub(super) fn search(comparer: &mut Comparer, causes: &mut Causes) -> Result<Covered, Error> {
    let alphabet = comparer.alphabet;
    let mut covered = Covered::begin(Programs::Operands, Width::WORDS, comparer);
    let words = alphabet.letters().filter(|letter| letter.medium() == Some(Medium::Word));
    let operations = words.filter_map(|letter| letter.act.operation()).unique();
    let operations = operations.filter(|it| !alphabet.is_compositional() || alphabet.redefined.contains(it));
    let (blamed, open): (Vec<_>, Vec<_>) = operations.partition(|&it| causes.blames(Letter::call(it).act));
    covered.left_out = blamed;

    let cases = iproduct!(open, Width::WORDS.iter().copied()).collect_vec();
    let tests = cases.iter().map(|&(operation, width)| Sketch::alone(Letter::call(operation), width).test());
    let tests = tests.collect_vec();
    let [old, new] = [comparer.old, comparer.new].map(|judge| judge.build(&tests.iter().collect_vec()));
    let mut sketches = Vec::new();
    for ((&(operation, width), old), new) in cases.iter().zip(old?).zip(new?) {
        match (old, new) {
            (Some(_), Some(_)) => sketches.extend(on_edges(operation, width)),
            (Some(_), None) => comparer.lost_widths.push((operation, width)),
            (None, _) => {}
        }
    }
    covered.programs = sketches.len() as u64;
    causes.add_wrong_values(comparer.hits_on_any_operands(sketches)?);
    Ok(covered.end(comparer))
}

/// 0, 1, -1, -2, and both sides of the sign bit and of bits 31 and 32.
fn edges(width: Width) -> Vec<u64> {
    let sign = 1 << (width.bits() - 1);
    let all = [0, 1, u64::MAX, u64::MAX - 1, sign - 1, sign, 1 << 31, (1 << 32) - 1, 1 << 32];
    all.into_iter().map(|value| width.cut(value)).unique().collect()
}

fn on_edges(operation: Operation, width: Width) -> Vec<Sketch> {
    let (letter, top) = (Letter::call(operation), 1 << (width.bits() - 1));
    let (operands, initials) = if letter.numbers_a_bit() {
        let bits = [0, 7, 31, 32, u64::from(width.bits() - 1)];
        (bits.into_iter().filter(|&bit| bit < width.bits().into()).unique().collect(), edges(width))
    } else if Signature::of(operation).value {
        (edges(width), vec![0, 0x5a, top, width.cut(u64::MAX)])
    } else {
        (vec![0], edges(width))
    };
    let mut sketches = Vec::new();
    for value in operands {
        for initial in initials.iter().copied().chain([value]).unique() {
            // A comparison of too few bits takes one of the others for the value that is there.
            let misses = if letter.compares() { &[0, 1, top][..] } else { &[0] };
            sketches.extend(misses.iter().map(|miss| {
                let mut sketch = Sketch::alone(letter, width);
                sketch.variables[0].initial = initial;
                sketch.threads[0][0] = Step { value, expected: initial ^ miss, ..sketch.threads[0][0] };
                sketch
            }));
        }
    }
    // No other family has the narrow widths, and one of them may lose updates alone.
    if width < Width::U32 && letter.reads() && letter.may_write() {
        sketches.push(Sketch::new(width, vec![vec![Step::new(letter, 0)]; 2], 1));
    }
    sketches
}
