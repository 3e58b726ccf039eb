//! Reads the text of `objdump --disassemble --line-numbers --inlines`.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::unit::THREAD;
use crate::program::Operation;
use crate::translate::emit::{self, TEST_FILE};

#[derive(Debug, Default)]
pub(crate) struct Listing {
    instructions: BTreeMap<u64, Line>,
    /// The name of the function that starts at each address.
    labels: BTreeMap<u64, String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Line {
    /// All that follows the address.
    pub text: String,
    /// The line of the test, or 0.
    pub line: u32,
    /// The outermost portable operation that it is part of.
    pub operation: Option<Operation>,
}

/// One level of inlining.
#[derive(Clone, Copy, Default)]
struct Frame {
    line: u32,
    operation: Option<Operation>,
}

impl Listing {
    /// Lines of no known form are passed over. Code that leads to one finds no instruction there.
    pub(crate) fn parse(text: &str) -> Listing {
        let mut listing = Listing::default();
        // objdump names the innermost frame when it changes, and the outer ones every time.
        let (mut innermost, mut outer) = (Frame::default(), Frame::default());
        for row in text.lines() {
            if let Some((address, text)) = instruction(row) {
                let Frame { line, operation } = innermost.within(std::mem::take(&mut outer));
                listing.instructions.insert(address, Line { text: text.to_owned(), line, operation });
            } else if let Some((address, name)) = label(row) {
                listing.labels.insert(address, name.to_owned());
                innermost = Frame::default();
            } else if let Some(caller) = row.strip_prefix("inlined by ") {
                let (place, function) =
                    caller.trim_end_matches(')').rsplit_once(" (").unwrap_or((caller, ""));
                outer =
                    outer.within(Frame { line: test_line(place), operation: emit::operation_of(function) });
            } else if let Some(function) = row.strip_suffix("():") {
                innermost.operation = emit::operation_of(function);
            } else {
                innermost.line = test_line(row);
            }
        }
        listing
    }

    /// The instruction at `address`, and the address of the next.
    pub(super) fn at(&self, address: u64) -> Option<(&Line, u64)> {
        let mut from_here = self.instructions.range(address..);
        let (_, line) = from_here.next().filter(|(found, _)| **found == address && address < u64::MAX)?;
        Some((line, from_here.next().map_or(u64::MAX, |(next, _)| *next)))
    }

    #[cfg(test)]
    pub(super) fn start(&self) -> Option<u64> {
        self.instructions.keys().next().copied()
    }

    /// The address and the text of each instruction of the function around `address`.
    pub(super) fn function_around(&self, address: u64) -> Vec<(u64, &str)> {
        let start = self.labels.range(..=address).next_back().map_or(0, |(start, _)| *start);
        let end = self.labels.range(address..).map(|(end, _)| *end).find(|&end| end > address);
        let within = self.instructions.range(start..).take_while(|(at, _)| end.is_none_or(|end| **at < end));
        within.map(|(at, line)| (*at, line.text.as_str())).collect()
    }

    /// The name of the function around `address`.
    pub(super) fn function_at(&self, address: u64) -> Option<&str> {
        self.labels.range(..=address).next_back().map(|(_, name)| name.as_str())
    }
}

impl Frame {
    fn within(self, outer: Frame) -> Frame {
        let line = if outer.line == 0 { self.line } else { outer.line };
        Frame { line, operation: outer.operation.or(self.operation) }
    }
}

impl Line {
    /// The text for a reader: without comments, and with a target's name in place of its address.
    pub(super) fn readable(&self) -> String {
        let (start, target) = self.split_target();
        let Some((_, name)) = target else { return start };
        // A thread's function is numbered within its batch, which means nothing to a reader.
        let offset =
            name.strip_prefix(THREAD).map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        format!("{start}<{}>", offset.unwrap_or(name))
    }

    /// The text up to any final `1048a <name+0x6>`, and that address and name.
    pub(super) fn split_target(&self) -> (String, Option<(u64, &str)>) {
        let before = |text, mark| str::split_once(text, mark).map_or(text, |(code, _)| code);
        let code = [" # ", "\t# ", "//"].into_iter().fold(self.text.as_str(), before).trim_end();
        let target =
            code.strip_suffix('>').and_then(|code| code.split_once(" <")).and_then(|(text, name)| {
                let start = text.trim_end_matches(|c: char| c.is_ascii_hexdigit());
                Some((start, (u64::from_str_radix(&text[start.len()..], 16).ok()?, name)))
            });
        let start = target.map_or(code, |(start, _)| start);
        let space = if start.ends_with(char::is_whitespace) { " " } else { "" };
        (start.split_whitespace().join(" ") + space, target.map(|(_, target)| target))
    }
}

/// `   104ae:\tlr.w a5,(a6)`
fn instruction(row: &str) -> Option<(u64, &str)> {
    let (address, text) = row.split_once(":\t")?;
    Some((u64::from_str_radix(address.trim_start(), 16).ok()?, text.trim()))
}

/// `0000000000010484 <name>:`
fn label(row: &str) -> Option<(u64, &str)> {
    let (address, name) = row.strip_suffix(">:")?.split_once(" <")?;
    Some((u64::from_str_radix(address, 16).ok()?, name))
}

/// 7 for `/somewhere/litmus-test:7 (discriminator 2)`, and 0 for any other file.
fn test_line(place: &str) -> u32 {
    let after = place.rsplit_once(TEST_FILE).and_then(|(_, after)| after.strip_prefix(':'));
    after.and_then(|after| after.split(' ').next()?.parse().ok()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "\
Disassembly of section .text:

0000000000010484 <t>:
lit_fetch_add_u32():
/src/a.c:4
inlined by /src/a.c:9 (lit_add_fetch_u32)
inlined by /src/litmus-test:7 (t)
   10484:\taddi\ta0,gp,-2008 # 12028 <w>
t():
/src/litmus-test:8 (discriminator 1)
   10488:\tc.li\ta1,1
   1048a:\tc.bnez\ta3,10484 <t+0x2a>

000000000001048c <helper>:
   1048c:\tc.jr\tra
";

    #[test]
    fn instructions_get_their_line_and_outermost_operation() {
        let listing = Listing::parse(SAMPLE);
        let at = |address| {
            listing.at(address).map(|(line, next)| (line.readable(), line.line, line.operation, next))
        };
        assert_eq!(at(0x10484), Some(("addi a0,gp,-2008".into(), 7, Some(Operation::AddFetch), 0x10488)));
        assert_eq!(at(0x1048a), Some(("c.bnez a3,<t+0x2a>".into(), 8, None, 0x1048c)));
        assert_eq!(at(0x1048c), Some(("c.jr ra".into(), 0, None, u64::MAX)));
        assert_eq!(at(0x10486), None);
        assert_eq!(listing.function_at(0x1048a), Some("t"));
    }

    #[test]
    fn damaged_listings_are_read_without_a_panic() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..2000 {
            let mut bytes = SAMPLE.as_bytes().to_vec();
            for _ in 0..random.usize(1..12) {
                let at = random.usize(..bytes.len());
                bytes[at] = *random.choice(b"<>:()\t\n #f0\xc3").unwrap();
            }
            let listing = Listing::parse(&String::from_utf8_lossy(&bytes));
            assert!(listing.instructions.values().all(|line| line.readable().len() <= line.text.len()));
        }
    }
}
