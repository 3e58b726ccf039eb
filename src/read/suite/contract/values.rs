//! The shapes that check what an operation computes, that it is atomic, and that it keeps to its own bytes.

use itertools::Itertools;

use super::call::Call;
use super::{Draft, PLACES, Widths, number};
use crate::program::Operation::{self, *};
use crate::program::Width;
use crate::read::lang::Signature;

/// Telling values of one width.
pub(super) struct Values {
    pub all: u64,
    pub top: u64,
    /// The lowest bit of the upper half.
    half: u64,
    /// Every other bit, without the top one.
    even: u64,
    odd: u64,
    pub last_bit: u64,
}

impl Values {
    pub(super) fn of(width: Width) -> Values {
        let (all, last_bit) = (width.cut(u64::MAX), u64::from(width.bits()) - 1);
        let (top, half) = (1 << last_bit, 1 << (width.bits() / 2));
        Values { all, top, half, even: all / 3, odd: all / 3 * 2, last_bit }
    }
}

/// One call of an update. Only a compare-and-swap uses `expected`.
#[derive(Clone, Copy)]
pub(super) struct Update {
    pub operation: Operation,
    pub width: Width,
    pub expected: u64,
    pub operand: u64,
}

impl Update {
    /// Its result and what it leaves, when it finds `old`. A compare-and-swap's result is what it found.
    pub(super) fn on(self, old: u64) -> (u64, u64) {
        let operand = self.operand;
        let new = self.width.cut(match self.operation.full() {
            FetchAdd | AddFetch => old.wrapping_add(operand),
            FetchSub | SubFetch => old.wrapping_sub(operand),
            FetchAnd => old & operand,
            FetchOr => old | operand,
            FetchXor => old ^ operand,
            TestAndSetBit => old | 1 << operand,
            TestAndClearBit => old & !(1 << operand),
            MonotonicAdvance => old.max(operand),
            CompareExchange | CompareExchangeWeak if old != self.expected => old,
            _ => operand,
        });
        match self.operation.full() {
            AddFetch | SubFetch | MonotonicAdvance => (new, new),
            TestAndSetBit | TestAndClearBit => (old >> operand & 1, new),
            _ => (old, new),
        }
    }

    fn code(self, place: &str, result: &str) -> String {
        code(self.operation, place, result, &number(self.expected), &number(self.operand))
    }
}

fn code(operation: Operation, place: &str, result: &str, expected: &str, operand: &str) -> String {
    let swap = format!("{result} = {expected};\nswapped = {operation}({place}, {result}, {operand});");
    let check = format!("assert(swapped == ({result} == {expected}));");
    match operation.full() {
        CompareExchange => format!("{swap}\n{check}"),
        CompareExchangeWeak => {
            let swap = swap.replace('\n', "\n  ");
            format!("do {{\n  {swap}\n}} while (!swapped && {result} == {expected});\n{check}")
        }
        _ => format!("{result} = {operation}({place}, {operand});"),
    }
}

/// A value to start from, and two updates that each change it.
fn rivals(operation: Operation, width: Width) -> (u64, [Update; 2]) {
    let Values { all, top, half, last_bit, .. } = Values::of(width);
    let (start, operands) = match operation.full() {
        FetchAdd | AddFetch => (all, [1, 2 * half]),
        FetchSub | SubFetch => (0, [1, 2 * half]),
        FetchAnd => (top | 3, [top | 6, 7]),
        FetchOr | FetchXor => (1, [top | 1, 3]),
        TestAndSetBit => (0, [last_bit, 0]),
        TestAndClearBit => (all, [last_bit, 0]),
        MonotonicAdvance => (0, [top, 1]),
        _ => (all, [top | 1, 2 * half]),
    };
    (start, operands.map(|operand| Update { operation, width, expected: start, operand }))
}

pub(super) fn is_atomic(call: Call, widths: Widths) -> Draft {
    let claim = match call.operation.full() {
        CompareExchange => "exactly one succeeds, and the other gets the winner's value in `expected`",
        CompareExchangeWeak => "exactly one succeeds if each retries, and the other gets the winner's value",
        _ => "each gives and leaves what it would if one came after the other",
    };
    race(format!("`{}` is atomic: of two calls, {claim}.", call.operation), widths, |width| {
        rivals(call.operation, width)
    })
}

pub(super) fn same_bit(call: Call, widths: Widths) -> Draft {
    race(
        format!("{call} is atomic: of two calls on the same bit, exactly one changes it."),
        widths,
        |width| {
            let (start, [update, _]) = rivals(call.operation, width);
            (start, [update; 2])
        },
    )
}

