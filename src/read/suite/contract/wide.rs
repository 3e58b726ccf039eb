//! The contract tests for 128 bits.
//!
//! Only the backend's own operations touch such a location, since it may guard one with a lock that a primitive
//! would not take. So the other side of most tests is its `compare_exchange`, which any such layer has.

use itertools::Itertools;
use strum::VariantArray;

use super::call::{Call, Mode};
use super::order::FENCE;
use super::table::{FULL, ONE_WAY, VALUES, dashed};
use super::{Draft, Row, Shape, Widths, number};
use crate::program::Operation::{self, *};
use crate::program::{Half, Order, join_halves, split_halves};
use crate::read::lang::{Returns, Signature};
use crate::read::suite::COMPILER;

pub(super) const TAG: &str = "u128";

const TOP: u64 = 1 << 63;
/// Every half differs from every other, so that a mixture of two values is neither, and needs all of its 64 bits.
const OLD: u128 = join_halves([0xaaaa_aaaa_aaaa_aaa1, 0x9999_9999_9999_9992]);
const NEW: u128 = join_halves([0xd555_5555_5555_5553, 0xe666_6666_6666_6664]);
const NEVER: u128 = join_halves([9, 9]);

pub(super) fn rows() -> Vec<Row> {
    let of = |&operation: &Operation| {
        lines(operation).into_iter().map(move |(name, tag, shape)| Row {
            name: name.replace('*', &dashed(operation)),
            tag,
            call: Call { operation, mode: Mode::Usual },
            shape,
        })
    };
    Operation::VARIANTS.iter().filter(|operation| operation.has_wide_form()).flat_map(of).collect()
}

/// A name in which `*` stands for the operation's, a tag, and the shape.
type Line = (&'static str, &'static str, Shape);

fn lines(operation: Operation) -> Vec<Line> {
    const ACROSS: Line = ("*-across", FULL, across);
    match operation {
        Init => vec![("*-values", VALUES, is_published)],
        Read => vec![
            ("read-write-values.read", VALUES, loads_whole),
            ("read-write-values", VALUES, sees_write_whole),
        ],
        Write => vec![("read-write-values.write", VALUES, stores_whole)],
        ReadAcquire => vec![
            ("acquire-release-values.read", VALUES, loads_whole),
            ("acquire-release-values", VALUES, sees_write_whole),
            ("acquire-release-handover.read", ONE_WAY, acquires),
            ("acquire-release-handover", ONE_WAY, acquires_from_write),
        ],
        WriteRelease => vec![
            ("acquire-release-values.write", VALUES, stores_whole),
            ("acquire-release-handover.write", ONE_WAY, releases),
        ],
        ReadMembarrier => vec![
            ("membarrier-values.read", VALUES, loads_whole),
            ("membarrier-values", VALUES, sees_write_whole),
            ("membarrier-values.in-order", FULL, follows_a_store),
            ("*-handover.write", FULL, acquires_from_write),
            ("*-handover", FULL, acquires),
            ACROSS,
        ],
        WriteMembarrier => {
            vec![("membarrier-values.write", VALUES, stores_whole), ("*-handover", FULL, releases), ACROSS]
        }
        _ => {
            let mut lines: Vec<Line> = vec![
                ("*-values", VALUES, is_atomic),
                ("*-values.low", VALUES, |call, _| meets_a_swap(call, Half::Low)),
                ("*-values.high", VALUES, |call, _| meets_a_swap(call, Half::High)),
            ];
            if Signature::of(operation).expected {
                lines.push(("*-values.edges", VALUES, compares_both_halves));
            }
            if operation == CompareExchange {
                lines.push(("*-values.unused", COMPILER, needs_no_result));
            }
            let ordering: &[Line] = match operation.weakened() {
                None => {
                    &[("*-handover.acquire", FULL, acquires), ("*-handover.release", FULL, releases), ACROSS]
                }
                Some(Order::Acquire) => &[("*-handover", ONE_WAY, acquires)],
                Some(Order::Release) => &[("*-handover", ONE_WAY, releases)],
                Some(_) => &[],
            };
            [&lines, ordering].concat()
        }
    }
}

