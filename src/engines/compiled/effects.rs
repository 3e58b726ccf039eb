//! What a piece of compiled code does to memory, in a few words.

use std::ops::Range;

use itertools::Itertools;
use strum::Display;

use super::outline::{OWN, Step};
use super::{Image, Outline};
use crate::program::{Accesses, Fence, Op, Order};
use crate::translate::asm;

/// How code for aarch64 makes its read-modify-writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub(crate) enum Flavour {
    #[strum(to_string = "LL/SC")]
    Exclusive,
    #[strum(to_string = "LSE")]
    Lse,
    #[strum(to_string = "LL/SC and LSE")]
    Both,
    #[strum(to_string = "outline atomics")]
    Outline,
}

impl Flavour {
    /// None if the code has no read-modify-write.
    pub(super) fn of(outlines: &[Outline]) -> Option<Flavour> {
        if outlines.iter().any(|outline| outline.cpu.is_some()) {
            return Some(Flavour::Outline);
        }
        Flavour::together(outlines.iter().flat_map(Outline::ops).filter_map(|op| match op {
            Op::LoadExclusive { .. } => Some(Flavour::Exclusive),
            Op::Rmw { .. } | Op::Cas { .. } => Some(Flavour::Lse),
            _ => None,
        }))
    }

    pub(super) fn together(flavours: impl Iterator<Item = Flavour>) -> Option<Flavour> {
        flavours.reduce(|a, b| match (a, b) {
            _ if a == b => a,
            (Flavour::Outline, _) | (_, Flavour::Outline) => Flavour::Outline,
            _ => Flavour::Both,
        })
    }
}

/// Whether an operation needs any memory but its own location. The worst comes last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Locking {
    Free,
    /// It reaches this instruction, which is not followed.
    Unknown(String),
    /// It takes this lock, which another process that shares the location would not see.
    Locked(String),
}

impl Locking {
    /// `own` is the aligned word that holds the operation's location.
    pub(super) fn of(image: &Image, outline: &Outline, own: Range<u64>) -> Locking {
        let of_step = |&Step { at, op, address }: &Step| {
            let text = || image.executable.text(at).map(asm::readable).unwrap_or_default();
            let variable = address.and_then(|address| image.executable.variable_at(address));
            match (op, variable) {
                (Op::Unsupported, _) => {
                    let text = text();
                    let locks = ["mutex", "lock", "sem_"].iter().any(|word| text.contains(word));
                    if locks && text.contains("@plt") {
                        Locking::Locked(text)
                    } else {
                        Locking::Unknown(text)
                    }
                }
                _ if op.access().is_none() => Locking::Free,
                _ if address.is_some_and(|it| own.contains(&it) || OWN.contains(&it)) => Locking::Free,
                (_, Some((name, _))) if op.may_write() => Locking::Locked(name),
                (_, Some((name, _))) => Locking::Unknown(format!("{} (it uses `{name}`)", text())),
                (_, None) => Locking::Unknown(text()),
            }
        };
        outline.steps.iter().map(of_step).max().unwrap_or(Locking::Free)
    }
}

/// Its accesses and fences in order, such as `full fence, load`.
pub(super) fn summary(outline: &Outline) -> Vec<String> {
    let ops = outline.ops().collect_vec();
    let words = |at: usize| match ops[at] {
        Op::Load { order, .. } => Some(annotated("load", order)),
        Op::Store { order, .. } => Some(annotated("store", order)),
        Op::Rmw { order, .. } => Some(annotated("read-modify-write", order)),
        Op::Cas { order, .. } => Some(annotated("compare-and-swap", order)),
        Op::LoadExclusive { .. } => {
            let mut before_store = ops[at..].iter().take_while(|op| !matches!(op, Op::StoreExclusive { .. }));
            let compares = before_store.any(|op| matches!(op, Op::Branch { .. }));
            Some(if compares { "compare-and-swap loop" } else { "read-modify-write loop" }.to_owned())
        }
        Op::Fence(Fence::FULL) => Some("full fence".to_owned()),
        Op::Fence(Fence::Barrier { before, after }) => {
            Some(format!("fence {},{}", letters(before), letters(after)))
        }
        Op::Fence(Fence::Compiler) => None,
        Op::Fence(_) => Some("fence".to_owned()),
        Op::Unsupported => Some("not followed".to_owned()),
        _ => None,
    };
    (0..ops.len()).filter_map(words).collect()
}

fn annotated(access: &str, order: Order) -> String {
    match order {
        Order::Plain | Order::Relaxed | Order::SeqCst => access.to_owned(),
        _ => format!("{order} {access}"),
    }
}

fn letters(accesses: Accesses) -> &'static str {
    match accesses {
        Accesses::Reads => "r",
        Accesses::Writes => "w",
        Accesses::All => "rw",
    }
}
