//! The thread sanitizer's hooks for plain accesses. Each says that the access which follows is the program's own.

use super::result::{done, nothing};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;

pub(super) fn model(name: &str) -> Option<Model> {
    let name = name.strip_prefix("__tsan_")?;
    Some(match name {
        "init" | "func_entry" | "func_exit" | "ignore_thread_begin" | "ignore_thread_end" => nothing,
        // Annotations, which claim an order that the code itself must give.
        "acquire" | "release" => nothing,
        _ if name.starts_with("mutex_") => nothing,
        "read_range" => |call| call.number(1).and_then(|bytes| announce(call, bytes, false)),
        "write_range" => |call| call.number(1).and_then(|bytes| announce(call, bytes, true)),
        "vptr_read" => |call| announce(call, 8, false),
        "vptr_update" => |call| announce(call, 8, true),
        _ => {
            let name = name.trim_start_matches("unaligned_").trim_start_matches("volatile_");
            let (kind, bytes) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
            return match bytes {
                "1" => access::<1>(kind),
                "2" => access::<2>(kind),
                "4" => access::<4>(kind),
                "8" => access::<8>(kind),
                "16" => access::<16>(kind),
                _ => None,
            };
        }
    })
}

fn access<const BYTES: u64>(kind: &str) -> Option<Model> {
    Some(match kind {
        "read" => |call| announce(call, BYTES, false),
        "write" => |call| announce(call, BYTES, true),
        "read_write" => |call| announce(call, BYTES, false).and_then(|_| announce(call, BYTES, true)),
        _ => return None,
    })
}

fn announce(call: &mut Call, bytes: u64, writes: bool) -> Step<Value> {
    let address = call.argument(0)?;
    call.announce(address, bytes, writes).and(done())
}
