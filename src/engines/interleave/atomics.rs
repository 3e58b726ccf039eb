//! An access as one call on an `AtomicU64`, whether loom's or shuttle's.

use std::sync::atomic::Ordering;

use crate::program::{Order, Width};

/// Rust's name for an order. A plain access is carried out as a relaxed one.
pub(super) fn ordering(order: Order) -> Ordering {
    match order {
        Order::Plain | Order::Relaxed => Ordering::Relaxed,
        Order::AcquirePc | Order::Acquire => Ordering::Acquire,
        Order::ReleasePc | Order::Release => Ordering::Release,
        Order::AcqRel => Ordering::AcqRel,
        Order::SeqCst => Ordering::SeqCst,
    }
}

/// A narrow value is kept in the high bits of its atomic, so that it wraps where it should.
pub(super) fn spare_bits(width: Width) -> u32 {
    64 - width.bits()
}

/// Gives what the access read. It is a macro because the two types share their methods and no trait.
/// `try_update` would be shorter, but both crates make two steps of it.
macro_rules! carry_out {
    ($atomic:expr, $access:expr, $ordering:expr) => {{
        use $crate::engines::interleave::machine::Kind;
        use $crate::program::RmwOp;
        let (atomic, order, shift) = ($atomic, $ordering($access.order), spare_bits($access.width));
        let read = match $access.kind {
            Kind::Load => Some(atomic.load(order)),
            Kind::Store(value) => {
                atomic.store(value << shift, order);
                None
            }
            Kind::Cas { expected, new, failure } => {
                let result =
                    atomic.compare_exchange(expected << shift, new << shift, order, $ordering(failure));
                Some(result.unwrap_or_else(|found| found))
            }
            Kind::Rmw(op, operand) => Some(match op {
                RmwOp::Exchange => atomic.swap(operand << shift, order),
                RmwOp::Add => atomic.fetch_add(operand << shift, order),
                RmwOp::Sub => atomic.fetch_sub(operand << shift, order),
                RmwOp::And => atomic.fetch_and(operand << shift, order),
                RmwOp::AndNot => atomic.fetch_and(!operand << shift, order),
                RmwOp::Or => atomic.fetch_or(operand << shift, order),
                RmwOp::Xor => atomic.fetch_xor(operand << shift, order),
                // The signed ones are machine code, which neither engine takes.
                RmwOp::Min | RmwOp::SignedMin => atomic.fetch_min(operand << shift, order),
                RmwOp::Max | RmwOp::SignedMax => atomic.fetch_max(operand << shift, order),
            }),
        };
        read.map(|value| value >> shift)
    }};
}

pub(super) use carry_out;
