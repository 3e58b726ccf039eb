//! `forbid`, `allow` and `observe`: the final values that they name, and conditions on those.

use super::functions::wrong_arity;
use super::shared::{Locations, constant};
use super::syntax::{Expr, ExprKind, Name, Parser};
use super::wide::Helper;
use super::{Clause, FinalValue, LocalId, Thread, Visited, Watched, fault, too_many};
use crate::program::{BinOp, Condition, Half, LocationId};
use crate::read::input::yaml::Node;
use crate::read::input::{ErrorKind, InputError, Source, Span, limits, nearest, suggestion};

/// The low half of something, and the high half if it has 128 bits.
type Parts<T> = (T, Option<T>);

/// Gathers the observed values, each once, in the order of their first mention.
pub(super) struct Outcome<'t> {
    source: &'t Source,
    locations: &'t Locations,
    threads: &'t [Thread],
    /// For each thread, the locals of its own that something assigns.
    assigned: Vec<Vec<LocalId>>,
    by_name: rustc_hash::FxHashMap<String, usize>,
    pub observed: Vec<Watched>,
}

impl<'t> Outcome<'t> {
    pub(super) fn new(source: &'t Source, locations: &'t Locations, threads: &'t [Thread]) -> Outcome<'t> {
        let assigned = threads.iter().map(|thread| {
            let mut locals = Vec::new();
            thread.body.walk(&mut |visited: Visited| locals.extend(visited.assigned()));
            locals.retain(|local| !thread.body.locals[local.index()].inlined);
            locals
        });
        Outcome {
            source,
            locations,
            threads,
            assigned: assigned.collect(),
            by_name: Default::default(),
            observed: Vec::new(),
        }
    }

    /// An item of `observe`. The name of an array stands for all its elements.
    pub(super) fn observe(&mut self, item: &Node, tokens: &mut usize) -> Result<(), InputError> {
        let mut parser = Parser::new(item, "`thread.local` or a location", tokens)?;
        loop {
            let value = parser.expression()?;
            match value.kind {
                ExprKind::Name(name) => {
                    let location = self.location(name)?;
                    let length = self.locations.all[location.index()].length();
                    *tokens = tokens.saturating_sub(length - 1);
                    if *tokens == 0 {
                        return Err(too_many(self.source, name.span, limits::OBSERVED, "observed values"));
                    }
                    for index in 0..length {
                        self.element(location, index, name.span)?;
                    }
                }
                ExprKind::Call { name, .. } if Helper::called(name.text).is_some() => {
                    drop(self.parts(&value)?)
                }
                _ => drop(self.final_value(&value)?),
            }
            if !parser.eat(",") {
                return parser.finish();
            }
        }
    }

    pub(super) fn clause(&mut self, node: &Node, tokens: &mut usize) -> Result<Clause, InputError> {
        const EXAMPLE: &str =
            "write one condition, such as `reader.seen == 1 && reader.value == 0`; `||` joins cases";
        let text = node.text("a condition").map_err(|error| error.help(EXAMPLE))?;
        let mut parser = Parser::new(node, "a condition", tokens)?;
        if parser.at_end() {
            return Err(node.error(ErrorKind::Invalid, "this condition is empty").help(EXAMPLE));
        }
        let written = parser.expression()?;
        parser.eat(";");
        parser.finish()?;
        Ok(Clause { condition: self.condition(&written)?, text: text.trim().to_owned(), span: written.span })
    }

    fn condition(&mut self, expr: &Expr) -> Result<Condition, InputError> {
        match self.parts(expr)? {
            (value, None) => Ok(value),
            _ => Err(self
                .invalid(expr.span, "this has 128 bits, and a condition computes with 64")
                .help("compare it with `==` or `!=`, or take one half, with `low(…)` or `high(…)`")),
        }
    }

    fn parts(&mut self, expr: &Expr) -> Result<Parts<Condition>, InputError> {
        if chains_comparisons(expr) {
            return Err(self
                .invalid(expr.span, "comparisons do not chain: C would compare the first one's 0 or 1")
                .help("join them with `&&`, as in `a == 0 && b == 0`, or add parentheses"));
        }
        let mut part = |expr: &Expr| self.condition(expr).map(Box::new);
        let narrow = match &expr.kind {
            ExprKind::Number(value) => Condition::Const(*value),
            ExprKind::Complement(a) => {
                Condition::Binary(BinOp::Xor, part(a)?, Condition::Const(u64::MAX).into())
            }
            ExprKind::Binary(op @ (BinOp::Eq | BinOp::Ne), a, b) => {
                equality(*op, self.parts(a)?, self.parts(b)?)
            }
            ExprKind::Call { name, arguments, .. } if let Some(helper) = Helper::called(name.text) => {
                return self.helper(helper, arguments, expr.span);
            }
            ExprKind::Not(a) => Condition::Not(part(a)?),
            ExprKind::And(a, b) => Condition::And(part(a)?, part(b)?),
            ExprKind::Or(a, b) => Condition::Or(part(a)?, part(b)?),
            ExprKind::Binary(op, a, b) => {
                let (a, b) = (part(a)?, part(b)?);
                if let Condition::Const(right) = *b
                    && let Some(fault) = fault(*op, right)
                {
                    return Err(self
                        .invalid(expr.span, format!("this is a {fault}"))
                        .help("change the right operand"));
                }
                Condition::Binary(*op, a, b)
            }
            _ => {
                let (low, high) = self.final_value(expr)?;
                return Ok((Condition::Value(low), high.map(Condition::Value)));
            }
        };
        Ok((narrow, None))
    }

    fn helper(
        &mut self,
        helper: Helper,
        arguments: &[Expr],
        span: Span,
    ) -> Result<Parts<Condition>, InputError> {
        match (helper, arguments) {
            (Helper::Pair, [low, high]) => Ok((self.condition(low)?, Some(self.condition(high)?))),
            (Helper::Half(Half::Low), [whole]) => Ok((self.parts(whole)?.0, None)),
            (Helper::Half(Half::High), [whole]) => {
                Ok((self.parts(whole)?.1.unwrap_or(Condition::Const(0)), None))
            }
            _ => {
                let (usage, takes) = helper.usage();
                Err(wrong_arity(self.source, span, &usage, takes, arguments.len()))
            }
        }
    }

    fn final_value(&mut self, expr: &Expr) -> Result<Parts<usize>, InputError> {
        let (name, index) = match &expr.kind {
            ExprKind::Member(thread, local) => return self.local(*thread, *local),
            ExprKind::Name(name) => (*name, None),
            ExprKind::Index(name, index) => (*name, Some(constant(self.source, index)?)),
            _ => {
                return Err(self
                    .invalid(expr.span, "this is not a final value")
                    .help("name `thread.local`, or a location as `x` or `slot[1]`; compare with `==`"));
            }
        };
        let location = self.location(name)?;
        let shared = &self.locations.all[location.index()];
        let (text, length) = (name.text, shared.length());
        match (index, shared.array) {
            (None, false) => self.element(location, 0, expr.span),
            (Some(index), true) if index < length as u64 => self.element(location, index as usize, expr.span),
            (Some(_), false) => {
                Err(self.invalid(expr.span, format!("`{text}` is not an array")).help("leave out the index"))
            }
            (_, true) => Err(self
                .invalid(expr.span, format!("`{text}` is an array of {length}"))
                .help(format!("name one of `{text}[0]` to `{text}[{}]`", length - 1))),
        }
    }

    fn location(&self, name: Name) -> Result<LocationId, InputError> {
        self.locations.find(name.text).ok_or_else(|| {
            let owner = (0..self.threads.len())
                .find(|thread| self.locals(*thread).any(|(_, local)| local == name.text));
            let help = match owner {
                Some(thread) => format!(
                    "a local goes with its thread, as in `{}.{}`",
                    self.threads[thread].name, name.text
                ),
                None => suggestion(name.text, self.locations.names()),
            };
            self.unknown(name.span, format!("unknown location `{}`", name.text)).help(help)
        })
    }

    fn element(
        &mut self,
        location: LocationId,
        index: usize,
        span: Span,
    ) -> Result<Parts<usize>, InputError> {
        let shared = &self.locations.all[location.index()];
        let name = if shared.array { format!("{}[{index}]", shared.name) } else { shared.name.clone() };
        let (wide, first) = (shared.is_wide(), index * shared.kind.words());
        self.watch_all(
            name,
            wide,
            |half| FinalValue::Element { location, index: first + half as usize },
            span,
        )
    }

    fn locals(&self, thread: usize) -> impl Iterator<Item = (LocalId, &str)> {
        self.assigned[thread]
            .iter()
            .map(move |local| (*local, &*self.threads[thread].body.locals[local.index()].name))
    }

    fn local(&mut self, owner: Name, name: Name) -> Result<Parts<usize>, InputError> {
        let full_name = format!("{}.{}", owner.text, name.text);
        if let Some(index) = self.by_name.get(&full_name) {
            return Ok((*index, None));
        }
        let Some(thread) = self.threads.iter().position(|thread| thread.name == owner.text) else {
            let help = suggestion(owner.text, self.threads.iter().map(|thread| &thread.name));
            return Err(self.unknown(owner.span, format!("unknown thread `{}`", owner.text)).help(help));
        };
        let Some((local, _)) = self.locals(thread).find(|(_, local)| *local == name.text) else {
            let message = format!("thread `{}` never assigns a local called `{}`", owner.text, name.text);
            return Err(self.unknown(name.span, message).help(self.local_help(thread, name.text)));
        };
        let wide = self.threads[thread].body.locals[local.index()].wide;
        self.watch_all(full_name, wide, |half| FinalValue::Local { thread, local, half }, name.span)
    }

    fn local_help(&self, thread: usize, name: &str) -> String {
        let elsewhere =
            (0..self.threads.len()).find(|other| self.locals(*other).any(|(_, local)| local == name));
        if self.locations.find(name).is_some() {
            format!("it is a location, whose final value is just `{name}`")
        } else if self.threads[thread].body.locals.iter().any(|local| local.inlined && local.name == name) {
            "a function's locals end with the call: return the value, and assign it in the thread".to_owned()
        } else if let Some(other) = elsewhere {
            format!("did you mean `{}.{name}`?", self.threads[other].name)
        } else {
            let near = nearest(name, self.locals(thread).map(|(_, local)| local));
            near.map_or(format!("assign it there, as in `{name} = read(x)`"), |near| {
                format!("did you mean `{near}`?")
            })
        }
    }

    /// A value of 128 bits is observed as its two halves.
    fn watch_all(
        &mut self,
        name: String,
        wide: bool,
        what: impl Fn(Half) -> FinalValue,
        span: Span,
    ) -> Result<Parts<usize>, InputError> {
        if !wide {
            return Ok((self.watch(name, what(Half::Low), span)?, None));
        }
        let [low, high] = Half::BOTH.map(|half| self.watch(format!("{half}({name})"), what(half), span));
        Ok((low?, Some(high?)))
    }

    fn watch(&mut self, name: String, what: FinalValue, span: Span) -> Result<usize, InputError> {
        if let Some(index) = self.by_name.get(&name) {
            return Ok(*index);
        }
        if self.observed.len() == limits::OBSERVED {
            return Err(too_many(self.source, span, limits::OBSERVED, "observed values"));
        }
        self.by_name.insert(name.clone(), self.observed.len());
        self.observed.push(Watched { name, what });
        Ok(self.observed.len() - 1)
    }

    fn invalid(&self, span: Span, message: impl Into<String>) -> InputError {
        self.source.error(ErrorKind::Invalid, span, message)
    }

    fn unknown(&self, span: Span, message: String) -> InputError {
        self.source.error(ErrorKind::UnknownName, span, message)
    }
}

/// `op` is `==` or `!=`.
fn equality(op: BinOp, a: Parts<Condition>, b: Parts<Condition>) -> Condition {
    let low = Condition::Binary(op, a.0.into(), b.0.into());
    if a.1.is_none() && b.1.is_none() {
        return low;
    }
    let [a, b] = [a.1, b.1].map(|high| Box::new(high.unwrap_or(Condition::Const(0))));
    let join = if op == BinOp::Eq { Condition::And } else { Condition::Or };
    join(low.into(), Condition::Binary(op, a, b).into())
}

/// `a == b == 0` or `0 < a < 2`, with no parentheses around the first comparison.
fn chains_comparisons(expr: &Expr) -> bool {
    const KINDS: [&[BinOp]; 2] = [&[BinOp::Eq, BinOp::Ne], &[BinOp::Lt, BinOp::Le, BinOp::Gt, BinOp::Ge]];
    let ExprKind::Binary(second, left, _) = &expr.kind else { return false };
    let ExprKind::Binary(first, _, middle) = &left.kind else { return false };
    left.span.end == middle.span.end && KINDS.iter().any(|kind| kind.contains(first) && kind.contains(second))
}
