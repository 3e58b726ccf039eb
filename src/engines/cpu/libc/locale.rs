//! The "C" locale, which is the only one: classes of characters, and what libstdc++'s streams ask at start-up.

use super::data::{get, put, thread_data};
use super::result::{as_int, int, nothing, unsupported};
use super::strings::{new_text, text};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

type Class = fn(&u8) -> bool;
type Entry = fn(u64) -> u64;

/// In glibc's order, which gives each its bit.
const CLASSES: [(&str, Class); 12] = [
    ("blank", |byte| b" \t".contains(byte)),
    ("cntrl", u8::is_ascii_control),
    ("punct", u8::is_ascii_punctuation),
    ("alnum", u8::is_ascii_alphanumeric),
    ("upper", u8::is_ascii_uppercase),
    ("lower", u8::is_ascii_lowercase),
    ("alpha", u8::is_ascii_alphabetic),
    ("digit", u8::is_ascii_digit),
    ("xdigit", u8::is_ascii_hexdigit),
    ("space", |byte| is_space(*byte)),
    ("print", |byte| (b' '..=b'~').contains(byte)),
    ("graph", u8::is_ascii_graphic),
];

/// The tables of a `locale_t`: where it points to each, and each one's entries, from -128 to 255.
const TABLES: [(u64, Width, Entry); 3] =
    [(104, Width::U16, classes), (112, Width::U32, to_lower), (120, Width::U32, to_upper)];
const HEADER: u64 = 256;
const TABLE: u64 = 4 * 384;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "__ctype_b_loc" => |call| table(call, 0),
        "__ctype_tolower_loc" => |call| table(call, 1),
        "__ctype_toupper_loc" => |call| table(call, 2),
        "tolower" => |call| Ok(as_int(call.argument(0)?).map(to_lower)),
        "toupper" => |call| Ok(as_int(call.argument(0)?).map(to_upper)),
        "isblank" => is::<0>,
        "iscntrl" => is::<1>,
        "ispunct" => is::<2>,
        "isalnum" => is::<3>,
        "isupper" => is::<4>,
        "islower" => is::<5>,
        "isalpha" => is::<6>,
        "isdigit" => is::<7>,
        "isxdigit" => is::<8>,
        "isspace" => is::<9>,
        "isprint" => is::<10>,
        "isgraph" => is::<11>,
        "setlocale" => |call| only_c(call).and_then(|()| new_text(call, b"C")),
        "newlocale" | "__newlocale" => |call| {
            only_c(call)?;
            let locale = Value::from(call.allocate(HEADER + 3 * TABLE, 16, true)?);
            (0..TABLES.len()).try_for_each(|index| write_table(call, locale, index)).and(Ok(locale))
        },
        "duplocale" | "__duplocale" => |call| call.argument(0),
        "freelocale" | "__freelocale" => nothing,
        // `LC_GLOBAL_LOCALE`.
        "uselocale" | "__uselocale" => |_| Ok(int(-1)),
        "__ctype_get_mb_cur_max" => |_| Ok(int(1)),
        "btowc" | "wctob" => |call| Ok(call.argument(0)?.map(|bits| ascii(bits).map_or(u64::MAX, u64::from))),
        "wctype" | "wctype_l" | "__wctype_l" => |call| {
            let name = call.argument(0).and_then(|name| text(call, name))?;
            Ok(Value::from(CLASSES.iter().position(|class| class.0.as_bytes() == name).map_or(0, bit)))
        },
        "iswctype" | "iswctype_l" | "__iswctype_l" => |call| {
            Ok(call.argument(0)?.map(classes).combine(call.argument(1)?, |classes, class| classes & class))
        },
        _ => return None,
    })
}

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn ascii(character: u64) -> Option<u8> {
    u8::try_from(character as u32).ok().filter(u8::is_ascii)
}

fn bit(class: usize) -> u64 {
    if class < 4 { 1 << class } else { 16 << class }
}

fn classes(character: u64) -> u64 {
    let Some(byte) = ascii(character) else { return 0 };
    CLASSES.iter().enumerate().filter(|(_, class)| class.1(&byte)).map(|(index, _)| bit(index)).sum()
}

fn to_lower(character: u64) -> u64 {
    ascii(character).map_or(character, |byte| byte.to_ascii_lowercase().into())
}

fn to_upper(character: u64) -> u64 {
    ascii(character).map_or(character, |byte| byte.to_ascii_uppercase().into())
}

fn is<const CLASS: usize>(call: &mut Call) -> Step<Value> {
    Ok(call.argument(0)?.map(|character| classes(character) & bit(CLASS)))
}

/// Checks the name that is the second argument. With no variable set, "" means "C".
fn only_c(call: &mut Call) -> Step<()> {
    let name = call.argument(1)?;
    if call.known(name) == 0 || matches!(&text(call, name)?[..], b"" | b"C" | b"POSIX") {
        return Ok(());
    }
    unsupported(call, "a locale other than \"C\"")
}

/// Each thread has its own tables, written when it first asks, so that nothing is shared.
fn table(call: &mut Call, index: usize) -> Step<Value> {
    let locale = call.thread_data().plus(thread_data::LOCALE);
    let pointer = locale.plus(TABLES[index].0);
    if get(call, pointer, Width::U64)? == 0 {
        write_table(call, locale, index)?;
    }
    Ok(pointer)
}

fn write_table(call: &mut Call, locale: Value, index: usize) -> Step<()> {
    let (pointer, width, entry) = TABLES[index];
    let start = locale.plus(HEADER + TABLE * index as u64);
    for (position, character) in (0..).zip(-128..256_i64) {
        // A negative `char` stands for the same byte, except for `EOF`.
        let character = if character < -1 { character + 256 } else { character };
        put(call, start.plus(position * width.bytes()), width.cut(entry(character as u64)), width)?;
    }
    call.store(locale.plus(pointer), start.plus(128 * width.bytes()), Width::U64, Order::Plain)
}
