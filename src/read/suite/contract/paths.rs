//! The shapes that take an operation off its usual path: it loses a race, and its operand is one that the
//! compiler cannot see and that invites a special case, such as -1, 0 or the highest bit.

use itertools::Itertools;

use super::call::Call;
use super::order::FENCE;
use super::values::{Update, Values};
use super::{Draft, PLACES, Widths, number};
use crate::program::Operation::{self, *};
use crate::program::Width;
use crate::read::lang::Signature;

/// The `nth` of some values that the [`unusual`] update changes. The first is the initial one.
fn value(operation: Operation, width: Width, nth: u64) -> u64 {
    let cleared = matches!(operation.full(), FetchAnd | TestAndClearBit);
    (3 + 4 * nth) | if cleared { Values::of(width).top } else { 0 }
}

fn unusual(operation: Operation, width: Width) -> Update {
    let Values { all, top, last_bit, .. } = Values::of(width);
    let operand = match operation.full() {
        FetchAdd | AddFetch | FetchSub | SubFetch => all,
        FetchAnd => all ^ top,
        FetchOr | FetchXor | MonotonicAdvance => top,
        TestAndSetBit | TestAndClearBit => last_bit,
        _ => 0,
    };
    Update { operation, width, expected: value(operation, width, 1), operand }
}

/// The unusual update of `narrow` and of `wide`.
#[derive(Clone, Copy)]
struct Contest {
    call: Call,
    widths: Widths,
}

impl Contest {
    fn update(self, place: &str) -> Update {
        unusual(self.call.operation, self.widths[usize::from(place == PLACES[1])])
    }

    fn value(self, place: &str, nth: u64) -> String {
        number(value(self.call.operation, self.update(place).width, nth))
    }

    /// What the other thread stores.
    fn rival(self, place: &str) -> String {
        self.value(place, 1)
    }

    /// What a call leaves that comes after that store.
    fn end(self, place: &str) -> String {
        let update = self.update(place);
        number(update.on(update.expected).1)
    }

    fn act(self, place: &str) -> String {
        let operation = self.call.operation;
        match Signature::of(operation).expected {
            true => {
                format!("expected = {};\n{operation}({place}, expected, {place}_operand);", self.rival(place))
            }
            false => format!("{operation}({place}, {place}_operand);"),
        }
    }

    fn draft(self, promise: &str) -> Draft {
        let about = format!("{} {promise}", self.call);
        let draft = Draft::new(about, self.widths, |width| value(self.call.operation, width, 0));
        PLACES.into_iter().fold(draft, |draft, place| {
            draft.has(&format!("{place}_operand: plain u64 = {}", number(self.update(place).operand)))
        })
    }

    /// Each thread gets in the way of the other's call, makes its own, and looks at what the other did.
    fn publishing(self, promise: &str) -> Draft {
        self.draft(promise).each_has("data: atomic u32").mirrored(|own, other| {
            format!(
                "volatile_store({other}, {});\nvolatile_store({own}_data, 1);\n{}\n\
                 seen = volatile_load({other});\n{FENCE}\nvalue = volatile_load({other}_data);",
                self.rival(other),
                self.act(own)
            )
        })
    }

    fn is_unreleased(self) -> String {
        let [narrow, wide] = PLACES.map(|place| self.end(place));
        format!("(a.seen == {wide} && a.value == 0) || (b.seen == {narrow} && b.value == 0)")
    }
}

pub(super) fn is_full(call: Call, widths: Widths) -> Draft {
    let contest = Contest { call, widths };
    let [narrow, wide] = PLACES.map(|place| format!("{place} == {}", contest.end(place)));
    let [narrow_rival, wide_rival] = PLACES.map(|place| contest.rival(place));
    let promise = "is a full barrier with an unusual operand too, and when another thread's store gets in \
                   first: it waits for an earlier store, and a later load waits for it.";
    contest.publishing(promise).forbid(format!(
        "{}\n  || ({narrow} && {wide} && a.seen == {wide_rival} && b.seen == {narrow_rival})",
        contest.is_unreleased()
    ))
}

pub(super) fn releases(call: Call, widths: Widths) -> Draft {
    let contest = Contest { call, widths };
    let promise = "releases with an unusual operand too, and when another thread's store gets in first.";
    contest.publishing(promise).forbid(contest.is_unreleased())
}

