//! What a thread may still do to memory, from each of its instructions on. Every answer here may be too
//! large. One is too small only if a write strays from its aim, which ends the search.

use std::ops::Range;
use std::sync::OnceLock;

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use super::constants::{Constants, propagate_constants};
use super::memory::{CellMask, Memory, Span};
use crate::engines::model::CellId;
use crate::program::{Accesses, Address, Fence, Instruction, Op, Order, Thread};

/// More accesses to one cell than this are taken to be any number.
const MOST_COUNTED: u8 = 24;

/// The tables are by instruction, and have one more entry for the end.
pub(super) struct Footprint<'a> {
    thread: &'a Thread,
    /// The cells that each instruction may access.
    touched: Vec<Range<CellId>>,
    /// Whether it is known to be aligned, and to stay within one array or at one address.
    is_placed: Vec<bool>,
    /// Those that it is taken to write.
    aims: Vec<Range<CellId>>,
    may_write: Vec<CellMask>,
    /// The writes that no release or fence keeps behind a read made there.
    pub may_overtake: Vec<CellMask>,
    /// The cells that it may write at all, if there are too many for a mask to tell apart.
    written: Option<Vec<Range<CellId>>>,
    /// These three are only needed once there is an idle turn.
    constants: OnceLock<FxHashMap<u32, Constants>>,
    futures: OnceLock<Vec<Future>>,
    /// By cell.
    counts: OnceLock<Vec<OnceLock<Vec<u8>>>>,
    cells: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Future {
    pub reads: CellMask,
    writes: CellMask,
    plain_reads: CellMask,
    plain_writes: CellMask,
}

impl Future {
    /// Whether it may race with another thread's access.
    pub(super) fn may_race(&self, cell: CellId, with_write: bool, with_plain: bool) -> bool {
        let (reads, writes) =
            if with_plain { (self.reads, self.writes) } else { (self.plain_reads, self.plain_writes) };
        writes.contains(cell) || with_write && reads.contains(cell)
    }
}

impl<'a> Footprint<'a> {
    /// `learnt` gives the aim of an instruction with a computed address, if aims are learnt.
    pub(super) fn of(
        thread: &'a Thread,
        memory: &Memory,
        learnt: impl Fn(u32) -> Option<Range<CellId>>,
    ) -> Footprint<'a> {
        let mut touched = vec![0..0; thread.code.len()];
        let (mut aims, mut is_placed) = (touched.clone(), vec![false; thread.code.len()]);
        propagate_constants(thread, |pc, constants| {
            let Some((address, width)) = thread.code[pc].op.access() else { return };
            let span =
                constants.of(address.operand()).map(|value| memory.resolve(address, value, width, false));
            is_placed[pc] = matches!((span, address), (Some(Ok(_)), _) | (_, Address::Element { .. }));
            touched[pc] = match (span, address) {
                (Some(Ok(span)), _) => span.cells(),
                (_, Address::Element { location, .. }) => memory.whole(location.index()),
                (_, Address::Pointer { .. }) => 0..memory.cells.len(),
            };
            let is_computed = span.is_none() && touched[pc].len() > 1;
            aims[pc] = learnt(pc as u32).filter(|_| is_computed).unwrap_or(touched[pc].clone());
        });
        let writes = masks(thread, &aims, Op::may_write);
        let written = (memory.cells.len() > CellMask::BITS).then(|| {
            let writing = thread.code.iter().zip(&aims).filter(|(each, _)| each.op.may_write());
            writing.map(|(_, cells)| cells.clone()).unique().collect()
        });
        Footprint {
            thread,
            touched,
            is_placed,
            aims,
            may_overtake: overtaking(thread, writes.clone()),
            may_write: spread_backwards(thread, writes, |_| false),
            written,
            constants: OnceLock::new(),
            futures: OnceLock::new(),
            counts: OnceLock::new(),
            cells: memory.cells.len(),
        }
    }

    #[inline]
    pub(super) fn may_write(&self, pc: u32, cell: CellId) -> bool {
        // Without `written`, threads that share nothing would wait for each other's writes.
        self.may_write[pc as usize].contains(cell)
            && self.written.as_ref().is_none_or(|written| written.iter().any(|cells| cells.contains(&cell)))
    }

    #[inline]
    pub(super) fn expects_write(&self, pc: u32, span: Span) -> bool {
        let (aim, cells) = (&self.aims[pc as usize], span.cells());
        aim.start <= cells.start && cells.end <= aim.end
    }

    /// Each instruction, the cells that it may access, and whether it is sure to be aligned among them.
    pub(super) fn accesses(&self) -> impl Iterator<Item = (&Op, Range<CellId>, bool)> {
        izip!(&self.thread.code, &self.touched, &self.is_placed)
            .map(|(instruction, cells, is_placed)| (&instruction.op, cells.clone(), *is_placed))
    }

    pub(super) fn touches(&self, pc: u32, cell: CellId) -> bool {
        self.touched[pc as usize].contains(&cell)
    }

    /// For a read or a spurious event that can be reached.
    pub(super) fn constants_at(&self, pc: u32) -> Option<&Constants> {
        let all = self.constants.get_or_init(|| {
            let mut all = FxHashMap::default();
            propagate_constants(self.thread, |pc, constants| {
                let op = &self.thread.code[pc].op;
                if op.may_read() || matches!(op, Op::Spurious { .. }) {
                    all.insert(pc as u32, constants.clone());
                }
            });
            all
        });
        all.get(&pc)
    }

    pub(super) fn future(&self, pc: u32) -> &Future {
        let futures = self.futures.get_or_init(|| {
            let spread = |kind: fn(&Op) -> bool| {
                spread_backwards(self.thread, masks(self.thread, &self.touched, kind), |_| false)
            };
            izip!(
                spread(Op::may_read),
                spread(Op::may_write),
                spread(|op| matches!(op, Op::Load { order: Order::Plain, .. })),
                spread(|op| matches!(op, Op::Store { order: Order::Plain, .. })),
            )
            .map(|(reads, writes, plain_reads, plain_writes)| Future {
                reads,
                writes,
                plain_reads,
                plain_writes,
            })
            .collect()
        });
        &futures[pc as usize]
    }

    /// The most reads and writes of `cell` that the thread can make from `pc` on, if there is a most.
    pub(super) fn accesses_left(&self, pc: u32, cell: CellId) -> Option<usize> {
        let by_cell = self.counts.get_or_init(|| vec![OnceLock::new(); self.cells]);
        let count = by_cell[cell].get_or_init(|| self.count(cell))[pc as usize];
        (count <= MOST_COUNTED).then_some(count.into())
    }

    fn count(&self, cell: CellId) -> Vec<u8> {
        let mut counts = vec![0; self.thread.code.len() + 1];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (pc, Instruction { op, .. }) in self.thread.code.iter().enumerate().rev() {
                let later = op.successors(pc as u32).map(|next| counts[next as usize]).max().unwrap_or(0);
                let own = if self.touched[pc].contains(&cell) {
                    u8::from(op.may_read()) + u8::from(op.may_write())
                } else {
                    0
                };
                let all = (later + own).min(MOST_COUNTED + 1);
                changed |= std::mem::replace(&mut counts[pc], all) != all;
            }
        }
        counts
    }
}

