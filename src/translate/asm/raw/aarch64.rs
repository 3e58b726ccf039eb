//! The encodings of LSE128 and RCpc3.

use super::Raw;

pub(super) fn spell(raw: Raw) -> Option<String> {
    let (t, t2) = (raw.field(0, 5), raw.field(16, 5));
    let base = match raw.field(5, 5) {
        31 => "sp".to_owned(),
        n => format!("x{n}"),
    };
    let (letter, bytes) = [('w', 4), ('x', 8)][raw.field(30, 1)];
    let named = |letter: char, n| if n == 31 { format!("{letter}zr") } else { format!("{letter}{n}") };
    let (first, second, loads) = (named(letter, t), named(letter, t2), raw.field(22, 1) == 1);
    let is = |mask: u32, bits: u32| raw.word & mask == bits;
    let updates = [(0x1920_1000, "ldclrp"), (0x1920_3000, "ldsetp"), (0x1920_8000, "swpp")];
    Some(match updates.into_iter().find(|&(bits, _)| is(0xff20_fc00, bits)) {
        Some((_, name)) => {
            let order = ["", "l", "a", "al"][raw.field(22, 2)];
            format!("{name}{order}\t{}, {}, [{base}]", named('x', t), named('x', t2))
        }
        None if is(0xbfa0_fc00, 0x9900_1800) => {
            format!("{}\t{first}, {second}, [{base}]", if loads { "ldiapp" } else { "stilp" })
        }
        None if is(0xbfe0_fc00, 0x9940_0800) => {
            format!("ldiapp\t{first}, {second}, [{base}], #{}", 2 * bytes)
        }
        None if is(0xbfe0_fc00, 0x9900_0800) => {
            format!("stilp\t{first}, {second}, [{base}, #-{}]!", 2 * bytes)
        }
        None if is(0xbfff_fc00, 0x99c0_0800) => format!("ldapr\t{first}, [{base}], #{bytes}"),
        None if is(0xbfff_fc00, 0x9980_0800) => format!("stlr\t{first}, [{base}, #-{bytes}]!"),
        None if is(0xbfbf_fc00, 0x0d01_8400) => {
            format!("{}\t{{v{t}.d}}[{}], [{base}]", if loads { "ldap1" } else { "stl1" }, raw.field(30, 1))
        }
        None if is(0x3f20_0c00, 0x1d00_0800) => {
            let size = ['b', 'h', 's', 'd', 'q'].get(raw.field(30, 2) + 4 * raw.field(23, 1))?;
            let offset = (raw.word << 11) as i32 >> 23;
            format!("{}\t{size}{t}, [{base}, #{offset}]", if loads { "ldapur" } else { "stlur" })
        }
        None => return None,
    })
}
