//! The memory that a thread has written for itself. Copying it is cheap: pages are shared until they change.

use std::rc::Rc;

use itertools::{EitherOrBoth, Itertools};

use super::action::Life;
use super::doubts::Hypothesis;
use super::layout::ThreadId;
use super::value::{Doubt, Value};
use super::views::{View, Views};

pub(super) const PAGE_BYTES: u64 = 64;
const BYTES: usize = PAGE_BYTES as usize;
const PAGES: usize = 8;
const CHUNK_BYTES: u64 = PAGE_BYTES * PAGES as u64;

#[derive(Clone, Debug)]
pub(super) struct Page {
    pub bytes: [u8; BYTES],
    /// A bit for each byte.
    pub unwritten: u64,
    /// The block after this page has been freed.
    pub freed: bool,
    /// A bit for each byte that has a view, and for each that has a doubt.
    viewed: u64,
    doubted: u64,
    /// Whose events the views name. To any other thread there are none.
    owner: ThreadId,
    views: [View; BYTES],
    /// One for each four bytes.
    causes: [Option<Hypothesis>; BYTES / 4],
}

#[inline]
fn mask(offset: usize, bytes: usize) -> u64 {
    ((1 << bytes) - 1) << offset
}

impl Page {
    pub(super) fn new(bytes: [u8; BYTES], unwritten: u64) -> Page {
        let (views, causes) = ([View::EMPTY; BYTES], [None; BYTES / 4]);
        Page { bytes, unwritten, freed: false, viewed: 0, doubted: 0, owner: ThreadId::MAX, views, causes }
    }

    #[inline]
    pub(super) fn word(&self, address: u64) -> u64 {
        u64::from_le_bytes(self.bytes.as_chunks::<8>().0[(address % PAGE_BYTES / 8) as usize])
    }

    /// Up to 8 bytes, which lie within one aligned word.
    #[inline]
    pub(super) fn load(
        &self,
        views: &mut Views,
        thread: ThreadId,
        address: u64,
        bytes: usize,
    ) -> (Value, Life) {
        let offset = (address % PAGE_BYTES) as usize;
        let (word, mask) = (self.word(address), mask(offset, bytes));
        let mut value = Value::from(word >> (offset % 8 * 8) & u64::MAX >> (64 - 8 * bytes));
        if self.viewed & mask != 0 && self.owner == thread {
            for at in (offset..offset + bytes).filter(|at| self.viewed >> at & 1 != 0) {
                value.view = views.union(value.view, self.views[at]);
            }
        }
        if self.doubted & mask != 0 {
            let doubted = (offset..offset + bytes).filter(|at| self.doubted >> at & 1 != 0);
            let cause = doubted.map(|at| self.causes[at / 4]).max().flatten();
            value.doubt = Doubt { cause, bytes: ((self.doubted & mask) >> offset) as u8 };
        }
        (value, if self.unwritten & mask == mask { Life::Unwritten } else { Life::Written })
    }

    #[inline]
    pub(super) fn store(&mut self, thread: ThreadId, address: u64, bytes: usize, value: Value) {
        let offset = (address % PAGE_BYTES) as usize;
        let mask = mask(offset, bytes);
        let word = &mut self.bytes.as_chunks_mut::<8>().0[offset / 8];
        let (bits, shift) = (u64::MAX >> (64 - 8 * bytes), offset % 8 * 8);
        *word = (u64::from_le_bytes(*word) & !(bits << shift) | (value.bits & bits) << shift).to_le_bytes();
        if self.owner != thread {
            (self.owner, self.viewed) = (thread, 0);
        }
        self.unwritten &= !mask;
        self.viewed &= !mask;
        self.doubted &= !mask;
        if value.view != View::EMPTY {
            self.viewed |= mask;
            self.views[offset..offset + bytes].fill(value.view);
        }
        if value.doubt.bytes != 0 {
            self.doubt(address, bytes, value.doubt);
        }
    }

    pub(super) fn doubt(&mut self, address: u64, bytes: usize, doubt: Doubt) {
        let offset = (address % PAGE_BYTES) as usize;
        self.doubted |= u64::from(doubt.bytes) << offset & mask(offset, bytes);
        self.causes[offset / 4..(offset + bytes).div_ceil(4)].fill(doubt.cause);
    }
}

type Chunk = [Option<Rc<Page>>; PAGES];

#[derive(Clone, Debug, Default)]
pub(super) struct Private {
    /// Sorted by address.
    chunks: Vec<(u64, Rc<Chunk>)>,
    pages: u32,
}

impl Private {
    #[inline]
    fn find(&self, address: u64) -> (Result<usize, usize>, usize) {
        let chunk = self.chunks.binary_search_by_key(&(address / CHUNK_BYTES), |(number, _)| *number);
        (chunk, (address / PAGE_BYTES) as usize % PAGES)
    }

    #[inline]
    pub(super) fn page(&self, address: u64) -> Option<&Rc<Page>> {
        let (chunk, page) = self.find(address);
        self.chunks[chunk.ok()?].1[page].as_ref()
    }

    /// `fresh` gives the page as it was before this thread wrote to it.
    #[inline]
    pub(super) fn page_mut(&mut self, address: u64, fresh: impl FnOnce() -> Rc<Page>) -> &mut Page {
        let (chunk, page) = self.find(address);
        let chunk = chunk.unwrap_or_else(|place| {
            self.chunks.insert(place, (address / CHUNK_BYTES, Rc::default()));
            place
        });
        let slot = &mut Rc::make_mut(&mut self.chunks[chunk].1)[page];
        self.pages += u32::from(slot.is_none());
        Rc::make_mut(slot.get_or_insert_with(fresh))
    }

    pub(super) fn bytes(&self) -> u64 {
        u64::from(self.pages) * PAGE_BYTES
    }

    /// Each page, with its address.
    pub(super) fn pages(&self) -> impl Iterator<Item = (u64, &Rc<Page>)> {
        self.chunks.iter().flat_map(|(number, chunk)| {
            let addresses = (number * CHUNK_BYTES..).step_by(BYTES);
            addresses.zip(chunk.iter()).filter_map(|(address, page)| Some((address, page.as_ref()?)))
        })
    }

    /// The addresses of the pages that may differ.
    pub(super) fn changed<'a>(&'a self, other: &'a Private) -> impl Iterator<Item = u64> + 'a {
        let pairs = self.chunks.iter().merge_join_by(&other.chunks, |a, b| a.0.cmp(&b.0));
        let differing =
            pairs.filter(|pair| !matches!(pair, EitherOrBoth::Both(a, b) if Rc::ptr_eq(&a.1, &b.1)));
        differing.flat_map(|pair| {
            let number = pair.as_ref().into_left().0;
            let (a, b) = pair.left_and_right();
            let page = |chunk: Option<&(u64, Rc<Chunk>)>, at: usize| chunk?.1[at].as_ref().map(Rc::as_ptr);
            let changed = (0..PAGES).filter(move |&at| page(a, at) != page(b, at));
            changed.map(move |at| number * CHUNK_BYTES + at as u64 * PAGE_BYTES)
        })
    }
}
