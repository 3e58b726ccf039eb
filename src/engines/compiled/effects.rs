//! What a piece of lifted code does to memory, in a few words.

use itertools::Itertools;
use strum::Display;

use super::Variant;
use super::lift::PADDING;
use crate::program::{Accesses, Fence, Instruction, Op, Order};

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
    pub(super) fn of(variants: &[Variant]) -> Option<Flavour> {
        if variants.iter().any(|variant| variant.path.is_some()) {
            return Some(Flavour::Outline);
        }
        Flavour::together(variants.iter().flat_map(code).filter_map(|instruction| match instruction.op {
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
    /// It reaches this instruction, which is not modelled.
    Unknown(String),
    /// It takes this lock, which another process that shares the location would not see.
    Locked(String),
}

impl Locking {
    /// `own` is how many of the locations are the operation's.
    pub(super) fn of(variant: &Variant, own: usize) -> Locking {
        let program = &variant.program;
        let globals = program.locations[own..].iter().filter(|location| location.name != PADDING);
        let unknown =
            code(variant).filter(|instruction| instruction.op == Op::Unsupported).map(|instruction| {
                let text = instruction.origin.listing.map_or("", |index| &program.listing[index as usize]);
                let locks =
                    ["mutex", "lock", "sem_"].iter().any(|word| text.contains(word) && text.contains("@plt"));
                if locks { Locking::Locked(text.to_owned()) } else { Locking::Unknown(text.to_owned()) }
            });
        globals
            .map(|global| Locking::Locked(global.name.clone()))
            .chain(unknown)
            .max()
            .unwrap_or(Locking::Free)
    }
}

/// Its accesses and fences in order, such as `full fence, load`.
pub(super) fn summary(variant: &Variant) -> Vec<String> {
    let ops = code(variant).map(|instruction| instruction.op).collect_vec();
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
        Op::Unsupported => Some("not modelled".to_owned()),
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

pub(super) fn code(variant: &Variant) -> impl Iterator<Item = &Instruction> {
    variant.program.threads.iter().flat_map(|thread| &thread.code)
}
