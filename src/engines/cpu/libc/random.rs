//! Random numbers, which are the same in every execution. Each thread has its own sequence.
//!
//! Nothing here decides on the state, so a back-off that draws its delay is still only a back-off.

use super::data::thread_data;
use super::result::{as_int, done};
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "rand" | "random" | "lrand48" => |call| Ok(draw(call)?.map(|bits| bits >> 33)),
        "mrand48" | "arc4random" => |call| draw(call).map(as_int),
        "drand48" => |call| {
            let fraction = draw(call)?.map(|bits| ((bits >> 16) as f64 / (1u64 << 48) as f64).to_bits());
            call.set_float_result(fraction);
            done()
        },
        "srand" | "srandom" | "srand48" => |call| {
            let seed = call.argument(0)?.map(|seed| Width::U32.cut(seed));
            call.store(state(call), seed, Width::U64, Order::Plain)?;
            done()
        },
        "rand_r" => |call| {
            let state = call.argument(0)?;
            Ok(step(call, state, Width::U32)?.map(|state| mix(Width::U32.cut(state)) >> 33))
        },
        _ => return None,
    })
}

fn state(call: &Call) -> Value {
    call.thread_data().plus(thread_data::RANDOM)
}

fn mix(state: u64) -> u64 {
    fastrand::Rng::with_seed(state).u64(..)
}

fn step(call: &mut Call, state: Value, width: Width) -> Step<Value> {
    let next = call.load(state, width, Order::Plain)?.map(mix);
    call.store(state, next, width, Order::Plain)?;
    Ok(next)
}

/// The thread's number goes in so that two threads draw different numbers, as they would from one generator.
fn draw(call: &mut Call) -> Step<Value> {
    let thread = call.thread();
    Ok(step(call, state(call), Width::U64)?.map(|state| mix(state ^ thread)))
}
