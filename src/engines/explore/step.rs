//! Runs one thread in program order.

use super::Limit;
use super::machine::{Abort, Machine, Pause, Status};
use super::memory::Miss;
use crate::engines::model::Kind;
use crate::program::{Fault, Fence, Op, Order};

impl<const N: usize> Machine<'_, N> {
    /// Returns once the thread is no longer running.
    pub(super) fn run(&mut self, thread: usize) -> Result<(), Pause> {
        let code = &self.plan.program.threads[thread].code;
        while self.threads[thread].status == Status::Running {
            let pc = self.threads[thread].pc;
            let Some(instruction) = code.get(pc as usize) else {
                self.threads[thread].status = Status::Finished;
                break;
            };
            if let Some(next) = self.execute(thread, pc, &instruction.op)? {
                self.threads[thread].pc = next;
                if let Some(index) = self.plan.threads[thread].flow.loop_at(next) {
                    self.reach_loop(thread, index, pc)?;
                }
            }
        }
        Ok(())
    }

    /// Gives the next instruction, unless the thread cannot get past this one.
    #[inline]
    fn execute(&mut self, thread: usize, pc: u32, op: &Op) -> Result<Option<u32>, Pause> {
        match *op {
            Op::Move { dst, src } => {
                let value = self.get(thread, src);
                self.set(thread, dst, value.number, value.taint);
            }
            Op::Binary { dst, op, lhs, rhs } => {
                let (a, b) = (self.get(thread, lhs), self.get(thread, rhs));
                self.set(thread, dst, op.apply(a.number, b.number), a.taint | b.taint);
            }
            Op::Extend { dst, src, width, signed } => {
                let value = self.get(thread, src);
                self.set(thread, dst, width.extend(value.number, signed), value.taint);
            }
            Op::Select { dst, condition, then, otherwise } => {
                let condition = self.get(thread, condition);
                let value = self.get(thread, if condition.number != 0 { then } else { otherwise });
                self.set(thread, dst, value.number, value.taint | condition.taint.picked());
            }
            Op::Jump { target } => return Ok(Some(target)),
            Op::Branch { condition, target } => {
                let condition = self.get(thread, condition);
                self.threads[thread].control |= condition.taint.any;
                return Ok(Some(if condition.number != 0 { target } else { pc + 1 }));
            }
            Op::Check { condition, fault } => {
                if self.get(thread, condition).number == 0 {
                    self.record_fault(thread, fault);
                    // What it has done ahead of the check is real, and must still be shown to the model.
                    if self.uncommitted(thread).is_empty() {
                        return self.stop(thread);
                    }
                }
            }
            Op::Spurious { dst } => self.spurious(thread, dst)?,
            Op::ClearExclusive => self.threads[thread].reservation = None,
            Op::Fence(Fence::Compiler) => {}
            Op::Fence(fence) => {
                let order = if let Fence::Thread(order) = fence { order } else { Order::Relaxed };
                self.commit_marker(thread, Kind::Fence(fence), order)?;
            }
            Op::Unsupported => return self.stop_at_limit(thread, Limit::Unsupported { thread, pc }),
            Op::Load { address, width, .. }
            | Op::Store { address, width, .. }
            | Op::Rmw { address, width, .. }
            | Op::Cas { address, width, .. }
            | Op::LoadExclusive { address, width, .. }
            | Op::StoreExclusive { address, width, .. } => {
                let computed = self.get(thread, address.operand());
                return match self.plan.memory.resolve(address, computed.number, width, op.may_write()) {
                    Ok(span) if span.pieces > 1 && !self.traits.mixed_sizes => {
                        self.stop_at_limit(thread, Limit::Unsupported { thread, pc })
                    }
                    Ok(span) => Ok(self.access(thread, op, span, computed.taint)?.map(|()| pc + 1)),
                    Err(miss) => self.miss(thread, pc, miss),
                };
            }
        }
        Ok(Some(pc + 1))
    }

    #[cold]
    fn miss(&mut self, thread: usize, pc: u32, miss: Miss) -> Result<Option<u32>, Pause> {
        match miss {
            Miss::Fault(fault) => {
                self.record_fault(thread, fault);
                self.stop(thread)
            }
            Miss::Misaligned => self.stop_at_limit(thread, Limit::Unsupported { thread, pc }),
            Miss::TooCoarse { location, grain } => Err(Pause::Abort(Abort::TooCoarse { location, grain })),
        }
    }

    fn record_fault(&mut self, thread: usize, fault: Fault) {
        self.progress.fault.get_or_insert((thread, self.threads[thread].pc, fault));
    }

    pub(super) fn stop_at_limit(&mut self, thread: usize, limit: Limit) -> Result<Option<u32>, Pause> {
        self.progress.limit.get_or_insert(limit);
        self.stop(thread)
    }

    fn stop(&mut self, thread: usize) -> Result<Option<u32>, Pause> {
        if !self.uncommitted(thread).is_empty() {
            // Only a failed store-exclusive can have a bad address and a thread that ran ahead of it.
            return Err(Pause::Abort(Abort::Limit(Limit::Unsupported {
                thread,
                pc: self.threads[thread].pc,
            })));
        }
        self.threads[thread].status = Status::Stopped;
        Ok(None)
    }
}