fn pair(value: u128) -> String {
    format!("pair({})", split_halves(value).map(number).join(", "))
}

fn draft(about: String, initial: u128) -> Draft {
    Draft { about, ..Draft::default() }.has(&format!("x: atomic u128 = {}", pair(initial)))
}

/// A call that leaves what it found in `seen`. A weak compare-and-swap tries again while it finds `expected`.
fn code(operation: Operation, place: &str, expected: u128, operand: u128) -> String {
    let (signature, expected, operand) = (Signature::of(operation), pair(expected), pair(operand));
    let swap = format!("{operation}({place}, seen, {operand})");
    match operation.full() {
        CompareExchange => format!("seen = {expected};\nswapped = {swap};"),
        CompareExchangeWeak => {
            format!(
                "seen = {expected};\ndo {{\n  swapped = {swap};\n}} while (!swapped && seen == {expected});"
            )
        }
        _ if signature.returns == Returns::Nothing => format!("{operation}({place}, {operand});"),
        _ if signature.value => format!("seen = {operation}({place}, {operand});"),
        _ => format!("seen = {operation}({place});"),
    }
}

/// A call that changes [`OLD`], unless it is a load.
fn act(call: Call, place: &str) -> String {
    code(call.operation, place, OLD, NEW)
}

/// A thread whose compare-and-swap, if it has one, gives a result that is used. Else a compiler that fails
/// [`needs_no_result`] would fail tests of other things.
fn acting(draft: Draft, name: &'static str, body: String) -> Draft {
    if !body.contains("swapped") {
        return draft.thread(name, body);
    }
    let result = format!("{name}_swapped");
    draft.has(&format!("{result}: plain u32")).thread(name, format!("{body}\n{result} = swapped;"))
}

fn swap() -> String {
    code(CompareExchange, "x", OLD, NEW)
}

/// Leaves the value in `seen`, by swapping it for itself. That is whole even if a failure reports a torn one.
fn look() -> String {
    format!("seen = {};\nwhile (!{CompareExchange}(x, seen, seen)) {{}}", pair(OLD))
}

/// The writer gives `x` each of `values` after the first.
fn never_mixed(about: String, values: &[u128], writer: String, reader: String) -> Draft {
    let is_none = values.iter().map(|value| format!("reader.seen != {}", pair(*value))).join("\n  && ");
    let last = pair(values[values.len() - 1]);
    draft(about + " a reader gets a value that was stored, never a half of each of two.", OLD)
        .thread("writer", writer)
        .thread("reader", reader)
        .forbid(format!("({is_none})\n  || x != {last}"))
}

/// Each half comes back to its first value, which deceives a load that reads it twice to check the other.
fn loads_whole(call: Call, _: Widths) -> Draft {
    let [low, high] = split_halves(OLD);
    let values = [OLD, NEW, join_halves([low, 5]), join_halves([6, high])];
    let change = |(old, new)| code(CompareExchange, "x", old, new) + "\nassert(swapped);";
    let writer = values.into_iter().tuple_windows().map(change).join("\n");
    never_mixed(format!("{call} loads 128 bits at once:"), &values, writer, act(call, "x"))
}

fn stores_whole(call: Call, _: Widths) -> Draft {
    never_mixed(format!("{call} stores 128 bits at once:"), &[OLD, NEW], act(call, "x"), look())
}

/// The store that goes with a load.
fn store_for(load: Call) -> Operation {
    match load.operation {
        ReadAcquire => WriteRelease,
        ReadMembarrier => WriteMembarrier,
        _ => Write,
    }
}

