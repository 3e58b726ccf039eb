//! Each order that the source names or implies, and the operations that it reaches.
//!
//! A site is one word, so in `BUG ? relaxed : acquire` a change leaves the other configuration as it is.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::syntax::{Placing, Scope, ScopeKind};
use super::edit::Form;
use super::spelling::{Dialect, Mention, Names, alias};
use super::{Anchor, ORDERS, Site, Unit};
use crate::program::Order;
use crate::tools::search::fix::form::Kind;

const COMPARISONS: [&str; 7] = ["==", "!=", "<", ">", "<=", ">=", "case"];
/// The standards' calls that are seq_cst unless told otherwise, with how many values a member function takes.
const IMPLICIT: [(&str, usize); 13] = [
    ("load", 0),
    ("store", 1),
    ("exchange", 1),
    ("fetch_add", 1),
    ("fetch_sub", 1),
    ("fetch_and", 1),
    ("fetch_or", 1),
    ("fetch_xor", 1),
    ("compare_exchange_weak", 2),
    ("compare_exchange_strong", 2),
    ("test_and_set", 0),
    ("flag_test_and_set", 0),
    ("flag_clear", 0),
];
/// Through how many macros, constants and parameters an order is followed.
const FURTHEST: u32 = 8;

/// A token, by its unit.
type Spot = (usize, usize);

/// What an order is for, in one call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Of(Kind),
    Success,
    Failure,
    /// Something that orders nothing in any model, or that is not known.
    Other,
}

#[derive(Default)]
struct Uses {
    /// Each with the call that is nearest to the site.
    roles: Vec<(Role, Spot)>,
    anchors: Vec<Anchor>,
    seen: FxHashSet<(Spot, Option<Spot>)>,
}

struct Finder<'a> {
    units: &'a [Unit],
    by_name: &'a FxHashMap<String, Vec<usize>>,
}

/// The sites, and each pair of them that is one compare-and-swap's order on success and on failure.
pub(crate) fn orders(
    units: &[Unit],
    by_name: &FxHashMap<String, Vec<usize>>,
    dialects: &[Dialect],
) -> (Vec<Site>, Vec<(usize, usize)>) {
    let (names, finder) = (Names::new(units), Finder { units, by_name });
    let (mut sites, mut roles) = (Vec::new(), Vec::new());
    for (unit, Unit { file, scope }) in units.iter().enumerate() {
        for at in 0..scope.tokens.len() {
            match names.mention(scope, at) {
                Some(mention) if is_value(scope, at, &mention) => {
                    let mut uses = Uses::default();
                    finder.follow((unit, at), None, 0, &mut uses);
                    roles.extend(uses.roles.iter().map(|&(role, call)| (call, (role, sites.len()))));
                    sites.push(literal((unit, at), scope, mention, uses));
                }
                Some(_) => {}
                None => sites.extend(implicit((unit, at), scope, dialects[*file])),
            }
        }
    }
    let pairs = roles.into_iter().into_group_map().into_values().flat_map(|roles| {
        let with = |wanted: Role| roles.iter().filter(|it| it.0 == wanted).map(|it| it.1).collect_vec();
        with(Role::Success).into_iter().cartesian_product(with(Role::Failure))
    });
    (sites, pairs.sorted().dedup().collect())
}

fn is_value(scope: &Scope, at: usize, mention: &Mention) -> bool {
    let is_defined = scope.text(at + 1) == "=" || alias(scope, at, mention).is_some();
    !is_defined && !is_compared(scope, mention.first, at)
}

fn is_compared(scope: &Scope, first: usize, last: usize) -> bool {
    COMPARISONS.contains(&scope.before(first, 1)) || COMPARISONS.contains(&scope.text(last + 1))
}

fn legal(role: Role) -> Vec<Order> {
    match role {
        Role::Of(kind) => kind.orders().into_iter().map(|orders| orders.0).collect(),
        Role::Success => ORDERS.into(),
        Role::Failure => legal(Role::Of(Kind::Load)),
        Role::Other => Vec::new(),
    }
}

fn literal((unit, at): Spot, scope: &Scope, mention: Mention, uses: Uses) -> Site {
    let roles = uses.roles.iter().map(|it| it.0).filter(|&role| role != Role::Other).collect_vec();
    // Every operation takes these two.
    let is_legal = |order: &Order| match roles[..] {
        [] => matches!(order, Order::Relaxed | Order::SeqCst),
        _ => roles.iter().all(|&role| legal(role).contains(order)),
    };
    let kind = match roles.first() {
        Some(Role::Of(kind)) => *kind,
        Some(Role::Failure) => Kind::Load,
        _ => Kind::Rmw,
    };
    let call = scope.call_around(at);
    let label = match &call {
        Some(call) if roles.contains(&Role::Failure) => format!("{} on failure", scope.text(call.name)),
        Some(call) => scope.text(call.name).to_owned(),
        None => holder(scope, at).unwrap_or("the order").to_owned(),
    };
    // A fence that is a statement by itself, and has nothing but this order, can be taken out.
    let statement = scope.statements.iter().find(|it| {
        let is_all = call.as_ref().is_some_and(|call| {
            call.name + 2 == mention.first
                && (it.tokens.start..call.name).all(|it| matches!(scope.text(it), "std" | "::"))
        });
        let is_free = it.placing == Placing::InBlock && !it.context.is_in_expression && !scope.is_macro();
        let is_whole =
            it.tokens.contains(&at) && it.tokens.end == at + 3 && scope.lines(&it.tokens).count() == 1;
        kind == Kind::Fence && is_all && is_free && is_whole && scope.before(it.tokens.start, 1) != ":"
    });
    let tokens = &scope.tokens;
    let is_signal = call.is_some_and(|call| scope.text(call.name).contains("signal_fence"));
    Site {
        unit,
        line: tokens[at].line,
        kind,
        current: mention.order,
        legal: ORDERS
            .into_iter()
            .filter(|order| *order == mention.order || (is_legal(order) && !is_signal))
            .collect(),
        anchors: uses.anchors,
        label,
        awkwardness: u32::from(scope.is_macro()),
        form: Form::Literal {
            whole: tokens[mention.first].start..tokens[at].end,
            word: tokens[at].start,
            siblings: mention.siblings,
            statement: statement.map(|it| tokens[it.tokens.start].start..tokens[it.tokens.end - 1].end),
        },
    }
}

