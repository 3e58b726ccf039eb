//! The 128-bit values that are only ever accessed whole.
//!
//! Each is two cells. Every model gives both the same coherence order and the same reads-from, so the search
//! chooses only for the low one, and the high one follows. C's models know no other access of two cells.

use super::footprint::Footprint;
use super::memory::Memory;
use crate::engines::model::CellId;
use crate::program::Width;

/// By cell, whether it is the high half of such a value. It is empty if nothing has 128 bits.
#[derive(Default)]
pub(super) struct Pairs(Vec<bool>);

impl Pairs {
    /// Under a model of the language, nothing tears.
    pub(super) fn of<'a, 'b: 'a>(
        memory: &Memory,
        footprints: impl Iterator<Item = &'a Footprint<'b>> + Clone,
        may_tear: bool,
    ) -> Pairs {
        let accesses = || footprints.clone().flat_map(Footprint::accesses);
        if !accesses().any(|(op, ..)| op.is_wide()) {
            return Pairs::default();
        }
        let (mut follows, mut is_split) = (vec![false; memory.cells.len()], vec![false; memory.cells.len()]);
        for (op, cells, is_placed) in accesses() {
            let in_two = memory.cells[cells.clone()].iter().all(|cell| cell.width == Width::U64);
            if op.is_wide() && is_placed && in_two && !(may_tear && op.tears()) {
                cells.skip(1).step_by(2).for_each(|high| follows[high] = true);
            } else {
                is_split[cells].fill(true);
            }
        }
        let is_whole = |high: CellId| follows[high] && !is_split[high] && !is_split[high - 1];
        Pairs((0..follows.len()).map(is_whole).collect())
    }

    #[inline]
    pub(super) fn follows(&self, cell: CellId) -> bool {
        self.0.get(cell) == Some(&true)
    }
}