fn sees_write_whole(call: Call, _: Widths) -> Draft {
    let store = store_for(call);
    let about = format!("{call} and `{store}` move 128 bits at once:");
    never_mixed(about, &[OLD, NEW], code(store, "x", OLD, NEW), act(call, "x"))
}

fn acquires_from_write(call: Call, _: Widths) -> Draft {
    let store = store_for(call);
    let about = format!("{call} of 128 bits sees the plain data that `{store}` published with the value.");
    hands_over(about, code(store, "x", OLD, NEW), act(call, "x"))
}

fn is_published(call: Call, _: Widths) -> Draft {
    let about =
        format!("{call} stores both halves, and a thread that is handed the location afterwards sees them.");
    let check = format!("{}\nassert(seen == {});", look(), pair(NEW)).replace('\n', "\n  ");
    draft(about, OLD)
        .has("ready: atomic u32")
        .thread("owner", act(call, "x") + "\natomic_store(ready, 1, release);")
        .thread("user", format!("if (atomic_load(ready, acquire)) {{\n  {check}\n}}"))
        .observe("x")
}

/// A value to start from, and two operands. Each changes both halves, and shares bits with both. Sums carry from one
/// into the other, and the highest bits take part.
fn rivals(operation: Operation) -> [u128; 3] {
    let halves = match operation.full() {
        FetchAdd | FetchSub => [[TOP, TOP], [TOP | 1, 2], [TOP | 4, TOP | 8]],
        FetchAnd => [[TOP | 7, TOP | 7], [TOP | 6, 3], [5, TOP | 6]],
        _ => [[TOP | 1, TOP | 3], [3, TOP | 6], [TOP | 5, 9]],
    };
    halves.map(join_halves)
}

/// What an update leaves when it finds `old`. A compare-and-swap expects the value that [`rivals`] start from.
fn updated(operation: Operation, old: u128, operand: u128) -> u128 {
    match operation.full() {
        FetchAdd => old.wrapping_add(operand),
        FetchSub => old.wrapping_sub(operand),
        FetchAnd => old & operand,
        FetchOr => old | operand,
        FetchXor => old ^ operand,
        CompareExchange | CompareExchangeWeak if old != rivals(operation)[0] => old,
        _ => operand,
    }
}

/// The other thread changes one half only, which a retry loop that compares just the other half overlooks. It does
/// so with another operation, which may not share this one's lock.
fn meets_a_swap(call: Call, half: Half) -> Draft {
    let (operation, bit) = (call.operation, 0x10 << (u64::BITS * half as u32));
    let [start, operand, _] = rivals(operation);
    let orders = [
        (start, updated(operation, start, operand) ^ bit),
        (start ^ bit, updated(operation, start ^ bit, operand)),
    ];
    let orders = orders.map(|(found, end)| format!("(a.seen == {} && x == {})", pair(found), pair(end)));
    let about = format!(
        "`{operation}` is atomic at 128 bits beside a `compare_exchange` that changes only the {half} half."
    );
    draft(about, start)
        .thread("a", code(operation, "x", start, operand))
        .thread(
            "b",
            format!(
                "seen = {};\nwhile (!{CompareExchange}(x, seen, seen ^ {})) {{}}",
                pair(start),
                pair(bit)
            ),
        )
        .forbid(format!("!({})", orders.join("\n  || ")))
}

fn is_atomic(call: Call, _: Widths) -> Draft {
    let operation = call.operation;
    let ([start, a, b], after) = (rivals(operation), |old, operand| updated(operation, old, operand));
    let orders = [("a", a, "b", b), ("b", b, "a", a)].map(|(first, one, second, other)| {
        let [start, middle, end] = [start, after(start, one), after(after(start, one), other)].map(pair);
        format!("({first}.seen == {start} && {second}.seen == {middle} && x == {end})")
    });
    let check =
        Signature::of(operation).expected.then(|| format!("\nassert(swapped == (seen == {}));", pair(start)));
    let body = |operand| code(operation, "x", start, operand) + check.as_deref().unwrap_or_default();
    let about = format!(
        "`{operation}` is atomic at 128 bits: of two calls, each finds and leaves the whole value that it would if one \
         came after the other."
    );
    draft(about, start)
        .thread("a", body(a))
        .thread("b", body(b))
        .forbid(format!("!({})", orders.join("\n  || ")))
}

