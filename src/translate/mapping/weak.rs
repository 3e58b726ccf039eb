//! The weak compare-and-swap, which can fail spuriously only where it is made of exclusives.
//!
//! Both of its accesses stay in the code, since explanations know an access by its place in the thread.

use std::collections::BTreeMap;

use super::{Lowered, Lowering};
use crate::program::{Op, Operand, RmwForm, Thread, WeakCompare};

/// What the parts of the weak compare-and-swaps of `thread` become, by their place in it.
pub(super) fn lower(thread: &Thread, table: impl Fn(Op) -> Option<Lowering>) -> BTreeMap<usize, Lowered> {
    let parts = |weak| parts(thread, weak, &table);
    thread.weak_compares().into_iter().filter_map(parts).flatten().collect()
}

fn parts(
    thread: &Thread,
    WeakCompare { choice, attempt, failure }: WeakCompare,
    table: impl Fn(Op) -> Option<Lowering>,
) -> Option<Vec<(usize, Lowered)>> {
    let [spurious, strong, load] = [choice, attempt, failure].map(|pc| thread.code[pc].op);
    let (cas @ Op::Cas { dst: Some(dst), address, width, failure: order, form, .. }, text) =
        table(strong)?.op?
    else {
        return None;
    };
    // Compilers make the one for 128 bits strong: a load-exclusive alone could give it a torn value.
    Some(match if cas.is_wide() { RmwForm::Single } else { form } {
        RmwForm::Single => {
            let never = Op::Move { dst: spurious.destination()?, src: Operand::Const(0) };
            let (unreachable, _) = table(load)?.op?;
            vec![
                (choice, vec![(never, None)]),
                (choice + 1, Vec::new()),
                (failure, vec![(unreachable, None)]),
            ]
        }
        RmwForm::ExclusiveLoop => {
            // Without its branch back, and for the failure, without all but its load and its comparison.
            let (once, load) = (text.rsplit_once("; ")?.0.to_owned(), text.split_once("; ")?.0.to_owned());
            let reserve = Op::LoadExclusive { dst, address, width, order };
            let compare = Op::Branch { condition: dst.into(), target: failure as u32 + 1 };
            vec![(attempt, vec![(cas, Some(once))]), (failure, vec![(reserve, Some(load)), (compare, None)])]
        }
    })
}
