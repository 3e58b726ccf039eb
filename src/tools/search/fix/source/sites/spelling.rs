//! The names that orders go by: the standards', the compilers', and a project's own.

use rustc_hash::FxHashMap;

use super::super::syntax::{Scope, ScopeKind};
use super::{ORDERS, Unit};
use crate::program::Order;

/// How a file spells its atomics, and so how it is to spell a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    C11,
    Cpp,
    /// gcc's and clang's own, which need no header.
    Builtin,
}

impl Dialect {
    pub(crate) fn of(text: &[u8], scopes: &[Scope], is_cpp: bool) -> Dialect {
        let includes = |header: &[u8]| text.windows(header.len()).any(|window| window == header);
        let names_order = scopes.iter().flat_map(Scope::words).any(|word| word.starts_with("memory_order"));
        match is_cpp {
            _ if includes(b"<stdatomic.h>") => Dialect::C11,
            true if names_order || includes(b"<atomic>") => Dialect::Cpp,
            false if names_order => Dialect::C11,
            _ => Dialect::Builtin,
        }
    }

    pub(super) fn order(self, order: Order) -> String {
        match self {
            Dialect::C11 => format!("memory_order_{order}"),
            Dialect::Cpp => format!("std::memory_order_{order}"),
            Dialect::Builtin => format!("__ATOMIC_{}", order.to_string().to_uppercase()),
        }
    }

    pub(super) fn fence(self, order: Order) -> String {
        let prefix = match self {
            Dialect::C11 => "",
            Dialect::Cpp => "std::",
            Dialect::Builtin => "__",
        };
        format!("{prefix}atomic_thread_fence({})", self.order(order))
    }
}

/// A mention of an order.
pub(super) struct Mention {
    pub order: Order,
    /// Its first token, where it has a namespace.
    pub first: usize,
    /// For each of [`ORDERS`], the word that would replace its last token, if there is one.
    pub siblings: Vec<Option<String>>,
}

/// Each name with its order, and with the rest of it, which its siblings share.
pub(super) struct Names(FxHashMap<String, (String, Order)>);

/// `kSeqCst` is `k` and seq_cst.
fn split(name: &str) -> Option<(String, Order)> {
    let plain = |text: &str| text.to_lowercase().replace('_', "");
    let endings = ORDERS.map(|order| (order.to_string(), order)).into_iter();
    let mut endings = endings.chain([("consume".to_owned(), Order::Acquire)]);
    let name = plain(name);
    endings.find_map(|(ending, order)| Some((name.strip_suffix(&plain(&ending))?.to_owned(), order)))
}

impl Names {
    pub(super) fn new(units: &[Unit]) -> Names {
        let standard =
            [Dialect::C11, Dialect::Builtin].into_iter().flat_map(|it| ORDERS.map(|order| it.order(order)));
        let standard = standard.chain(["memory_order_consume", "__ATOMIC_CONSUME"].map(str::to_owned));
        let mut names = Names(standard.filter_map(|name| Some((name.clone(), split(&name)?))).collect());
        // An alias may be of an alias that comes later.
        for Unit { scope, .. } in units.iter().chain(units) {
            for at in 0..scope.tokens.len() {
                if let Some(alias) = names.mention(scope, at).and_then(|it| alias(scope, at, &it)) {
                    names.0.extend(split(alias).map(|parts| (alias.to_owned(), parts)));
                }
            }
        }
        names
    }

    pub(super) fn mention(&self, scope: &Scope, at: usize) -> Option<Mention> {
        let (word, mut first) = (scope.text(at), at);
        while scope.before(first, 1) == "::" {
            first -= 1 + usize::from(first >= 2 && scope.tokens[first - 2].is_word());
        }
        if first < at && scope.before(at, 2) == "memory_order" {
            return Some(Mention {
                order: split(word)?.1,
                first,
                siblings: ORDERS.map(|it| Some(it.to_string())).into(),
            });
        }
        let (family, order) = self.0.get(word)?;
        let sibling = |wanted: Order| {
            let fitting = self.0.iter().filter(|(_, (its, order))| its == family && *order == wanted);
            let names =
                fitting.map(|(name, _)| name).filter(|name| !name.to_lowercase().ends_with("consume"));
            // Of `mo_acquire` and `MO_ACQUIRE`, the one that starts as this does.
            names
                .max_by_key(|name| {
                    (name.bytes().zip(word.bytes()).take_while(|(a, b)| a == b).count(), *name)
                })
                .cloned()
        };
        Some(Mention { order: *order, first, siblings: ORDERS.map(sibling).into() })
    }
}

/// The name that a mention defines, if that is only another word for the same order.
pub(super) fn alias<'a>(scope: &'a Scope, at: usize, mention: &Mention) -> Option<&'a str> {
    let is_bracket = |it: usize| matches!(scope.text(it), "(" | ")");
    let is_all = scope.kind == (ScopeKind::Macro { takes_arguments: false })
        && (0..mention.first).chain(at + 1..scope.tokens.len()).all(is_bracket);
    let is_constant = scope.kind == ScopeKind::Outside && scope.before(mention.first, 1) == "=";
    let name = if is_all { &*scope.name } else { is_constant.then(|| scope.before(mention.first, 2))? };
    split(name).filter(|(_, order)| *order == mention.order).map(|_| name)
}