fn compares_both_halves(call: Call, _: Widths) -> Draft {
    let operation = call.operation;
    let wrong = [[1, 0], [TOP, 0], [0, 1], [0, TOP]].map(|bits| {
        let attempt = code(operation, "x", OLD ^ join_halves(bits), NEVER);
        format!("{attempt}\nassert(!swapped && seen == {});", pair(OLD))
    });
    draft(format!("`{operation}` fails if either half differs from the one expected, and reports both."), OLD)
        .thread("only", wrong.into_iter().chain([act(call, "x"), "assert(swapped);".to_owned()]).join("\n"))
        .forbid(format!("x != {}", pair(NEW)))
}

fn needs_no_result(call: Call, _: Widths) -> Draft {
    let about = format!(
        "{call} stores its value although nothing uses what it found. On aarch64, clang 14's does not."
    );
    draft(about, OLD).thread("only", act(call, "x")).forbid(format!("x != {}", pair(NEW)))
}

fn hands_over(about: String, publish: String, receive: String) -> Draft {
    acting(draft(about, OLD).has("data: plain u32"), "sender", format!("data = 42;\n{publish}"))
        .thread("receiver", format!("{receive}\nif (seen != {}) {{ assert(data == 42); }}", pair(OLD)))
        .observe("receiver.seen")
}

fn acquires(call: Call, _: Widths) -> Draft {
    let about =
        format!("{call} acquires at 128 bits: it sees the plain data that was published with the value.");
    let receive = code(call.operation, "x", NEW, OLD);
    // A compare-and-swap promises that only when it succeeds.
    let if_swapped = Signature::of(call.operation)
        .expected
        .then(|| format!("\nif (!swapped) {{ seen = {}; }}", pair(OLD)));
    hands_over(about, format!("{FENCE}\n{}", swap()), receive + &if_swapped.unwrap_or_default())
}

fn releases(call: Call, _: Widths) -> Draft {
    let about =
        format!("{call} releases at 128 bits: a thread that sees its value sees the plain data before it.");
    hands_over(about, act(call, "x"), format!("{}\n{FENCE}", look()))
}

fn across(call: Call, _: Widths) -> Draft {
    let about = format!(
        "{call} is a full barrier at 128 bits, so it can stand in for `memory_barrier` between a store and a load of \
         other locations."
    );
    let body = |own, place, other| {
        format!("volatile_store({own}, 1);\n{}\nflag = volatile_load({other});", act(call, place))
    };
    draft(about, OLD)
        .has(&format!("y: atomic u128 = {}", pair(OLD)))
        .has("a_flag: atomic u32")
        .has("b_flag: atomic u32")
        .thread("a", body("a_flag", "x", "b_flag"))
        .thread("b", body("b_flag", "y", "a_flag"))
        .forbid("a.flag == 0 && b.flag == 0")
}

/// This much holds of C11's seq_cst accesses too. On Arm, `ldp` and a barrier after it do not give it.
fn follows_a_store(call: Call, _: Widths) -> Draft {
    let about = format!(
        "{call} of 128 bits waits for an earlier `write_membarrier`: of two threads that each write one location and \
         then read the other's, one finds the write."
    );
    draft(about, OLD)
        .has("word: atomic u32")
        .thread("a", format!("write_membarrier(word, 1);\n{}", act(call, "x")))
        .thread("b", format!("{}\nseen = read_membarrier(word);", code(WriteMembarrier, "x", OLD, NEW)))
        .forbid(format!("a.seen == {} && b.seen == 0", pair(OLD)))
}
