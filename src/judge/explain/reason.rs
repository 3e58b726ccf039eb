//! Why nothing orders two accesses of one thread: the model's rule, and why each thing that looks as
//! if it should help does not.

use itertools::Itertools;

use super::chain::Link;
use super::edit::Site;
use super::story::Story;
use super::{Case, Code};
use crate::base::arch::{Isa, MemoryModel};
use crate::program::execution::EventIndex;
use crate::program::{Accesses, Fence, Instruction, Op, Order, Program, RmwForm};
use crate::translate::mapping;

/// The two accesses as the model sees them: instructions, or C11 orders.
pub(super) fn became(story: &Story, link: &Link) -> String {
    let one = |event| match story.listing(event) {
        Some(listing) => format!("`{listing}`"),
        None => {
            let order = story.order(event).to_string();
            let article = if order.starts_with('a') { "an" } else { "a" };
            let kind = if story.is_update(event) { "read-modify-write" } else { noun(story, event) };
            format!("{article} {order} {kind}")
        }
    };
    format!("{}, then {}", one(link.from), one(link.to))
}

/// Clauses, the rule first.
pub(super) fn clauses(case: &Case, story: &Story, link: &Link) -> Vec<String> {
    let source = Some(case.c11).filter(|_| !matches!(case.code, Code::Compiled(..)));
    clauses_under(case.model(), source, story, link)
}

/// The same, where `source` is what a standard mapping or a language's model was applied to.
pub(super) fn clauses_under(
    model: MemoryModel,
    source: Option<&Program>,
    story: &Story,
    link: &Link,
) -> Vec<String> {
    let (earlier, later) = (link.from, link.to);
    let mut clauses = vec![rule(story, model, earlier, later)];
    if model == MemoryModel::Armv8 {
        clauses.extend(without_result(story, earlier, later).into_iter().chain(rcpc(story, earlier, later)));
    }
    if model != MemoryModel::Tso {
        clauses.extend(annotations(story, model, earlier, later).into_iter().map(str::to_owned));
    }
    let fences = (earlier + 1..later).filter_map(|event| fence(story, event)).collect_vec();
    let (from, to) = (Site::of(story, earlier), Site::of(story, later));
    if let Some(source) = source.filter(|_| fences.is_empty()) {
        clauses.extend(vanished_barrier(from.until(to, source), model));
    }
    clauses.extend(fences);
    let branches =
        from.until(to, story.program).iter().any(|between| matches!(between.op, Op::Branch { .. }));
    if branches && !story.is_write(earlier) && !story.is_write(later) {
        clauses.push("a branch does not hold back a later load".to_owned());
    }
    clauses.into_iter().unique().collect()
}

/// An update that would hold back what follows, if its result went to a register.
fn without_result(story: &Story, earlier: EventIndex, later: EventIndex) -> Option<String> {
    let after_loads = Fence::Barrier { before: Accesses::Reads, after: Accesses::All };
    let is_resultless = |&event: &EventIndex| {
        matches!(story.instruction(event).op, Op::Rmw { dst: None, .. } | Op::Cas { dst: None, .. })
    };
    let update = (earlier..later).find(is_resultless)?;
    let effect = if (update..later).any(|event| story.fence(event) == Some(after_loads)) {
        "`dmb ishld` does not count it as a load"
    } else if story.order(update).acquires() {
        "it does not acquire"
    } else {
        return None;
    };
    Some(format!("the result of `{}` goes to the zero register, so {effect}", story.listing(update)?))
}

/// An `ldapr` after a release, where `ldar` would keep the pair in order.
fn rcpc(story: &Story, earlier: EventIndex, later: EventIndex) -> Option<String> {
    let release = (earlier..later).find(|&event| story.is_write(event) && story.order(event).releases())?;
    let load = (release..=later).find(|&event| story.order(event) == Order::AcquirePc)?;
    let which = if load == later { "the acquire load" } else { "the acquire load between them" };
    Some(format!("{which} is `ldapr`, which does not wait for an earlier release as `ldar` does"))
}

