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
use crate::program::{Order, join_halves, split_halves};
use crate::read::lang::{Returns, Signature};
use crate::read::suite::COMPILER;

pub(super) const TAG: &str = "u128";

const TOP: u64 = 1 << 63;
/// Every half differs from every other, so that a mixture of two values is neither.
const OLD: u128 = join_halves([1, 2]);
const NEW: u128 = join_halves([3, 4]);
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
            ("acquire-release-handover.read", ONE_WAY, acquires),
        ],
        WriteRelease => vec![
            ("acquire-release-values.write", VALUES, stores_whole),
            ("acquire-release-handover.write", ONE_WAY, releases),
        ],
        ReadMembarrier => vec![
            ("membarrier-values.read", VALUES, loads_whole),
            ("membarrier-values.in-order", FULL, follows_a_store),
            ("*-handover", FULL, acquires),
            ACROSS,
        ],
        WriteMembarrier => {
            vec![("membarrier-values.write", VALUES, stores_whole), ("*-handover", FULL, releases), ACROSS]
        }
        _ => {
            let mut lines: Vec<Line> = vec![("*-values", VALUES, is_atomic)];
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

fn never_mixed(about: String, writer: String, reader: String) -> Draft {
    let (old, new) = (pair(OLD), pair(NEW));
    let about = about + " a reader gets the old value or the new one, never a half of each.";
    acting(draft(about, OLD), "writer", writer)
        .thread("reader", reader)
        .forbid(format!("(reader.seen != {old} && reader.seen != {new}) || x != {new}"))
}

fn loads_whole(call: Call, _: Widths) -> Draft {
    never_mixed(format!("{call} loads 128 bits at once:"), swap(), act(call, "x"))
}

fn stores_whole(call: Call, _: Widths) -> Draft {
    never_mixed(format!("{call} stores 128 bits at once:"), act(call, "x"), look())
}

fn sees_write_whole(call: Call, _: Widths) -> Draft {
    never_mixed(
        format!("{call} and `write` move 128 bits at once:"),
        code(Write, "x", OLD, NEW),
        act(call, "x"),
    )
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

/// Each call changes both halves. Sums carry from one into the other, and the highest bits take part.
fn is_atomic(call: Call, _: Widths) -> Draft {
    let operation = call.operation;
    let (start, operands) = match operation.full() {
        FetchAdd | FetchSub => ([TOP, TOP], [[TOP | 1, 2], [TOP | 4, TOP | 8]]),
        FetchAnd => ([TOP | 7, TOP | 7], [[TOP | 6, 3], [5, TOP | 6]]),
        _ => ([TOP | 1, 2], [[3, TOP | 4], [TOP | 5, 9]]),
    };
    let (start, [a, b]) = (join_halves(start), operands.map(join_halves));
    let after = |old: u128, operand: u128| match operation.full() {
        FetchAdd => old.wrapping_add(operand),
        FetchSub => old.wrapping_sub(operand),
        FetchAnd => old & operand,
        FetchOr => old | operand,
        FetchXor => old ^ operand,
        CompareExchange | CompareExchangeWeak if old != start => old,
        _ => operand,
    };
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
