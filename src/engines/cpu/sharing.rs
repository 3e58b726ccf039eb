//! Which memory is shared, as learnt from the accesses of every execution so far.
//!
//! Four bytes are private while they have one writer at most, and every other thread that touches them either
//! was created after its writes or was joined before them. The end of a heap block or a stack is a write
//! to all of it, and to C so is the start of a block. What is learnt takes effect in the next round, so that a thread does the same all through one.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::layout::{self, MOST_BLOCKS, MOST_HEAP_BYTES, MOST_THREADS, Region, ThreadId};
use super::private::PAGE_BYTES;
use crate::program::Width;

/// An index into [`Sharing::cells`].
pub(crate) type CellId = u32;

/// Shared bytes that every access touches wholly or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cell {
    pub address: u64,
    pub width: Width,
    /// In a simulation: it is half of an access of 16 bytes, and the two have consecutive numbers.
    pub is_half: bool,
}

impl Cell {
    /// A bit for each byte of its word that it has.
    #[inline]
    pub(crate) fn bytes(self) -> u8 {
        (u8::MAX >> (8 - self.width.bytes())) << (self.address % 8)
    }
}

/// A thread, at one point of its run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Identity {
    pub thread: ThreadId,
    /// How many it has created.
    pub spawns: u8,
    /// A bit for each that it has joined.
    pub joined: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Birth {
    /// Who created it, after how many others.
    pub parent: Option<(ThreadId, u8)>,
    /// The first thread of its process.
    pub process: ThreadId,
}

/// Who has touched something.
#[derive(Clone, Copy, Debug, Default)]
struct Users {
    /// A bit for each thread.
    all: u64,
    /// The first to write, with its most spawns and fewest joins at any write.
    writer: Option<(u8, u8)>,
    joined: u64,
    contested: bool,
}

impl Users {
    /// Whether this access makes it contested.
    #[inline]
    fn add(&mut self, who: Identity, writes: bool, births: &[Birth]) -> bool {
        let known = self.all >> who.thread & 1 != 0;
        let same_write =
            self.writer == Some((who.thread as u8, who.spawns)) && self.joined & !who.joined == 0;
        !(known && (!writes || same_write) || self.contested) && self.add_new(who, writes, births)
    }

    fn add_new(&mut self, who: Identity, writes: bool, births: &[Birth]) -> bool {
        self.all |= 1 << who.thread;
        match self.writer {
            _ if !writes => {}
            None => (self.writer, self.joined) = (Some((who.thread as u8, who.spawns)), who.joined),
            Some((writer, spawns)) if usize::from(writer) == who.thread => {
                (self.writer, self.joined) =
                    (Some((writer, spawns.max(who.spawns))), self.joined & who.joined);
            }
            Some(_) => self.contested = true,
        }
        if let Some((writer, spawns)) = self.writer.map(|(writer, spawns)| (usize::from(writer), spawns)) {
            let inherits = |thread: ThreadId| {
                let mut line = std::iter::successors(births[thread].parent, |(up, _)| births[*up].parent);
                line.any(|(up, earlier)| up == writer && earlier >= spawns)
            };
            let others = self.all & !self.joined & !(1 << writer);
            self.contested |= (0..births.len()).any(|thread| others >> thread & 1 != 0 && !inherits(thread));
        }
        self.contested
    }
}

