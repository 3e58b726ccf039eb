//! Shared memory, as the last few writes to each word and their times.
//!
//! A read at some time sees the last write until then, or a later one of its own thread. A write may take any time
//! that changes nothing for the reads so far.

use smallvec::{SmallVec, smallvec};

use crate::engines::cpu::{ThreadId, Time, WordId};

/// Older writes are merged into the word's first value, and no read can miss them any more.
const MOST_WRITES: usize = 16;
const NOBODY: u8 = u8::MAX;

/// Some bytes of a word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub word: WordId,
    /// A bit for each.
    pub bytes: u8,
}

impl Place {
    fn shift(self) -> u32 {
        8 * self.bytes.trailing_zeros()
    }

    fn halves(self) -> impl Iterator<Item = usize> {
        (0..2).filter(move |half| self.bytes >> (4 * half) & 0xf != 0)
    }
}

#[derive(Clone, Copy, Debug)]
struct Written {
    /// At their place in the word.
    bits: u64,
    /// A bit for each thread that has read it or written it.
    known: u64,
    time: Time,
    /// For each half of the word: nothing may be written there between `time` and this.
    until: [Time; 2],
    bytes: u8,
    writer: u8,
}

impl Written {
    fn is_by(&self, thread: ThreadId) -> bool {
        usize::from(self.writer) == thread
    }

    fn is_known(&self, thread: ThreadId) -> bool {
        self.known >> thread & 1 != 0
    }

    fn hold(&mut self, place: Place, until: Time) {
        place.halves().for_each(|half| self.until[half] = self.until[half].max(until));
    }
}

/// What a thread's next read must see, and what it may.
#[derive(Default)]
pub(super) struct Prospect {
    /// It can be no earlier, or it would miss what its thread has read.
    pub earliest: Time,
    /// That of its thread's own last write, unless it has seen a later one.
    pub own: Time,
    /// The times of the writes after those.
    pub unknown: SmallVec<[Time; 8]>,
}

/// Each word's writes are sorted by time, and the first has all its bytes.
#[derive(Default)]
pub(super) struct Memory(Vec<SmallVec<[Written; 2]>>);

impl Memory {
    #[inline]
    pub(super) fn has(&self, word: WordId) -> bool {
        self.0.get(word as usize).is_some_and(|writes| !writes.is_empty())
    }

    pub(super) fn start(&mut self, word: WordId, bits: u64) {
        self.0.resize_with(self.0.len().max(word as usize + 1), SmallVec::new);
        self.0[word as usize] = smallvec![Written {
            bits,
            known: u64::MAX,
            time: 0,
            until: [0; 2],
            bytes: u8::MAX,
            writer: NOBODY
        }];
    }

    #[inline]
    fn writes(&self, place: Place) -> impl DoubleEndedIterator<Item = &Written> {
        self.0[place.word as usize].iter().filter(move |it| it.bytes & place.bytes != 0)
    }

    #[inline]
    pub(super) fn survey(&self, place: Place, thread: ThreadId, prospect: &mut Prospect) {
        let mut open = place.bytes;
        for written in self.writes(place).rev() {
            if open == 0 {
                break;
            } else if written.bytes & open == 0 {
            } else if written.is_known(thread) {
                let bound = if written.is_by(thread) { &mut prospect.own } else { &mut prospect.earliest };
                (*bound, open) = (written.time.max(*bound), open & !written.bytes);
            } else {
                prospect.unknown.push(written.time);
            }
        }
    }

    /// The value at `time`. No write may change it `until` then.
    #[inline]
    pub(super) fn read(&mut self, place: Place, thread: ThreadId, time: Time, until: Time) -> u64 {
        let (mut open, mut bits) = (place.bytes, 0);
        for written in self.0[place.word as usize].iter_mut().rev() {
            if written.bytes & open != 0 && (written.time <= time || written.is_by(thread)) {
                bits |= written.bits & mask(written.bytes & open);
                open &= !written.bytes;
                written.known |= 1 << thread;
                written.hold(place, until);
                if open == 0 {
                    break;
                }
            }
        }
        bits >> place.shift()
    }

    /// The value after every write.
    #[inline]
    pub(super) fn last_value(&self, place: Place) -> u64 {
        let (mut open, mut bits) = (place.bytes, 0);
        for written in self.writes(place).rev() {
            bits |= written.bits & mask(written.bytes & open);
            open &= !written.bytes;
            if open == 0 {
                break;
            }
        }
        bits >> place.shift()
    }

    #[inline]
    pub(super) fn last_time(&self, place: Place) -> Time {
        self.writes(place).next_back().map_or(0, |written| written.time)
    }

    /// The bytes of a word's last write, unless the thread knows of that.
    pub(super) fn unknown_last(&self, word: WordId, thread: ThreadId) -> Option<Place> {
        let last = self.0.get(word as usize)?.last().filter(|last| !last.is_known(thread))?;
        Some(Place { word, bytes: last.bytes })
    }

    /// The time of the first write after `time` that is not the thread's own.
    #[inline]
    pub(super) fn rival(&self, place: Place, thread: ThreadId, time: Time) -> Option<Time> {
        let later = self.writes(place).rev().take_while(|written| written.time > time);
        later.filter(|written| !written.is_by(thread)).last().map(|written| written.time)
    }

    /// The first time from `wanted` on at which a thread can write all these places.
    #[inline]
    pub(super) fn slot(&self, places: &[Place], thread: ThreadId, mut wanted: Time) -> Time {
        loop {
            let time = places.iter().fold(wanted, |wanted, &place| self.slot_at(place, thread, wanted));
            if time == wanted || places.len() == 1 {
                return time;
            }
            wanted = time;
        }
    }

    fn slot_at(&self, place: Place, thread: ThreadId, wanted: Time) -> Time {
        let known = self.writes(place).rfind(|written| written.is_known(thread));
        let mut time = wanted.max(known.map_or(0, |written| written.time));
        for written in self.writes(place) {
            if written.time > time {
                break;
            }
            time = time.max(place.halves().fold(written.time, |end, half| end.max(written.until[half])) + 1);
        }
        time
    }

    /// `time` must be a slot. The write of an update gives the time up to which its `read` saw everything.
    #[inline]
    pub(super) fn write(
        &mut self,
        place: Place,
        thread: ThreadId,
        time: Time,
        bits: u64,
        read: Option<Time>,
    ) {
        let writes = &mut self.0[place.word as usize];
        let position = writes.iter().rposition(|written| written.time <= time).map_or(0, |it| it + 1);
        if let Some(read) = read {
            let mut open = place.bytes;
            for written in writes[..position].iter_mut().rev() {
                if written.bytes & open != 0 {
                    written.hold(place, time);
                    open &= if written.time <= read { !written.bytes } else { u8::MAX };
                }
            }
        }
        let (bits, bytes, writer) = (bits << place.shift(), place.bytes, thread as u8);
        writes.insert(position, Written { bits, known: 1 << thread, time, until: [0; 2], bytes, writer });
        if writes.len() > MOST_WRITES {
            let (second, first) = (writes.remove(1), &mut writes[0]);
            first.bits = first.bits & !mask(second.bytes) | second.bits & mask(second.bytes);
            first.until = [0, 1].map(|half| first.until[half].max(second.until[half]));
            first.time = second.time;
        }
    }
}

/// All the bits of these bytes.
#[inline]
fn mask(bytes: u8) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|byte| if bytes >> byte & 1 == 0 { 0 } else { u8::MAX }))
}
