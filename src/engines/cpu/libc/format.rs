//! `printf`'s formats. The `fish_printf` crate writes each number.

use fish_printf::{Arg, printf_c_locale};

use super::arguments::Variadic;
use super::result::unsupported;
use super::strings::{LONGEST, text, text_within};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::Call;
use crate::engines::cpu::value::Value;
use crate::program::Width;

/// Formatted bytes. The numbers in them have not been decided on, so a count that is only printed stays unused.
pub(super) struct Text {
    pub bytes: Vec<u8>,
    /// It depends on every number that went in.
    pub length: Value,
}

struct Conversion {
    flags: String,
    width: u64,
    precision: Option<u64>,
    /// As written: `hh`, `l`, `z` and so on.
    size: String,
    letter: u8,
}

pub(super) fn format(call: &mut Call, format: Value, mut arguments: Variadic) -> Step<Text> {
    let format = text(call, format)?;
    let mut rest = &format[..];
    let mut output = Text { bytes: Vec::new(), length: Value::from(0) };
    loop {
        output.bytes.extend(take_while(&mut rest, |byte| byte != b'%'));
        if rest.split_off_first().is_none() {
            output.length = output.length.map(|_| output.bytes.len() as u64);
            return Ok(output);
        }
        let conversion = Conversion::parse(call, &mut rest, &mut arguments)?;
        let Some((bytes, source)) = conversion.apply(call, &mut arguments)? else {
            let letter = conversion.letter.escape_ascii();
            return unsupported(call, format!("the conversion `%{}{letter}`", conversion.size));
        };
        output.bytes.extend(bytes);
        output.length = output.length.combine(source, |_, _| 0);
        check_length(call, output.bytes.len() as u64)?;
    }
}

pub(super) fn check_length(call: &mut Call, length: u64) -> Step<u64> {
    if length > LONGEST {
        return unsupported(call, format!("printing more than {LONGEST} bytes at once"));
    }
    Ok(length)
}

fn take_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let (taken, left) = rest.split_at(rest.iter().take_while(|&&byte| wanted(byte)).count());
    *rest = left;
    taken
}

fn take_any(rest: &mut &[u8], set: &str) -> String {
    take_while(rest, |byte| set.as_bytes().contains(&byte)).iter().copied().map(char::from).collect()
}

fn skip(rest: &mut &[u8], byte: u8) -> bool {
    rest.first() == Some(&byte) && rest.split_off_first().is_some()
}

/// A width or precision, which `*` takes from the arguments.
fn amount(call: &mut Call, rest: &mut &[u8], arguments: &mut Variadic) -> Step<i64> {
    if skip(rest, b'*') {
        let amount = arguments.integer(call)?;
        return Ok((call.known(amount) as i32).into());
    }
    let digits = take_while(rest, |byte| byte.is_ascii_digit());
    Ok(digits.iter().fold(0, |sum: i64, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into())))
}

impl Conversion {
    fn parse(call: &mut Call, rest: &mut &[u8], arguments: &mut Variadic) -> Step<Conversion> {
        let mut flags = take_any(rest, "-+ #0'");
        let width = amount(call, rest, arguments)?;
        if width < 0 {
            flags.push('-');
        }
        let precision =
            if skip(rest, b'.') { u64::try_from(amount(call, rest, arguments)?).ok() } else { None };
        let size = take_any(rest, "hlqjztL");
        let letter = rest.split_off_first().copied().unwrap_or(0);
        Ok(Conversion { flags, width: check_length(call, width.unsigned_abs())?, precision, size, letter })
    }

    /// The bytes, and the argument that they show. `None` if the conversion is not modelled.
    fn apply(&self, call: &mut Call, arguments: &mut Variadic) -> Step<Option<(Vec<u8>, Value)>> {
        let is_float = b"aAeEfFgG".contains(&self.letter);
        let value = match self.letter {
            b'%' => return Ok(Some((vec![b'%'], Value::from(0)))),
            _ if is_float => arguments.double(call)?,
            _ => arguments.integer(call)?,
        };
        if self.letter != b's' {
            check_length(call, self.precision.unwrap_or(0))?;
        }
        let bits = value.peek();
        let width = match &self.size[..] {
            "hh" => Width::U8,
            "h" => Width::U16,
            "" => Width::U32,
            _ => Width::U64,
        };
        let bytes = match self.letter {
            b'd' | b'i' => self.number("", self.letter, Arg::SInt(width.sign_extend(bits) as i64, 64)),
            b'u' | b'o' | b'x' | b'X' => self.number("", self.letter, Arg::UInt(width.cut(bits))),
            _ if is_float && self.size != "L" => {
                self.number("", self.letter, Arg::Float(f64::from_bits(bits)))
            }
            b'p' if bits == 0 => Some(self.padded(b"(nil)")),
            b'p' => self.number("#", b'x', Arg::UInt(bits)),
            b'c' if self.size.is_empty() => Some(self.padded(&[bits as u8])),
            b's' if self.size.is_empty() => Some(match call.known(value) {
                0 => self.padded(b"(null)"),
                _ => self.padded(&text_within(call, value, self.precision.unwrap_or(u64::MAX))?),
            }),
            _ => None,
        };
        Ok(bytes.map(|bytes| (bytes, value)))
    }

    fn number(&self, flag: &str, letter: u8, number: Arg) -> Option<Vec<u8>> {
        let width = if self.width == 0 { String::new() } else { self.width.to_string() };
        let precision = self.precision.map(|digits| format!(".{digits}")).unwrap_or_default();
        let format = format!("%{flag}{}{width}{precision}{}", self.flags, char::from(letter));
        let mut output = String::new();
        printf_c_locale(&mut output, &format[..], &mut [number]).ok()?;
        Some(output.into_bytes())
    }

    fn padded(&self, bytes: &[u8]) -> Vec<u8> {
        let padding = vec![b' '; (self.width as usize).saturating_sub(bytes.len())];
        if self.flags.contains('-') { [bytes, &padding].concat() } else { [&padding, bytes].concat() }
    }
}
