//! The parts of C++'s runtime whose own code cannot serve.

use super::arguments::arguments;
use super::heap::{aligned, free, malloc};
use super::life::abort;
use super::once;
use super::result::{as_int, done, int, misuse, unsupported};
use crate::engines::cpu::call::Model;
use crate::program::{Order, Width};

pub(super) fn model(name: &str) -> Option<Model> {
    gives_up(name).or_else(|| synchronises(name)).or_else(|| allocates(name))
}

pub(super) fn gives_up(name: &str) -> Option<Model> {
    Some(match name {
        "__cxa_allocate_exception" | "__cxa_throw" | "__cxa_rethrow" | "_Unwind_RaiseException" => {
            |call| unsupported(call, "throwing an exception")
        }
        "_ZSt9terminatev" => abort,
        "__cxa_pure_virtual" => |call| misuse(call, "a call of a pure virtual function"),
        _ => return None,
    })
}

/// The compiler's own code tests a guard's first byte, and the second says how far the initialisation has got.
pub(super) fn synchronises(name: &str) -> Option<Model> {
    Some(match name {
        "__cxa_guard_acquire" => |call| {
            let guard = call.argument(0)?;
            Ok(int(once::begin(call, guard.plus(1), Width::U8)?.into()))
        },
        "__cxa_guard_release" => |call| {
            let guard = call.argument(0)?;
            call.store(guard, int(1), Width::U8, Order::Release)?;
            once::finish(call, guard.plus(1), Width::U8).and(done())
        },
        "_ZN9__gnu_cxx18__exchange_and_addEPVii" | "_ZN9__gnu_cxx12__atomic_addEPVii" => |call| {
            let [count, step] = arguments(call)?;
            let step = call.known(step);
            let add = |old: u64| Some(Width::U32.cut(old.wrapping_add(step)));
            call.update(count, Width::U32, Order::AcqRel, Order::Acquire, add).map(as_int)
        },
        _ => return None,
    })
}

/// `new` and `delete`, for an executable that imports them.
fn allocates(name: &str) -> Option<Model> {
    Some(match name {
        "_Znwm" | "_Znam" | "_ZnwmRKSt9nothrow_t" | "_ZnamRKSt9nothrow_t" => malloc,
        "_ZnwmSt11align_val_t" | "_ZnamSt11align_val_t" => |call| {
            let (size, alignment) = (call.number(0)?, call.number(1)?);
            aligned(call, size, alignment)
        },
        _ if name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv") => free,
        _ => return None,
    })
}