/// The cells of each instruction that is of a `kind`.
fn masks(thread: &Thread, touched: &[Range<CellId>], kind: fn(&Op) -> bool) -> Vec<CellMask> {
    let cells = thread
        .code
        .iter()
        .zip(touched)
        .map(|(each, cells)| if kind(&each.op) { cells.clone() } else { 0..0 });
    cells.map(CellMask::of).chain([CellMask::default()]).collect()
}

fn overtaking(thread: &Thread, mut writes: Vec<CellMask>) -> Vec<CellMask> {
    let mut all_reads_return = true;
    for (instruction, cells) in thread.code.iter().zip(&mut writes) {
        match instruction.op {
            Op::Store { order, .. }
            | Op::Rmw { order, .. }
            | Op::Cas { order, .. }
            | Op::StoreExclusive { order, .. }
                if order.releases() =>
            {
                *cells = CellMask::default();
            }
            _ => {}
        }
        all_reads_return &= !matches!(instruction.op, Op::Rmw { dst: None, .. } | Op::Cas { dst: None, .. });
    }
    spread_backwards(thread, writes, |op| match *op {
        Op::Fence(Fence::Barrier { before, after: Accesses::Writes | Accesses::All }) => {
            before == Accesses::All || before == Accesses::Reads && all_reads_return
        }
        _ => *op == Op::Fence(Fence::Tso),
    })
}

/// Adds to each instruction's cells those of the instructions that it leads to, up to a `barrier`.
fn spread_backwards(
    thread: &Thread,
    mut cells: Vec<CellMask>,
    barrier: impl Fn(&Op) -> bool,
) -> Vec<CellMask> {
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (pc, instruction) in thread.code.iter().enumerate().rev().filter(|(_, each)| !barrier(&each.op)) {
            let mut all = cells[pc];
            instruction.op.successors(pc as u32).for_each(|next| all |= cells[next as usize]);
            changed |= std::mem::replace(&mut cells[pc], all) != all;
        }
    }
    cells
}
