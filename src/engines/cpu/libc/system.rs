//! What a program can learn of its machine, and raw system calls.

use super::arguments::int_argument;
use super::data::{change, system_data, thread_data};
use super::futex::futex;
use super::heap::PAGE;
use super::process::{process_id, thread_id};
use super::result::{done, nothing, unsupported};
use crate::base::arch::Isa;
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::layout;
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

const PROCESSORS: u64 = 4;
const CACHE_LINE: u64 = 64;

const AT_PAGESZ: u64 = 6;
const AT_HWCAP: u64 = 16;
/// On aarch64: floating point and vectors, and the LSE atomics.
const HWCAP_BASE: u64 = 3;
const HWCAP_ATOMICS: u64 = 1 << 8;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "__errno_location" => |call| Ok(call.thread_data().plus(thread_data::ERRNO)),
        "getenv" | "secure_getenv" | "getuid" | "geteuid" | "getgid" | "getegid" => nothing,
        "getpagesize" => |_| Ok(Value::from(PAGE)),
        "get_nprocs" | "get_nprocs_conf" => |_| Ok(Value::from(PROCESSORS)),
        // A thread may move at any moment, and two may share a processor.
        "sched_getcpu" => |call| call.choose(PROCESSORS).map(Value::from),
        "sysconf" | "__sysconf" => sysconf,
        "getauxval" | "__getauxval" => |call| match call.number(0)? {
            AT_PAGESZ => Ok(Value::from(PAGE)),
            AT_HWCAP => hardware_capabilities(call),
            _ => done(),
        },
        "__tls_get_addr" => thread_local_address,
        "syscall" => syscall,
        _ => return None,
    })
}

/// The argument points to a module's number and an offset, which on RISC-V is biased.
fn thread_local_address(call: &mut Call) -> Step<Value> {
    let bias = if call.isa() == Isa::Riscv64 { 0x800 } else { 0 };
    let block = call.executable().map_or(0, |executable| executable.thread_local.offset);
    let start = layout::thread_pointer(call.thread() as usize).wrapping_add_signed(block + bias);
    let index = call.argument(0)?;
    Ok(call.load(index.plus(8), Width::U64, Order::Plain)?.plus(start))
}

fn sysconf(call: &mut Call) -> Step<Value> {
    Ok(Value::from(match int_argument(call, 0)? {
        // `_SC_CLK_TCK`, `_SC_PAGESIZE`, `_SC_THREAD_STACK_MIN`, `_SC_NPROCESSORS_*`, `_SC_LEVEL1_DCACHE_LINESIZE`.
        2 => 100,
        30 => PAGE,
        75 => 32 * PAGE,
        83 | 84 => PROCESSORS,
        190 => CACHE_LINE,
        name => return unsupported(call, format!("`sysconf({name})`")),
    }))
}

/// Code that asks may run on a machine with LSE or without, so both are searched. The first answer stands.
pub(in crate::engines::cpu) fn hardware_capabilities(call: &mut Call) -> Step<Value> {
    if call.isa() != Isa::Aarch64 {
        return done();
    }
    let answer = call.system_data().plus(system_data::CAPABILITIES);
    let old = call.load(answer, Width::U64, Order::Relaxed)?;
    if call.known(old) != 0 {
        return Ok(old);
    }
    let chosen = HWCAP_BASE | (HWCAP_ATOMICS * call.choose(2)?);
    let old = change(call, answer, Width::U64, Order::Relaxed, |old| (old == 0).then_some(chosen))?;
    Ok(Value::from(if old == 0 { chosen } else { old }))
}

fn syscall(call: &mut Call) -> Step<Value> {
    let is_x86 = call.isa() == Isa::X86_64;
    match (is_x86, call.number(0)?) {
        (true, 202) | (false, 98) => futex(call),
        (true, 24) | (false, 124) => nothing(call),
        (true, 39) | (false, 172) => process_id(call),
        (true, 186) | (false, 178) => thread_id(call),
        (true, 324) | (false, 283) => unsupported(call, "the system call `membarrier`"),
        (_, number) => unsupported(call, format!("system call {number}")),
    }
}
