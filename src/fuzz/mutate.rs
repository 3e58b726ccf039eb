//! Changes to a file: by byte, by word and by line, with parts of other files and values at the edges.

use std::ops::Range;

use fastrand::Rng;

use crate::read::input::limits;

const NUMBERS: &str = "0 1 -1 2 3 7 8 31 32 63 64 65 127 128 255 256 4095 65535 65536 2147483648 4294967295 4294967296 \
    9223372036854775807 -9223372036854775808 18446744073709551615 18446744073709551616 0x 0xffffffffffffffff \
    ffffffffffffffff 7fffffffffffffff 1e308 NaN";
const SYMBOLS: &str = "( ) [ ] { } < > (* *) /* */ // # ; : , . | || && ! ~ ? = == += ++ - * / % << & \\ /\\ \\/ ' \" $ @ \
    &a *a <<: --- ... !!str |2 >- \t \n \r \0 \u{feff} \u{e9} \u{2028} \u{1f980} if else while do for break return assert";

pub(super) fn mutation(rng: &mut Rng, corpus: &[Vec<u8>]) -> Vec<u8> {
    let mut input = corpus[rng.usize(..corpus.len())].clone();
    for _ in 0..[1, 1, 1, 2, 2, 3, 6][rng.usize(..7)] {
        let other = if rng.bool() { &corpus[rng.usize(..corpus.len())] } else { &input };
        let in_place = input.starts_with(b"\x7fELF") && rng.u8(..16) != 0;
        let (range, replacement) = if in_place { field(rng, &input) } else { edit(rng, &input, other) };
        input.splice(range, replacement);
        input.truncate(limits::FILE_BYTES);
    }
    input
}

/// A change to one aligned field of a binary file, which moves nothing.
fn field(rng: &mut Rng, input: &[u8]) -> (Range<usize>, Vec<u8>) {
    let size = 1 << rng.u8(..4);
    // Most zeros are padding.
    let at = (0..8).map(|_| rng.usize(..input.len())).find(|&at| input[at] != 0).unwrap_or(0) / size * size;
    let value = match rng.u8(..4) {
        0 => rng.u64(..40),
        1 => !rng.u64(..40),
        2 => 1 << rng.u8(..64),
        _ => rng.u64(..=input.len() as u64),
    };
    (at..input.len().min(at + size), value.to_le_bytes()[..size].to_vec())
}

fn edit(rng: &mut Rng, input: &[u8], other: &[u8]) -> (Range<usize>, Vec<u8>) {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let in_line = |byte: u8| byte != b'\n';
    let at = rng.usize(..=input.len());
    let (word, line) = (run(rng, input, is_word), run(rng, input, in_line));
    match rng.u8(..16) {
        0 => (at..input.len().min(at + 1), vec![rng.u8(..)]),
        1 => (at..input.len().min(at + rng.usize(1..8)), Vec::new()),
        2 => (at..input.len(), other[rng.usize(..=other.len())..].to_vec()),
        3 => (at..at, pick(rng, SYMBOLS)),
        4 => (word, pick(rng, SYMBOLS)),
        5 | 6 => (run(rng, input, |byte| byte.is_ascii_digit()), pick(rng, NUMBERS)),
        7..=9 => (word, other[run(rng, other, is_word)].to_vec()),
        10 => (line.start..input.len().min(line.end + 1), Vec::new()),
        11 => (line, other[run(rng, other, in_line)].to_vec()),
        12 | 13 => (line.start..line.start, [&other[run(rng, other, in_line)], b"\n"].concat()),
        14 => (word.clone(), other[run(rng, other, |byte| !b"\n,;".contains(&byte))].to_vec()),
        _ => {
            let most = if rng.u8(..32) == 0 { 20_000 } else { 40 };
            let piece = if rng.bool() {
                pick(rng, SYMBOLS)
            } else {
                input[at..input.len().min(at + rng.usize(1..24))].to_vec()
            };
            (at..at, piece.repeat(rng.usize(2..most)))
        }
    }
}

/// A longest stretch of bytes of one kind, at or after a random place.
fn run(rng: &mut Rng, input: &[u8], belongs: impl Fn(u8) -> bool) -> Range<usize> {
    let from = rng.usize(..=input.len());
    let inside = (from..input.len()).find(|at| belongs(input[*at])).unwrap_or(from);
    let length = |bytes: &mut dyn Iterator<Item = &u8>| bytes.take_while(|byte| belongs(**byte)).count();
    inside - length(&mut input[..inside].iter().rev())..inside + length(&mut input[inside..].iter())
}

fn pick(rng: &mut Rng, words: &str) -> Vec<u8> {
    let words: Vec<&str> = words.split(' ').collect();
    words[rng.usize(..words.len())].into()
}
