//! Random programs of one thread, whose inputs the compiler cannot see.

use std::ops::Range;

use fastrand::Rng;
use itertools::Itertools;

use crate::read::lang::Test;

const LOCALS: [&str; 4] = ["a", "b", "c", "d"];
const WIDTHS: [u32; 4] = [8, 16, 32, 64];
const EDGES: [u64; 12] = [0, 1, 2, 3, 7, 63, 255, 256, 0x8000_0000, 0xffff_ffff, 1 << 63, u64::MAX];

pub(super) fn tests(seeds: Range<u64>) -> Vec<Test> {
    seeds.map(|seed| super::parse(&Generator(Rng::with_seed(seed)).test(seed))).collect()
}

struct Generator(Rng);

impl Generator {
    fn test(&mut self, seed: u64) -> String {
        let mut text = format!("name: random-{seed}\nshared:\n");
        for bits in WIDTHS {
            let mut initial = || self.constant() & (u64::MAX >> (64 - bits));
            text += &format!("  x{bits}: atomic u{bits} = {}\n", initial());
            text += &format!("  p{bits}: plain u{bits}[4] = {{{}}}\n", (0..4).map(|_| initial()).join(", "));
        }
        let inputs =
            LOCALS.iter().zip(WIDTHS).map(|(local, bits)| format!("{local} = read(x{bits});")).join(" ");
        let body = (0..8).map(|_| self.statement(2)).join("\n    ");
        let memory =
            WIDTHS.map(|bits| format!("x{bits}, 'p{bits}[0]', 'p{bits}[1]', 'p{bits}[3]'")).join(", ");
        text + &format!(
            "threads:\n  t: |\n    {inputs}\n    {body}\nobserve: [t.a, t.b, t.c, t.d, {memory}]\n"
        )
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    fn constant(&mut self) -> u64 {
        if self.0.bool() { self.pick(&EDGES) } else { self.0.u64(..) >> self.0.u32(..64) }
    }

    fn statement(&mut self, depth: u32) -> String {
        let (local, bits) = (self.pick(&LOCALS), self.pick(&WIDTHS));
        match self.0.u32(..if depth == 0 { 6 } else { 9 }) {
            0..=2 => format!("{local} = {};", self.value(3)),
            3 => format!("p{bits}[{} & 3] = {};", self.value(1), self.value(2)),
            4 => (0..4).map(|index| format!("p{bits}[{index}] = {};", self.value(0))).join(" "),
            5 => format!("write(x{bits}, {});", self.value(2)),
            6 => {
                let (then, otherwise) = (self.statement(depth - 1), self.statement(depth - 1));
                format!("if ({}) {{ {then} }} else {{ {otherwise} }}", self.value(2))
            }
            7 => {
                let (turns, body) = (self.value(0), self.statement(depth - 1));
                format!("for (i{depth} = {turns} & 3; i{depth} < 4; i{depth}++) {{ {body} }}")
            }
            _ => {
                // Compilers make a table of this, of values or of jumps.
                let constants = self.0.bool();
                let mut case = |value| match constants {
                    true => format!("if (k == {value}) {{ {local} = {}; }}", self.constant()),
                    false => format!("if (k == {value}) {{ {} }}", self.statement(0)),
                };
                let cases = (0..6).map(&mut case).join(" else ");
                format!("k = {} & 7; {cases}", self.value(1))
            }
        }
    }

    fn value(&mut self, depth: u32) -> String {
        let (local, bits) = (self.pick(&LOCALS), self.pick(&WIDTHS));
        if depth == 0 {
            return if self.0.u32(..3) == 0 { self.constant().to_string() } else { local.to_owned() };
        }
        let (left, right) = (self.value(depth - 1), self.value(depth - 1));
        match self.0.u32(..14) {
            0..=3 => format!("({left} {} {right})", self.pick(&["+", "-", "*", "&", "|", "^"])),
            4..=5 => {
                format!("({left} {} {right})", self.pick(&["==", "!=", "<", "<=", ">", ">=", "&&", "||"]))
            }
            6 => format!("({left} {} ({right} | 1))", self.pick(&["/", "%"])),
            7 => format!("({left} {} ({right} & 63))", self.pick(&["<<", ">>"])),
            8 => format!("({} {left})", self.pick(&["!", "~", "-"])),
            9 => format!("({local} ? {left} : {right})"),
            10 => format!("p{bits}[{left} & 3]"),
            11 => format!("compare_exchange(x{bits}, {local}, {left})"),
            12 => self.value(0),
            _ => {
                let update = self.pick(&[
                    "exchange",
                    "fetch_add",
                    "fetch_sub",
                    "fetch_and",
                    "fetch_or",
                    "sub_fetch",
                    "monotonic_advance",
                ]);
                format!("{update}(x{bits}, {left})")
            }
        }
    }
}