/// `atomic_load(&x)` or `x.load()`.
fn implicit((unit, at): Spot, scope: &Scope, dialect: Dialect) -> Option<Site> {
    let (word, is_member) = (scope.text(at), matches!(scope.before(at, 1), "." | "->"));
    let name = match dialect {
        Dialect::Cpp if is_member => word,
        Dialect::C11 | Dialect::Cpp if !is_member => word.strip_prefix("atomic_")?,
        _ => return None,
    };
    let &(_, values) = IMPLICIT.iter().find(|it| it.0 == name).filter(|_| scope.is_call(at + 1))?;
    let (arguments, close) = (scope.arguments(at + 1).len(), scope.tokens.get(scope.closer(at + 1))?);
    if arguments != values + usize::from(!is_member) || scope.kind == ScopeKind::Outside {
        return None;
    }
    let Role::Of(kind) = role(name, 0, 1) else { return None };
    Some(Site {
        unit,
        line: scope.tokens[at].line,
        kind,
        current: Order::SeqCst,
        legal: legal(Role::Of(kind)),
        anchors: vec![(unit, scope.lines_around(at))],
        label: word.to_owned(),
        awkwardness: 0,
        form: Form::Implicit {
            name_end: (!is_member).then_some(scope.tokens[at].end),
            close: close.start,
            has_arguments: arguments > 0,
            has_failure: !is_member && name.starts_with("compare_exchange"),
        },
    })
}

/// By the callee's name, as the standards and the compilers have it.
fn role(callee: &str, argument: usize, arguments: usize) -> Role {
    let callee = callee.to_lowercase();
    let has = |parts: &[&str]| parts.iter().any(|part| callee.contains(part));
    match () {
        _ if has(&["compare_exchange"]) && arguments >= 4 => {
            if argument + 1 == arguments {
                Role::Failure
            } else {
                Role::Success
            }
        }
        _ if has(&["thread_fence"]) => Role::Of(Kind::Fence),
        _ if has(&["exchange", "fetch", "test_and_set"]) => Role::Of(Kind::Rmw),
        _ if has(&["load"]) || matches!(&*callee, "test" | "wait") => Role::Of(Kind::Load),
        _ if has(&["store", "clear"]) => Role::Of(Kind::Store),
        _ => Role::Other,
    }
}

/// The variable, constant or macro that is given the value which this token is part of.
fn holder(scope: &Scope, at: usize) -> Option<&str> {
    let mut earlier = (0..at).rev().take_while(|&it| !matches!(scope.text(it), ";" | "{" | "}" | ","));
    let assigned = earlier.find(|&it| scope.text(it) == "=").map(|it| scope.before(it, 1));
    assigned.or((scope.kind != ScopeKind::Outside).then_some(&scope.name))
}

impl Finder<'_> {
    /// Adds where the value at a spot goes. `entry` is the call by which it became a parameter.
    fn follow(&self, spot @ (unit, at): Spot, entry: Option<Spot>, depth: u32, uses: &mut Uses) {
        let scope = &self.units[unit].scope;
        if depth > FURTHEST || !uses.seen.insert((spot, entry)) {
            return;
        }
        uses.anchors.extend(entry.is_none().then(|| (unit, scope.lines_around(at))));
        let Some(call) = scope.call_around(at).filter(|_| scope.kind != ScopeKind::Outside) else {
            let Some(name) = holder(scope, at) else { return };
            let is_local = scope.kind != ScopeKind::Outside && name != scope.name;
            let units = if is_local { unit..unit + 1 } else { 0..self.units.len() };
            for spot in units.flat_map(|unit| self.mentions(unit, name)) {
                self.follow(spot, entry, depth + 1, uses);
            }
            return;
        };
        let (callee, entry, known) =
            (scope.text(call.name), entry.unwrap_or((unit, call.name)), uses.roles.len());
        for &callee in self.by_name.get(callee).into_iter().flatten() {
            let Some(parameter) = self.units[callee].scope.parameters.get(call.argument) else { continue };
            for spot in self.mentions(callee, parameter) {
                self.follow(spot, Some(entry), depth + 1, uses);
            }
        }
        if uses.roles[known..].iter().all(|it| it.0 == Role::Other) {
            uses.roles.push((role(callee, call.argument, call.arguments), entry));
        }
    }

    /// Where a name is used for its value.
    fn mentions(&self, unit: usize, name: &str) -> Vec<Spot> {
        let scope = &self.units[unit].scope;
        let is_use =
            |&at: &usize| scope.text(at) == name && scope.text(at + 1) != "=" && !is_compared(scope, at, at);
        (0..scope.tokens.len()).filter(is_use).map(|at| (unit, at)).collect()
    }
}
