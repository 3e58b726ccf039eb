//! The allocator, and anonymous mappings. Allocation orders nothing, and fails only for a size that cannot be.

use super::arguments::{arguments, int_argument};
use super::data::put;
use super::memory::{copy_and_free, fill};
use super::result::{Errno, done, fail, nothing, posix, set_errno, unsupported};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::Width;

pub(super) const PAGE: u64 = 4096;
const ALIGNMENT: u64 = 16;
/// glibc at first takes a block of this size from the kernel, already zeroed.
const MAPPED: u64 = 128 << 10;

const READ_WRITE: i32 = 3;
const MAP_SHARED: i32 = 1;
const MAP_FIXED: i32 = 0x10 | 0x10_0000;
const MAP_ANONYMOUS: i32 = 0x20;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "malloc" => malloc,
        "calloc" => calloc,
        "aligned_alloc" | "memalign" => |call| {
            let (alignment, size) = (call.number(0)?, call.number(1)?);
            aligned(call, size, alignment)
        },
        "valloc" => |call| {
            let size = call.number(0)?;
            aligned(call, size, PAGE)
        },
        "posix_memalign" => posix_memalign,
        "realloc" => |call| {
            let size = call.number(1)?;
            reallocate(call, size)
        },
        "reallocarray" => |call| {
            let size = call.number(1)?.saturating_mul(call.number(2)?);
            reallocate(call, size)
        },
        "free" => free,
        "malloc_usable_size" => |call| match call.number(0)? {
            0 => done(),
            block => call.block_size(Value::from(block)).map(Value::from),
        },
        "mmap" | "mmap64" => map,
        "munmap" => unmap,
        "mlock" | "munlock" | "mlockall" | "munlockall" | "mallopt" | "malloc_trim" => nothing,
        _ => return None,
    })
}

fn null(call: &mut Call, error: Errno) -> Step<Value> {
    set_errno(call, error).and(done())
}

pub(super) fn allocate(call: &mut Call, size: u64, alignment: u64, zeroed: bool) -> Step<Value> {
    if size > i64::MAX as u64 {
        return null(call, Errno::NoMemory);
    }
    call.allocate(size, alignment.max(ALIGNMENT), zeroed).map(Value::from)
}

pub(super) fn aligned(call: &mut Call, size: u64, alignment: u64) -> Step<Value> {
    match alignment.is_power_of_two() {
        true => allocate(call, size, alignment, false),
        false => null(call, Errno::Invalid),
    }
}

pub(super) fn malloc(call: &mut Call) -> Step<Value> {
    let size = call.number(0)?;
    allocate(call, size, ALIGNMENT, false)
}

/// Its zeros are plain stores, which a thread that is given the block with no ordering may miss.
fn calloc(call: &mut Call) -> Step<Value> {
    let size = call.number(0)?.saturating_mul(call.number(1)?);
    if size >= MAPPED || !call.has_company()? {
        return allocate(call, size, ALIGNMENT, true);
    }
    let block = allocate(call, size, ALIGNMENT, false)?;
    fill(call, block, Value::from(0), Value::from(size), block)
}

pub(super) fn free(call: &mut Call) -> Step<Value> {
    let block = call.argument(0)?;
    if call.known(block) != 0 {
        call.free(block)?;
    }
    done()
}

fn posix_memalign(call: &mut Call) -> Step<Value> {
    let result = call.argument(0)?;
    let (alignment, size) = (call.number(1)?, call.number(2)?);
    if !alignment.is_power_of_two() || alignment < 8 {
        return Ok(posix(Err(Errno::Invalid)));
    }
    let block = allocate(call, size, alignment, false)?;
    match call.known(block) {
        0 => Ok(posix(Err(Errno::NoMemory))),
        block => put(call, result, block, Width::U64).and(done()),
    }
}

/// The block always moves, so that a pointer into the old one is caught.
fn reallocate(call: &mut Call, size: u64) -> Step<Value> {
    let old = call.argument(0)?;
    if call.known(old) == 0 {
        return allocate(call, size, ALIGNMENT, false);
    }
    if size == 0 {
        return free(call);
    }
    let kept = call.block_size(old)?.min(size);
    let new = allocate(call, size, ALIGNMENT, false)?;
    match call.known(new) {
        0 => Ok(new),
        _ => Err(copy_and_free(call, new, old, kept)),
    }
}

fn map(call: &mut Call) -> Step<Value> {
    let (size, protection, flags) = (call.number(1)?, int_argument(call, 2)?, int_argument(call, 3)?);
    if flags & MAP_ANONYMOUS == 0 {
        return unsupported(call, "`mmap` of a file");
    }
    if flags & MAP_FIXED != 0 {
        return unsupported(call, "`mmap` at a fixed address");
    }
    if protection != READ_WRITE {
        return unsupported(call, "`mmap` with a protection other than `PROT_READ | PROT_WRITE`");
    }
    match size.checked_next_multiple_of(PAGE) {
        Some(0) => fail(call, Errno::Invalid),
        Some(size) => call.map(size, flags & MAP_SHARED != 0).map(Value::from),
        None => fail(call, Errno::NoMemory),
    }
}

fn unmap(call: &mut Call) -> Step<Value> {
    let [mapping, size] = arguments(call)?;
    if call.known(size).checked_next_multiple_of(PAGE) != Some(call.block_size(mapping)?) {
        return unsupported(call, "`munmap` of part of a mapping");
    }
    call.free(mapping).and(done())
}
