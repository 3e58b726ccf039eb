//! What is legal in a test, but probably a mistake that would let it pass without checking anything.

mod reach;
#[cfg(test)]
mod tests;
mod values;

use std::sync::LazyLock;

use crate::read::backend::Backend;
use crate::read::input::{ErrorKind, InputError, nearest};
use crate::read::lang::{Expr, ExprKind, FinalValue, SharedKind, Test, Visited};
use crate::translate::expand::expand;

/// Gives the operations their meaning. Its orders are ignored.
static CONTRACT: LazyLock<Option<Backend>> = LazyLock::new(|| Backend::find("traditional").ok());

/// A built-in test has none: a contract test forbids what only a wrong operation could give.
pub(crate) fn warnings(test: &Test) -> Vec<InputError> {
    if test.built_in {
        return Vec::new();
    }
    misspelt_stores(test).into_iter().chain(unreachable_forbid(test)).collect()
}

fn unreachable_forbid(test: &Test) -> Option<InputError> {
    let forbid = test.forbid.as_ref()?;
    let outcome = reach::bound_excluding(&expand(test, CONTRACT.as_ref()?).ok()?, &forbid.condition)?;
    let bounds: Vec<String> = values::mentioned(&forbid.condition)
        .into_iter()
        .filter_map(|index| {
            Some(format!("`{}` is {}", test.observed[index].name, outcome[index].describe()?))
        })
        .take(4)
        .collect();
    let help = match bounds.is_empty() {
        true => "check the condition".to_owned(),
        false => format!("check the condition: at the end {}", bounds.join(", and ")),
    };
    let message = "no ordering at all can reach this `forbid`, so it never fails";
    Some(test.source.error(ErrorKind::Invalid, forbid.span, message).help(help))
}

/// `dtaa = 42` makes a local, where a store to `data` was meant.
fn misspelt_stores(test: &Test) -> Vec<InputError> {
    /// Shorter names are all near one another.
    const SHORTEST: usize = 3;
    const MOST_LOCALS: usize = 256;
    let plain = || {
        test.shared
            .iter()
            .filter(|shared| matches!(shared.kind, SharedKind::Plain(_)))
            .map(|shared| &shared.name)
    };
    let mut unused = std::collections::BTreeMap::new();
    for (index, thread) in test.threads.iter().enumerate().filter(|_| plain().next().is_some()) {
        let mut used = vec![false; thread.body.locals.len()];
        thread.body.walk(&mut |visited| match visited {
            Visited::Expr(Expr { kind: ExprKind::Local(local), .. }) => used[local.index()] = true,
            Visited::Expr(_) => {
                visited.assigned().into_iter().for_each(|expected| used[expected.index()] = true)
            }
            Visited::Statement(_) => {}
        });
        for watched in &test.observed {
            if let FinalValue::Local { thread, local, .. } = watched.what
                && thread == index
            {
                used[local.index()] = true;
            }
        }
        let locals =
            thread.body.locals.iter().zip(used).filter(|(local, used)| !used && local.name.len() >= SHORTEST);
        unused.extend(locals.map(|(local, _)| (local.span, &local.name)));
    }
    let warn = |(span, name): (crate::read::input::Span, &String)| {
        let near = nearest(name, plain()).filter(|near| *near != name)?;
        let message = format!("`{name}` is a local that nothing reads");
        Some(
            test.source
                .error(ErrorKind::UnknownName, span, message)
                .help(format!("did you mean the location `{near}`?")),
        )
    };
    unused.into_iter().take(MOST_LOCALS).filter_map(warn).collect()
}