fn race(about: String, widths: Widths, rivals: impl Fn(Width) -> (u64, [Update; 2])) -> Draft {
    let places = || PLACES.into_iter().zip(widths);
    let body = |thread: usize| {
        places().map(|(place, width)| rivals(width).1[thread].code(place, &place[..1])).join("\n")
    };
    let neither_order = |(place, width): (&str, Width)| {
        let ((start, [a, b]), result) = (rivals(width), &place[..1]);
        let ((a_first, after_a), (b_first, after_b)) = (a.on(start), b.on(start));
        let ((b_second, a_then_b), (a_second, b_then_a)) = (b.on(after_a), a.on(after_b));
        let orders = [[a_first, b_second, a_then_b], [a_second, b_first, b_then_a]].map(|values| {
            let [a, b, last] = values.map(number);
            format!("(a.{result} == {a} && b.{result} == {b} && {place} == {last})")
        });
        format!("!({})", orders.join("\n  || "))
    };
    Draft::new(about, widths, |width| rivals(width).0)
        .thread("a", body(0))
        .thread("b", body(1))
        .forbid(places().map(neither_order).join("\n  || "))
}

/// The operands go through memory, so that the compiler does not know them. The calls are spread over
/// four elements, since a narrow update may be made on the whole word around it.
pub(super) fn edges(call: Call, widths: Widths) -> Draft {
    let operation = call.operation;
    let compares = Signature::of(operation).expected;
    let row = |(place, width): (&'static str, Width)| {
        let Values { all, top, half, even, odd, last_bit } = Values::of(width);
        // The value found, the operand, and the bits in which `expected` is wrong.
        let rows = match operation.full() {
            _ if compares => {
                [(all, 0, 0), (0, all, 0), (top, top, 0), (odd, 1, top), (even, top, 1), (all, 1, half)]
            }
            TestAndSetBit | TestAndClearBit => {
                let bits = [last_bit, last_bit / 2, last_bit / 2 + 1];
                std::array::from_fn(|row| ([even, odd][row % 2], bits[row / 2], 0))
            }
            _ => [
                (half - 1, 1, 0),
                (half, all, 0),
                (top, top, 0),
                (even, odd | 1, 0),
                (odd, 0, 0),
                (all, half, 0),
            ],
        };
        let is_bit = matches!(operation.full(), TestAndSetBit | TestAndClearBit);
        // Each element but the first, which other tests use, has a bit that is set and one that is clear.
        let elements = if is_bit { [1, 1, 2, 2, 3, 3] } else { [0, 1, 2, 3, 0, 3] };
        rows.into_iter().zip(elements).map(move |((start, operand, wrong), element)| {
            let expected = start ^ wrong;
            let (result, end) = Update { operation, width, expected, operand }.on(start);
            let arguments =
                [Some(start), compares.then_some(expected), Some(operand), Some(result), Some(end)];
            format!("check({place}[{element}], {});", arguments.into_iter().flatten().map(number).join(", "))
        })
    };
    let (header, hide_expected) = match compares {
        true => (
            "check(x, start, expected, operand, result, end)",
            "volatile_store(x, expected);\ne = volatile_load(x);\n",
        ),
        false => ("check(x, start, operand, result, end)", ""),
    };
    let check = format!(
        "{hide_expected}volatile_store(x, operand);\nv = volatile_load(x);\nvolatile_store(x, start);\n{}\n\
         assert(got == result);\nassert(volatile_load(x) == end);",
        code(operation, "x", "got", "e", "v")
    );
    let about = format!(
        "`{operation}` gives and leaves the right values where a carry, the sign or the upper half matters."
    );
    Draft { functions: vec![(header, check)], ..Draft::of_arrays(about, widths, "[4]", |_| 0) }
        .thread("only", PLACES.into_iter().zip(widths).flat_map(row).join("\n"))
        .observe(r#""narrow[3]", "wide[3]""#)
}

/// Elements 1 and 2 are each at one end of a pair, and each is written with all its bits, or with a carry.
pub(super) fn neighbours(call: Call, widths: Widths) -> Draft {
    let operation = call.operation;
    let rivals = |width| rivals(operation, width);
    let places = || PLACES.into_iter().zip(widths);
    let user = |(place, width): (&str, Width)| {
        let update = rivals(width).1[0];
        let on = |element: String| match call.loads() {
            true => update.code(&element, "got"),
            false => format!("{operation}({element}, {});", number(update.operand)),
        };
        format!("{}\n{}", on(format!("{place}[1]")), on(format!("{place}[2]")))
    };
    let neighbour = |place| format!("volatile_store({place}[0], 0x55);\nvolatile_store({place}[3], 0x55);");
    let disturbed = |(place, width): (&str, Width)| {
        let (start, [update, _]) = rivals(width);
        let end = update.on(start).1;
        let wrong = |(index, value)| format!("{place}[{index}] != {}", number(value));
        [0x55, end, end, 0x55].into_iter().enumerate().map(wrong).join(" || ")
    };
    let about =
        format!("`{operation}` changes its own bytes alone, while another thread writes those beside them.");
    Draft::of_arrays(about, widths, "[4]", |width| rivals(width).0)
        .thread("user", places().map(user).join("\n"))
        .thread("neighbour", PLACES.into_iter().map(neighbour).join("\n"))
        .forbid(places().map(disturbed).join("\n  || "))
}

/// For a load or a store, with a volatile access on the other side.
pub(super) fn is_whole(call: Call, widths: Widths) -> Draft {
    let name = call.operation.into();
    let (store, load) = if call.loads() { ("volatile_store", name) } else { (name, "volatile_load") };
    let places = || PLACES.into_iter().zip(widths.map(Values::of));
    let writer = places().map(|(place, Values { odd, .. })| format!("{store}({place}, {odd:#x});"));
    let reader = PLACES.map(|place| format!("{} = {load}({place});", &place[..1]));
    let mixed = places().map(|(place, Values { even, odd, .. })| {
        let seen = format!("reader.{}", &place[..1]);
        format!("({seen} != {even:#x} && {seen} != {odd:#x}) || {place} != {odd:#x}")
    });
    let about = format!(
        "{call} moves a whole value at once: a reader gets the old one or the new one, never a mixture."
    );
    Draft::new(about, widths, |width| Values::of(width).even)
        .thread("writer", { writer }.join("\n"))
        .thread("reader", reader.join("\n"))
        .forbid({ mixed }.join("\n  || "))
}

/// For a store that need not be atomic.
pub(super) fn is_published(call: Call, widths: Widths) -> Draft {
    let each = |line: &dyn Fn(&str, u64) -> String| {
        PLACES.into_iter().zip(widths).map(|(place, width)| line(place, Values::of(width).odd)).join("\n")
    };
    let stores = each(&|place, value| format!("{}({place}, {value:#x});", call.operation));
    let checks = each(&|place, value| format!("  assert(volatile_load({place}) == {value:#x});"));
    let about = format!(
        "{call} stores a whole value while no other thread uses the location, and a thread that is handed \
         the location afterwards sees it."
    );
    Draft::new(about, widths, |width| Values::of(width).even)
        .has("ready: atomic u32")
        .thread("owner", stores + "\natomic_store(ready, 1, release);")
        .thread("user", format!("if (atomic_load(ready, acquire)) {{\n{checks}\n}}"))
        .observe("narrow, wide")
}

/// `init` may be a plain store, which is dead unless the compiler knows that the call reads the location.
pub(super) fn finds_init(call: Call, widths: Widths) -> Draft {
    let operation = call.operation;
    let check = |(place, width): (&str, Width)| {
        let (start, [update, _]) = rivals(operation, width);
        let (code, result) = match operation.is_update() {
            true => (update.code(place, "got"), update.on(start).0),
            false => (format!("got = {operation}({place});"), start),
        };
        let (start, result) = (number(start), number(result));
        format!("init({place}, {start});\n{code}\ninit({place}, 6);\nassert(got == {result});")
    };
    let about =
        format!("{call} finds what `init` has just stored, even if `init` stores there again afterwards.");
    Draft::new(about, widths, |width| !rivals(operation, width).0 & Values::of(width).all)
        .thread("only", PLACES.into_iter().zip(widths).map(check).join("\n"))
        .observe("narrow, wide")
}

/// RISC-V's `lr.w` extends the sign of what it loads, so `expected` must be extended too.
pub(super) fn cuts_expected(call: Call, widths: Widths) -> Draft {
    let operation = call.operation;
    let swap = |place| {
        let (load, swap) = (
            format!("expected = volatile_load({place}_source);"),
            format!("{operation}({place}, expected, 1)"),
        );
        match operation.full() {
            CompareExchangeWeak => format!("do {{ {load} }} while (!{swap});"),
            _ => format!("{load}\n{swap};"),
        }
    };
    let about = format!(
        "`{operation}` succeeds when `expected` has its highest bit set and was cut from a 64-bit value. On \
         RISC-V, the builtin of gcc 12 does not at 32 bits."
    );
    let top = |width| Values::of(width).top;
    let source =
        |draft: Draft, (place, width)| draft.has(&format!("{place}_source: atomic u64 = {:#x}", top(width)));
    let draft = PLACES.into_iter().zip(widths).fold(Draft::new(about, widths, top), source);
    draft.thread("only", PLACES.map(swap).join("\n")).forbid("narrow != 1 || wide != 1")
}