/// Eight aligned bytes.
#[derive(Clone, Copy, Debug, Default)]
struct Word {
    halves: [Users; 2],
    /// A bit for each byte before which an access starts or ends.
    cuts: u8,
    /// An access takes both halves at once.
    whole: bool,
    /// In this round: a bit for each byte that is shared, one for each that starts a cell, and the first cell.
    shared: u8,
    starts: u8,
    first: CellId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Request {
    pub bytes: u64,
    pub alignment: u64,
    pub zeroed: bool,
    /// It stays shared after a `fork`.
    pub shared: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub request: Request,
    /// Its writer is who frees it.
    users: Users,
    /// Its writer is who allocates it.
    first_users: Users,
    /// In this round, its start is a write to each of its cells.
    starts_shared: bool,
    /// In this round, its end is a write to each of its cells.
    pub ends_shared: bool,
    pub ever_freed: bool,
    /// In a simulation, a thread has freed it for all.
    pub is_released: bool,
    /// A bit for each thread that frees it in some execution.
    enders: u64,
}

/// Where an access goes.
pub(super) enum Home {
    Private,
    Cells(Range<CellId>),
    /// One half of the word is private.
    Halves,
    /// The cells of this round do not fit it.
    Unsettled,
}

/// Where each block is. All workers of a search have the same.
#[derive(Debug, Default)]
struct Heaps {
    addresses: FxHashMap<(ThreadId, u32, Request), u64>,
    /// How much of each heap is taken, by its start.
    taken: FxHashMap<u64, u64>,
}

impl Heaps {
    fn place(&mut self, thread: ThreadId, number: u32, request: Request) -> Option<u64> {
        if let Some(&address) = self.addresses.get(&(thread, number, request)) {
            return Some(address);
        }
        let heap = layout::heap(thread, request.shared);
        let taken = self.taken.entry(heap).or_default();
        // No page has parts of two blocks.
        let start = (*taken + PAGE_BYTES).checked_next_multiple_of(request.alignment.max(PAGE_BYTES))?;
        let end = start.checked_add(request.bytes);
        *taken = end.filter(|&end| end <= MOST_HEAP_BYTES && self.addresses.len() < MOST_BLOCKS)?;
        self.addresses.insert((thread, number, request), heap + start);
        Some(heap + start)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sharing {
    pub births: Vec<Birth>,
    /// In this round, sorted by address.
    pub cells: Vec<Cell>,
    words: FxHashMap<u64, Box<[Word; 8]>>,
    blocks: BTreeMap<u64, Block>,
    heaps: Arc<Mutex<Heaps>>,
    stacks: SmallVec<[Block; 4]>,
    /// The next round will differ.
    pub learnt: bool,
}

/// Before each block, where nothing else is: its end is written here too.
pub(crate) const HEADER_BYTES: u64 = 8;

impl Sharing {
    /// The thread that is born so. A new `process` is its own first thread.
    pub(super) fn thread(&mut self, parent: Option<(ThreadId, u8)>, process: bool) -> Option<ThreadId> {
        let inherited = parent.map_or(0, |(parent, _)| self.births[parent].process);
        let birth = |thread| Birth { parent, process: if process { thread } else { inherited } };
        let is_it = |(thread, known): (ThreadId, &Birth)| {
            parent.is_some() && known.parent == parent && known.process == birth(thread).process
        };
        self.births.iter().enumerate().position(is_it).or_else(|| {
            let thread = self.births.len();
            (thread < MOST_THREADS).then(|| {
                let request = Request { bytes: 0, alignment: 0, zeroed: false, shared: false };
                self.births.push(birth(thread));
                self.stacks.push(Block::new(request));
                thread
            })
        })
    }

    /// The address of a thread's `number`th block.
    pub(super) fn allocate(&mut self, thread: ThreadId, number: u32, request: Request) -> Option<u64> {
        let address =
            self.heaps.lock().unwrap_or_else(PoisonError::into_inner).place(thread, number, request)?;
        self.blocks.entry(address).or_insert_with(|| Block::new(request));
        Some(address)
    }

    /// The last block that starts at or before `address`.
    pub(super) fn block(&self, address: u64) -> Option<(u64, Block)> {
        self.blocks.range(..=address).next_back().map(|(start, block)| (*start, *block))
    }

    fn object(&mut self, address: u64) -> Option<(&mut Block, &[Birth])> {
        let block = match layout::region(address) {
            Region::Heap => self.blocks.range_mut(..=address).next_back()?.1,
            Region::Stack(thread) | Region::Local(thread) => self.stacks.get_mut(thread)?,
            _ => return None,
        };
        Some((block, &self.births))
    }

    /// Notes that `who` has allocated the block that is `range`, and gives the cells that must hear of it.
    pub(super) fn start(&mut self, who: Identity, range: Range<u64>) -> Range<CellId> {
        let Some((block, births)) = self.object(range.start) else { return 0..0 };
        let (learnt, starts_shared) = (block.first_users.add(who, true, births), block.starts_shared);
        self.learnt |= learnt;
        if starts_shared { self.cells_among(range) } else { 0..0 }
    }

    /// Notes the end of the block or the stack at `address`, and gives the cells among `range` that must hear of it.
    /// While nobody else can touch it, there is no `who`.
    pub(super) fn end(&mut self, who: Option<Identity>, address: u64, range: Range<u64>) -> Range<CellId> {
        let Some((block, births)) = self.object(address) else { return 0..0 };
        block.ever_freed = true;
        let (rivals, ends_shared) = (block.rivals(), block.ends_shared);
        if let Some(who) = who {
            block.users.add(who, true, births);
            block.enders |= 1 << who.thread;
        }
        let learnt = block.rivals() != rivals || block.users.contested != ends_shared;
        self.learnt |= learnt;
        if ends_shared && who.is_some() { self.cells_among(range) } else { 0..0 }
    }

    pub(super) fn release(&mut self, start: u64) {
        self.blocks.entry(start).and_modify(|block| block.is_released = true);
    }

    pub(super) fn cells_among(&self, addresses: Range<u64>) -> Range<CellId> {
        let below = |address| self.cells.partition_point(|cell| cell.address < address) as CellId;
        below(addresses.start)..below(addresses.end)
    }

    fn word(words: &mut FxHashMap<u64, Box<[Word; 8]>>, address: u64) -> &mut Word {
        &mut words.entry(address / PAGE_BYTES).or_default()[(address / 8 % 8) as usize]
    }

    /// Makes these bytes shared from the next round on.
    pub(super) fn share(&mut self, address: u64, bytes: u64) {
        let word = Sharing::word(&mut self.words, address);
        word.cut(address, bytes, true);
        for half in halves(address, bytes) {
            self.learnt |= !std::mem::replace(&mut word.halves[half].contested, true);
        }
    }

    /// Notes an aligned access of up to 8 bytes. One that is not `atomic` may be made in halves.
    #[inline]
    pub(super) fn touch(
        &mut self,
        who: Identity,
        address: u64,
        bytes: u64,
        writes: bool,
        atomic: bool,
    ) -> Home {
        let mut outlives = false;
        if !matches!(layout::region(address), Region::Stack(owner) | Region::Local(owner) if owner == who.thread)
            && let Some((block, births)) = self.object(address)
        {
            let learnt = block.users.add(who, false, births) | block.first_users.add(who, false, births);
            outlives = block.rivals() >> who.thread & 1 != 0;
            self.learnt |= learnt;
        }
        let word = Sharing::word(&mut self.words, address);
        word.cut(address, bytes, atomic);
        let wanted = (u8::MAX >> (8 - bytes)) << (address % 8);
        if word.shared & wanted == 0 {
            for half in halves(address, bytes) {
                let users = &mut word.halves[half];
                self.learnt |= users.add(who, writes, &self.births) || outlives;
                users.contested |= outlives;
            }
            return Home::Private;
        }
        let is_edge = |offset: u64| offset == 8 || (word.starts | !word.shared) >> offset & 1 != 0;
        if word.shared & wanted == wanted && is_edge(address % 8) && is_edge(address % 8 + bytes) {
            let first = word.first + (word.starts & ((1 << (address % 8)) - 1)).count_ones();
            return Home::Cells(first..first + (word.starts & wanted).count_ones());
        }
        if word.shared & wanted != wanted && !atomic {
            return Home::Halves;
        }
        self.learnt = true;
        Home::Unsettled
    }

    /// Lets what was learnt take effect.
    pub(super) fn settle(&mut self) {
        let mut headers = Vec::new();
        for (start, block) in self.blocks.iter_mut().filter(|(_, block)| block.users.contested) {
            block.ends_shared = true;
            headers.push(start - HEADER_BYTES);
        }
        headers.into_iter().for_each(|header| self.share(header, HEADER_BYTES));
        self.blocks.values_mut().for_each(|block| block.starts_shared = block.first_users.contested);
        self.stacks.iter_mut().for_each(|stack| stack.ends_shared = stack.users.contested);

        let mut pages: Vec<u64> = self.words.keys().copied().collect();
        pages.sort_unstable();
        self.cells.clear();
        for page in pages {
            let outliving = self.object(page * PAGE_BYTES).map_or(0, |(block, _)| block.rivals());
            let words = self.words.get_mut(&page).into_iter().flat_map(|words| words.iter_mut());
            for (word, address) in words.zip((page * PAGE_BYTES..).step_by(8)) {
                word.halves.iter_mut().for_each(|users| users.contested |= users.all & outliving != 0);
                word.settle(address, &mut self.cells);
            }
        }
        self.learnt = false;
    }
}

impl Block {
    fn new(request: Request) -> Block {
        let (users, first_users) = Default::default();
        Block {
            request,
            users,
            first_users,
            starts_shared: false,
            ends_shared: false,
            ever_freed: false,
            is_released: false,
            enders: 0,
        }
    }

    /// A bit for each thread whose accesses may race with its start or its end.
    #[inline]
    fn rivals(&self) -> u64 {
        let others = |users: &Users| users.writer.filter(|_| users.contested).map_or(0, |(by, _)| !(1 << by));
        if self.enders.count_ones() > 1 { u64::MAX } else { others(&self.users) | others(&self.first_users) }
    }
}

#[inline]
fn halves(address: u64, bytes: u64) -> Range<usize> {
    (address % 8 / 4) as usize..(address % 8 + bytes).div_ceil(4) as usize
}

impl Word {
    #[inline]
    fn cut(&mut self, address: u64, bytes: u64, atomic: bool) {
        self.cuts |= ((1_u16 | 1 << bytes) << (address % 8)) as u8;
        self.whole |= atomic && bytes == 8;
    }

    fn settle(&mut self, address: u64, cells: &mut Vec<Cell>) {
        let [low, high] = self.halves.map(|users| users.contested);
        self.shared = match (low, high) {
            (false, false) => 0,
            (true, false) if !self.whole => 0x0f,
            (false, true) if !self.whole => 0xf0,
            _ => 0xff,
        };
        (self.first, self.starts) = (cells.len() as CellId, 0);
        let cuts = if self.shared == 0xff { self.cuts } else { self.cuts | 0x10 };
        let mut offset = 0;
        while offset < 8 && self.shared != 0 {
            // The widest aligned cell with no cut inside it.
            let fits = |width: &Width| {
                offset % width.bytes() == 0 && cuts >> offset & (u8::MAX >> (8 - width.bytes())) & !1 == 0
            };
            let width = [Width::U64, Width::U32, Width::U16].into_iter().find(fits).unwrap_or(Width::U8);
            if self.shared >> offset & 1 != 0 {
                self.starts |= 1 << offset;
                cells.push(Cell { address: address + offset, width, is_half: false });
            }
            offset += width.bytes();
        }
    }
}