/// A barrier in the source that left no event.
fn vanished_barrier(source: &[Instruction], model: MemoryModel) -> Option<String> {
    let has = |wanted: &dyn Fn(Fence) -> bool| {
        source.iter().any(|at| matches!(at.op, Op::Fence(fence) if wanted(fence)))
    };
    if model == MemoryModel::Tso
        && has(&|fence| matches!(fence, Fence::Thread(order) if mapping::fence(Isa::X86_64, order).is_none()))
    {
        return Some("a fence weaker than seq_cst is no instruction on x86".to_owned());
    }
    has(&|fence| fence == Fence::Compiler)
        .then(|| "a compiler barrier restrains only the compiler".to_owned())
}

fn plural(accesses: Accesses) -> &'static str {
    match accesses {
        Accesses::Reads => "loads",
        Accesses::Writes => "stores",
        Accesses::All => "accesses",
    }
}

fn noun(story: &Story, event: EventIndex) -> &'static str {
    if story.is_write(event) { "store" } else { "load" }
}

fn rule(story: &Story, model: MemoryModel, earlier: EventIndex, later: EventIndex) -> String {
    if !model.is_language() {
        return format!("{model} lets a {} pass an earlier {}", noun(story, later), noun(story, earlier));
    }
    let means = match (story.is_write(earlier), story.is_write(later)) {
        (true, false) => "if both are seq_cst, or a seq_cst fence parts them",
        (true, true) => "through a release that an acquire reads, or through seq_cst",
        (false, false) => "through an acquire that reads a release, or through seq_cst",
        (false, true) => "through a release and an acquire that pair up, or through seq_cst",
    };
    format!("C11 orders them only {means}")
}

fn annotations(
    story: &Story,
    model: MemoryModel,
    earlier: EventIndex,
    later: EventIndex,
) -> Vec<&'static str> {
    let (first, second) = (story.order(earlier), story.order(later));
    let is_loop = |event| {
        use RmwForm::ExclusiveLoop;
        matches!(
            story.instruction(event).op,
            Op::StoreExclusive { .. }
                | Op::Rmw { form: ExclusiveLoop, .. }
                | Op::Cas { form: ExclusiveLoop, .. }
        )
    };
    let stores_first = story.is_write(earlier);
    let mut clauses = Vec::new();
    if model.is_language() {
        if [first, second].contains(&Order::SeqCst) && first != second {
            clauses.push("a seq_cst access is no fence");
        }
        return clauses;
    }
    if stores_first && story.is_update(earlier) && first.acquires() {
        clauses.push(if is_loop(earlier) {
            "only the loop's load acquires, so later accesses do not wait for its store"
        } else {
            "acquire holds later accesses behind the instruction's load, not behind its store"
        });
    } else if stores_first && first.releases() {
        clauses.push("a release holds back what comes before it, not what comes after");
    }
    let only_acquires = story.listing(later).is_some_and(|text| text.contains(".aq")) && !second.releases();
    if story.is_write(later) && is_loop(later) && only_acquires {
        clauses.push("`.aq` without `.rl` releases nothing");
    } else if !story.is_write(later) && second.acquires() {
        clauses.push("an acquire holds back what comes after it, not what comes before");
    }
    let updates = (earlier + 1..later).filter(|&event| story.is_write(event));
    if updates.into_iter().any(|event| is_loop(event) && story.order(event).releases()) {
        clauses
            .push("the read-modify-write between them is no fence: both can move inside it and swap there");
    }
    clauses
}

fn fence(story: &Story, event: EventIndex) -> Option<String> {
    let orders = match story.fence(event)? {
        Fence::Compiler => return None,
        Fence::Isb => "no data by itself".to_owned(),
        Fence::Tso | Fence::Thread(Order::AcqRel) => "no store before a load".to_owned(),
        Fence::Thread(Order::SeqCst) => "them only for a thread that has a fence too".to_owned(),
        Fence::Thread(Order::Release) => {
            "only later stores, and only for an acquire that reads them".to_owned()
        }
        Fence::Thread(Order::Acquire) => "only earlier loads, and only those that read a release".to_owned(),
        Fence::Thread(_) => "nothing".to_owned(),
        Fence::Barrier { before, after: Accesses::All } => format!("only earlier {}", plural(before)),
        Fence::Barrier { before: Accesses::All, after } => format!("only later {}", plural(after)),
        Fence::Barrier { before, after } => format!("only {} before {}", plural(before), plural(after)),
    };
    let name = story.listing(event).map_or_else(|| story.action(event), |listing| format!("`{listing}`"));
    Some(format!("the {name} between them orders {orders}"))
}
