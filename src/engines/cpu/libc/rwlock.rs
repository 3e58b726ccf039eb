//! Read-write locks. The first word counts the readers, or is [`WRITER`]. A waiting writer holds no reader back,
//! which is glibc's default.

use super::arguments::attribute;
use super::data::{change, get, put};
use super::held::{self, Hold};
use super::mutex::{hold, release};
use super::result::{done, misuse, nothing, posix, unsupported};
use super::threads::{get_attribute, set_attribute};
use super::waiters::Patience;
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

const WRITER: u64 = 1 << 30;

/// Where glibc's static initialisers put the kind, and the one kind that it treats differently.
const KIND: u64 = 48;
const PREFERS_WRITERS: u64 = 2;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "pthread_rwlock_init" => |call| {
            let lock = call.argument(0)?;
            let kind = attribute(call, 1)?;
            put(call, lock, 0, Width::U32)?;
            put(call, lock.plus(KIND), kind, Width::U32)?;
            done()
        },
        "pthread_rwlock_rdlock" => |call| lock_shared(call, Patience::Forever),
        "pthread_rwlock_tryrdlock" => |call| lock_shared(call, Patience::Never),
        "pthread_rwlock_timedrdlock" => |call| lock_shared(call, Patience::Until(1)),
        "pthread_rwlock_clockrdlock" => |call| lock_shared(call, Patience::Until(2)),
        "pthread_rwlock_wrlock" => |call| lock(call, Patience::Forever),
        "pthread_rwlock_trywrlock" => |call| lock(call, Patience::Never),
        "pthread_rwlock_timedwrlock" => |call| lock(call, Patience::Until(1)),
        "pthread_rwlock_clockwrlock" => |call| lock(call, Patience::Until(2)),
        "pthread_rwlock_unlock" => unlock,
        "pthread_rwlockattr_setkind_np" => |call| set_attribute(call, 2),
        "pthread_rwlockattr_getkind_np" => get_attribute,
        "pthread_rwlockattr_destroy" | "pthread_rwlockattr_setpshared" => nothing,
        _ => return None,
    })
}

fn lock_shared(call: &mut Call, patience: Patience) -> Step<Value> {
    let lock = call.argument(0)?;
    if get(call, lock.plus(KIND), Width::U32)? == PREFERS_WRITERS {
        return unsupported(call, "a read-write lock that prefers writers");
    }
    hold(call, lock, patience, Hold::Shared, |word| (word < WRITER).then_some(word + 1)).map(posix)
}

fn lock(call: &mut Call, patience: Patience) -> Step<Value> {
    let lock = call.argument(0)?;
    hold(call, lock, patience, Hold::Exclusive, |word| (word == 0).then_some(WRITER)).map(posix)
}

fn unlock(call: &mut Call) -> Step<Value> {
    let lock = call.argument(0)?;
    match held::remove(call, lock)? {
        Some(Hold::Shared) => {
            change(call, lock, Width::U32, Order::Release, |readers| readers.checked_sub(1))?;
            done()
        }
        Some(_) => release(call, lock).map(posix),
        None => misuse(call, "unlock of a read-write lock that is not held"),
    }
}
