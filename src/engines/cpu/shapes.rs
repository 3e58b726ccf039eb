//! Cells for a simulation, which cannot start again to learn what is shared.
//!
//! Whatever a second thread could touch counts as shared. Each address and width gets a cell when it is first used,
//! so the cells of one word may overlap.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::sharing::{Cell, CellId};
use crate::program::Width;

/// The number of eight aligned bytes, in the order of their first use.
pub(crate) type WordId = u32;

const WORDS_PER_PAGE: u64 = 64;
const NONE: CellId = CellId::MAX;

#[derive(Clone, Copy, Debug)]
struct Link {
    word: WordId,
    /// The cells of a word make a ring.
    next: CellId,
}

#[derive(Debug, Default)]
pub(super) struct Shapes {
    /// A cell of each word.
    pages: FxHashMap<u64, Box<[CellId; WORDS_PER_PAGE as usize]>>,
    links: Vec<Link>,
    pub words: WordId,
}

impl Shapes {
    /// For an aligned access of up to 8 bytes.
    #[inline]
    pub(super) fn cell(&mut self, cells: &mut Vec<Cell>, address: u64, bytes: u64) -> Range<CellId> {
        let cell = Cell { address, width: Width::from_bytes(bytes).unwrap_or(Width::U8), is_half: false };
        let id = self.find(cells, cell).unwrap_or_else(|| self.add(cells, cell));
        id..id + 1
    }

    /// For one of 16.
    pub(super) fn pair(&mut self, cells: &mut Vec<Cell>, address: u64) -> Range<CellId> {
        let [low, high] =
            [address, address + 8].map(|address| Cell { address, width: Width::U64, is_half: true });
        let first = self.find(cells, low).unwrap_or_else(|| [low, high].map(|it| self.add(cells, it))[0]);
        first..first + 2
    }

    #[inline]
    pub(super) fn word(&self, cell: CellId) -> WordId {
        self.links[cell as usize].word
    }

    /// The other cells of its word.
    #[inline]
    pub(super) fn siblings(&self, cell: CellId) -> impl Iterator<Item = CellId> + '_ {
        let next = move |it: &CellId| Some(self.links[*it as usize].next).filter(|&next| next != cell);
        std::iter::successors(next(&cell), next)
    }

    /// A cell of the word at `address`, if that has been used.
    #[inline]
    pub(super) fn any(&self, address: u64) -> Option<CellId> {
        let page = self.pages.get(&(address / 8 / WORDS_PER_PAGE))?;
        Some(page[(address / 8 % WORDS_PER_PAGE) as usize]).filter(|&cell| cell != NONE)
    }

    #[inline]
    fn find(&self, cells: &[Cell], wanted: Cell) -> Option<CellId> {
        let first = self.any(wanted.address)?;
        std::iter::once(first).chain(self.siblings(first)).find(|&cell| cells[cell as usize] == wanted)
    }

    fn add(&mut self, cells: &mut Vec<Cell>, cell: Cell) -> CellId {
        let (id, word) = (cells.len() as CellId, cell.address / 8);
        let page = self.pages.entry(word / WORDS_PER_PAGE).or_insert_with(|| Box::new([NONE; _]));
        let link = match &mut page[(word % WORDS_PER_PAGE) as usize] {
            first @ &mut NONE => {
                (*first, self.words) = (id, self.words + 1);
                Link { word: self.words - 1, next: id }
            }
            &mut first => {
                let first = &mut self.links[first as usize];
                Link { word: first.word, next: std::mem::replace(&mut first.next, id) }
            }
        };
        self.links.push(link);
        cells.push(cell);
        id
    }
}