/// Each thread publishes data with a store to the other's word, and loads its own after `act`.
fn receiving(contest: Contest, draft: Draft, act: impl Fn(&str) -> String) -> Draft {
    draft.each_has("data: atomic u32").mirrored(|own, other| {
        format!(
            "volatile_store({other}_data, 1);\n{FENCE}\nvolatile_store({other}, {});\n{}\n\
             value = volatile_load({own}_data);",
            contest.rival(other),
            act(own)
        )
    })
}

pub(super) fn acquires(call: Call, widths: Widths) -> Draft {
    let contest = Contest { call, widths };
    let [narrow, wide] = PLACES.map(|place| contest.end(place));
    let promise = "acquires with an unusual operand too, and when another thread's store gets in first.";
    receiving(contest, contest.draft(promise), |own| contest.act(own))
        .forbid(format!("(narrow == {narrow} && a.value == 0) || (wide == {wide} && b.value == 0)"))
}

/// For an advance, whose target lies between the initial value and the rival's.
pub(super) fn is_overtaken(call: Call, widths: Widths) -> Draft {
    let (contest, operation) = (Contest { call, widths }, call.operation);
    let (initial, rival) = (value(operation, widths[0], 0), contest.rival(PLACES[0]));
    let about =
        format!("{call} acquires when it gives up because another thread has just passed its target.");
    let draft = Draft::new(about, widths, |_| initial);
    receiving(contest, draft, |own| format!("seen = {operation}({own}, {});", initial + 1))
        .forbid(format!("(a.seen == {rival} && a.value == 0) || (b.seen == {rival} && b.value == 0)"))
}

/// The rival makes sure of each value that it replaces, so it would notice the call's.
pub(super) fn retries(call: Call, widths: Widths) -> Draft {
    // Below 32 bits the rival's exchange may be a loop too, and more rounds are then too many to search.
    let (losses, times) = if widths[0] < Width::U32 { (1, "") } else { (3, " three times") };
    let contest = Contest { call, widths };
    let rival = |place: &str| {
        let swap = |nth| {
            let (old, new) = (contest.value(place, nth), contest.value(place, nth + 1));
            format!("{place}_noticed |= atomic_exchange({place}, {new}, relaxed) ^ {old};")
        };
        format!("{place}_noticed = 0;\n{}", (0..losses).map(swap).join("\n"))
    };
    let is_wrong = |place| {
        let update = contest.update(place);
        let (result, end) = update.on(value(call.operation, update.width, losses));
        let (result, end) = (number(result), number(end));
        format!("(rival.{place}_noticed == 0 && (user.{place}_got != {result} || {place} != {end}))")
    };
    contest
        .draft(&format!("takes effect as one step, even if another thread gets in first{times}."))
        .thread("user", PLACES.map(|place| format!("{place}_got = {}", contest.act(place))).join("\n"))
        .thread("rival", PLACES.map(rival).join("\n"))
        .forbid(PLACES.map(is_wrong).join("\n  || "))
}

/// For a strong compare-and-swap, which expects the value that the rival is about to store.
pub(super) fn reports_loss(call: Call, widths: Widths) -> Draft {
    let (contest, operation) = (Contest { call, widths }, call.operation);
    let rival = contest.rival(PLACES[0]);
    let user = |own: &str, other: &str| {
        format!(
            "volatile_store({other}, {rival});\nexpected = {rival};\n\
             swapped = {operation}({own}, expected, {own}_operand);\nassert(swapped == (expected == {rival}));"
        )
    };
    contest
        .draft("gives the value that made it fail, and not a later one.")
        .mirrored(user)
        .observe("narrow, wide")
}

/// A comparison is used on both sides of the call. One of the two rounds differs from the flags that it leaves.
pub(super) fn keeps_flags(call: Call, widths: Widths) -> Draft {
    let contest = Contest { call, widths };
    let round = |(place, (other, result)): (&str, (u64, u64))| {
        format!(
            "volatile_store({place}, {});\nn = volatile_load(three);\nm = volatile_load(three);\n\
             volatile_store(choice, n == {other} ? m + 7 : m);\n{}\n\
             volatile_store(choice, n == {other} ? m + 4 : m + 1);\nassert(volatile_load(choice) == {result});",
            contest.rival(place),
            contest.act(place)
        )
    };
    contest
        .draft("leaves the processor's condition flags alone, or tells the compiler that it does not.")
        .has("three: atomic u64 = 3")
        .has("choice: atomic u64")
        .thread("only", PLACES.into_iter().cartesian_product([(3, 7), (4, 4)]).map(round).join("\n"))
        .observe("narrow, wide")
}
