//! A flag's size, and the value that it starts with.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Backend;
use super::file::Layer;
use crate::program::{Operation, Width};
use crate::read::input::{ErrorKind, InputError, Span};
use crate::read::lang::{Expr, ExprKind, Returns, Signature, Statement, StatementKind, Subject, Visited};

/// How a flag is kept in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Flag {
    pub width: Width,
    /// The value of a flag that is free. Any other means taken.
    pub free: u64,
}

impl Default for Flag {
    fn default() -> Flag {
        Flag { width: Width::U32, free: 0 }
    }
}

/// How a flag is kept in memory. What is left out is inherited.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct FlagSetting {
    /// The size of a flag. The default is u32.
    pub width: Option<Width>,
    /// The value of a flag that is free, by default the one that `init_flag` stores. Any other means taken.
    pub free: Option<u64>,
}

pub(super) fn of(layer: &Layer, parent: &Backend) -> Result<Flag, InputError> {
    let width = layer.flag.width.unwrap_or(parent.flag.width);
    let stated = layer.flag.free.map(|free| (free, layer.flag_span));
    let (free, span) = stated.or_else(|| implied_free(layer)).unwrap_or((parent.flag.free, layer.flag_span));
    let error = |message| layer.source.error(ErrorKind::Invalid, span, message);
    if width == Width::U128 {
        let error = layer.source.error(ErrorKind::Invalid, layer.flag_span, "a flag has at most 64 bits");
        return Err(error.help("use a smaller `width`"));
    }
    if width.cut(free) != free {
        return Err(error(format!("{free} does not fit in {} bits", width.bits()))
            .help("use a smaller `free` or a larger `width`"));
    }
    let is_inherited = |operation: &&Operation| layer.definition(**operation).is_none();
    let mut inherited = parent.definitions.keys().filter(is_inherited);
    match inherited.find(|operation| Signature::of(**operation).subject == Subject::Flag) {
        Some(operation) if free != parent.flag.free => {
            Err(error(format!("a backend that changes a free flag's value must define `{operation}`"))
                .help(format!("the inherited one takes {} for free", parent.flag.free)))
        }
        _ => Ok(Flag { width, free }),
    }
}

/// What the file's `init_flag` stores, or else its `clear_flag`, if it has a `test_set_flag` to go with that.
fn implied_free(layer: &Layer) -> Option<(u64, Span)> {
    let clear = || layer.definition(Operation::TestSetFlag).and(layer.definition(Operation::ClearFlag));
    let mut stored = Vec::new();
    layer.definition(Operation::InitFlag).or_else(clear)?.body.walk(&mut |visited| match visited {
        Visited::Statement(Statement { kind: StatementKind::Store(_, value), .. }) => stored.push(value),
        Visited::Expr(Expr { kind: ExprKind::Call(call), .. })
            if call.callee.signature().returns == Returns::Nothing =>
        {
            stored.extend(&call.value)
        }
        Visited::Statement(_) | Visited::Expr(_) => {}
    });
    match stored[..] {
        [Expr { kind: ExprKind::Const(free), span }] => Some((*free, *span)),
        _ => None,
    }
}
