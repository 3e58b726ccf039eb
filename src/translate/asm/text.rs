//! Cutting an instruction's text into its mnemonic and operands, without allocating.

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Decoded, Problem, Site, Syntax};

/// Longer than any mnemonic or register name.
const LONGEST_WORD: usize = 23;

/// A short word in lower case. A longer one becomes empty, which matches nothing.
#[derive(Clone, Copy)]
pub(super) struct Lower {
    bytes: [u8; LONGEST_WORD],
    len: u8,
}

impl Lower {
    pub(super) fn of(word: &str) -> Lower {
        let mut lower = Lower { bytes: [0; LONGEST_WORD], len: 0 };
        if word.len() <= LONGEST_WORD {
            for (to, from) in lower.bytes.iter_mut().zip(word.bytes()) {
                *to = from.to_ascii_lowercase();
            }
            lower.len = word.len() as u8;
        }
        lower
    }

    pub(super) fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..usize::from(self.len)]).unwrap_or_default()
    }
}

pub(super) type Parts<'t> = SmallVec<[&'t str; 5]>;

pub(super) struct Line<'t> {
    /// The mnemonic as the user wrote it.
    pub written: &'t str,
    pub mnemonic: Lower,
    pub operands: Parts<'t>,
    /// x86's `lock` prefix.
    pub locked: bool,
    pub repeat: Option<Repeat>,
}

/// x86's `rep` prefixes. They repeat only string instructions, and tell only comparisons apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Repeat {
    WhileEqual,
    WhileUnequal,
}

impl<'t> Line<'t> {
    pub(super) fn split(syntax: Syntax, text: &'t str, site: &Site<'_>) -> Line<'t> {
        let text = match site {
            Site::Binary { .. } => without_remarks(syntax, text),
            Site::Source(_) => text,
        };
        let (mut written, mut rest) = first_word(text);
        let (mut locked, mut repeat) = (false, None);
        while matches!(syntax, Syntax::X86Att | Syntax::X86Intel) && !rest.is_empty() {
            match Lower::of(written).as_str() {
                "lock" | "lock;" => locked = true,
                "rep" | "repz" => repeat = Some(Repeat::WhileEqual),
                "repnz" => repeat = Some(Repeat::WhileUnequal),
                "bnd" | "notrack" | "data16" | "addr32" | "cs" | "ds" | "rex.w" => {}
                _ => break,
            }
            (written, rest) = first_word(rest);
        }
        Line { written, mnemonic: Lower::of(written), operands: parts(rest), locked, repeat }
    }

    pub(super) fn exactly<const N: usize>(&self) -> Decoded<[&'t str; N]> {
        self.operands[..].try_into().map_err(|_| Problem::operands(N))
    }

    /// The first `N` operands, and the others.
    pub(super) fn at_least<const N: usize>(&self) -> Decoded<([&'t str; N], &[&'t str])> {
        let (first, rest) = self.operands.split_first_chunk().ok_or(Problem::Expected("more operands"))?;
        Ok((*first, rest))
    }
}

/// Drops objdump's comment and its `<symbol+0x10>`.
fn without_remarks(syntax: Syntax, text: &str) -> &str {
    let comment = if syntax == Syntax::Aarch64 { '/' } else { '#' };
    text.find([comment, '<']).map_or(text, |end| &text[..end])
}

/// objdump's text for a reader: without its comment, and with a target's name in place of its address.
pub(crate) fn readable(text: &str) -> String {
    let before = |text, mark| str::split_once(text, mark).map_or(text, |(code, _)| code);
    let code = [" # ", "\t# ", "//"].into_iter().fold(text, before).split_whitespace().join(" ");
    match code.split_once(" <") {
        Some((start, name)) => format!("{}<{name}", start.trim_end_matches(|c: char| c.is_ascii_hexdigit())),
        None => code,
    }
}

pub(super) fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii();
    let end = text.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(text.len());
    (&text[..end], text[end..].trim_ascii_start())
}

/// Splits at the commas that are outside all brackets.
pub(super) fn parts(text: &str) -> Parts<'_> {
    let mut parts = Parts::new();
    let (mut start, mut depth) = (0, 0_isize);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            b',' if depth == 0 => {
                parts.push(text[start..at].trim_ascii());
                start = at + 1;
            }
            _ => {}
        }
    }
    if !text.is_empty() {
        parts.push(text[start..].trim_ascii());
    }
    parts
}

/// A decimal, `0x` or `0b` number that fits in 64 bits. A negative one is in two's complement.
pub(crate) fn integer(text: &str) -> Option<u64> {
    let (negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let magnitude = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => u64::from_str_radix(&digits[2..], 2),
        _ => digits.parse(),
    };
    magnitude.ok().map(|magnitude| if negative { magnitude.wrapping_neg() } else { magnitude })
}

pub(super) fn number(text: &str) -> Decoded<u64> {
    integer(text).ok_or(Problem::Expected("a number"))
}

/// The `n` of a name like `x12`, after its first `skip` bytes, if it is below `limit`.
pub(super) fn numbered(name: &str, skip: usize, limit: u32) -> Option<u32> {
    let n = match name.as_bytes().get(skip..)? {
        [ones @ b'0'..=b'9'] => ones - b'0',
        [tens @ b'1'..=b'9', ones @ b'0'..=b'9'] => (tens - b'0') * 10 + (ones - b'0'),
        _ => return None,
    };
    Some(u32::from(n)).filter(|&n| n < limit)
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_' || first == '.')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte))
}
