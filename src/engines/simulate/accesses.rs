//! Gives each read, write and choice of a run its answer.
//!
//! Left alone, a read sees the last write and a write comes last, which is an interleaving. Anything else is a
//! *deviation*, which shrinking can take away.

use std::hash::BuildHasher;

use fastrand::Rng;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::hang::Watcher;
use super::log::{Access, Deed, Entry, Kind};
use super::memory::{Place, Prospect};
use super::run::{Run, Thread, Went};
use super::schedule::Wait;
use super::temper::{Moment, Odds, spread};
use crate::engines::cpu::{self, Cell, Choice, Context, Crash, Form, Piece, Read, Time, WordId, Write};
use crate::program::{Chance, Width};

/// A pause lasts up to 2 to the power of this many paces.
const PAUSE_BITS: u32 = 14;
/// A `free` tries to overtake the writes to so many of its block's first bytes.
const OVERTAKEN_BYTES: u64 = 1 << 16;

/// A thread's last visit to one place in the code.
#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    address: u64,
    bits: u64,
    /// How many in a row had this address.
    visits: u32,
}

/// When a read took effect.
#[derive(Clone, Copy, Default)]
pub(super) struct Timing {
    pub time: Time,
    /// That of the last write of its own thread that it may have seen.
    pub own: Time,
    pub is_stale: bool,
    pub word: WordId,
}

impl Timing {
    /// It saw every write until then.
    fn horizon(self) -> Time {
        self.time.max(self.own)
    }
}

/// An action that is being answered.
struct Visit {
    context: Context,
    moment: Moment,
    address: u64,
    last: Option<Site>,
}

impl Run<'_, '_> {
    /// It gives a wait if the thread makes a pause first.
    pub(super) fn read(&mut self, thread: &mut Thread, Read { piece, .. }: Read) -> Went<Option<Wait>> {
        let (cell, places) = self.places(thread, &piece)?;
        let (visit, is_update) = (self.visit(thread, cell.address), piece.form != Form::Ordinary);
        if let Some(pause) = self.pause(thread, &visit) {
            return Ok(Some(pause));
        }
        if !piece.continues {
            let earliest = self.world.views.time(piece.before, false).max(thread.born);
            let mut prospect = Prospect { earliest, ..Prospect::default() };
            places.iter().for_each(|&place| self.memory.survey(place, thread.id, &mut prospect));
            self.now = self.now.max(prospect.earliest);
            let (mut time, own) =
                (prospect.unknown.iter().copied().fold(prospect.earliest, Time::max), prospect.own);
            // An update that missed a write before its thread's own could not be put right after both.
            let earliest = if is_update { prospect.earliest.max(own) } else { prospect.earliest };
            let may_miss = !std::mem::take(&mut thread.retries) && earliest < time;
            let stale = may_miss.then(|| self.tempt(self.temper.stale, visit.moment)).flatten();
            let is_stale = stale.is_some();
            if let Some(mut random) = stale {
                let others = prospect.unknown.into_iter().filter(|&it| earliest < it && it < time);
                let others: SmallVec<[Time; 8]> = others.collect();
                time = random.choice(others).filter(|_| random.bool()).unwrap_or(earliest);
            }
            thread.read = Timing { time, own, is_stale, word: places[0].word };
        }
        if piece.form == Form::Exclusive {
            thread.reserved[half(cell.address)] = thread.read;
        }
        let Timing { time, own, is_stale, .. } = thread.read;
        let bits = self.memory.read(places[0], thread.id, time, if is_update { time.max(own) } else { time });
        self.watcher.iter_mut().for_each(|watcher| watcher.read(thread.id, places[0]));
        thread.stamps.add(false, time);
        let deed = Deed::Access(Access { own, ..access(Kind::Read, cell, &piece, bits, time) });
        self.conclude(thread, &visit, deed, is_stale && !piece.continues);
        Ok(None)
    }

    pub(super) fn write(&mut self, thread: &mut Thread, write: Write) -> Went<Option<Wait>> {
        let Write { piece, datum, paired, .. } = write;
        let (cell, places) = self.places(thread, &piece)?;
        let visit = self.visit(thread, cell.address);
        if let Some(pause) = self.pause(thread, &visit) {
            return Ok(Some(pause));
        }
        let earliest = self.world.views.time(piece.before, true).max(thread.born) + 1;
        self.now = self.now.max(earliest);
        if datum.life.is_freed() {
            return self.free(thread, &visit, access(Kind::Free, cell, &piece, 0, earliest)).map(|()| None);
        }
        let is_exclusive = piece.form == Form::Exclusive;
        let read = |address| if is_exclusive { thread.reserved[half(address)] } else { thread.read };
        let reads = paired.map(|_| [cell.address, cell.address + 8].map(read));
        let mut overtakes = false;
        if !piece.continues {
            let last = places.iter().map(|&place| self.memory.last_time(place)).fold(0, Time::max);
            let early = match &reads {
                Some(reads) => {
                    let reads = &reads[..places.len()];
                    let rivals = places
                        .iter()
                        .zip(reads)
                        .filter_map(|(&it, read)| self.memory.rival(it, thread.id, read.horizon()));
                    let after = reads.iter().map(|read| read.horizon()).fold(earliest, Time::max);
                    match rivals.min().map(|rival| (self.memory.slot(&places, thread.id, after), rival)) {
                        Some((time, rival)) if time >= rival || !reads.iter().any(|read| read.is_stale) => {
                            self.retract(thread, is_exclusive);
                            return Ok(None);
                        }
                        early => early.map(|(time, _)| time),
                    }
                }
                None if earliest < last => {
                    let wanted = self.tempt(self.temper.overtaking, visit.moment);
                    let wanted =
                        wanted.map(|mut it| if it.bool() { earliest } else { it.u32(earliest..last) });
                    wanted.map(|it| self.memory.slot(&places, thread.id, it)).filter(|&time| time < last)
                }
                None => None,
            };
            overtakes = early.is_some() && reads.is_none();
            thread.written = early.unwrap_or_else(|| {
                let wanted = self.temper.time(visit.moment, earliest, self.now, self.steps);
                self.memory.slot(&places, thread.id, wanted.max(last))
            });
        }
        let (place, time, old) = (places[0], thread.written, self.memory.last_value(places[0]));
        self.memory.write(place, thread.id, time, datum.bits, reads.map(|[read, _]| read.horizon()));
        if old != datum.bits {
            self.schedule.wake(|wait| wait == Wait::Change(place.word));
            self.watcher.iter_mut().for_each(|watcher| watcher.changed(thread.id, place, old));
        }
        thread.stamps.add(true, time);
        let is_blind = piece.form != Form::Ordinary && paired.is_none();
        let deed = Deed::Access(Access { is_blind, ..access(Kind::Write, cell, &piece, datum.bits, time) });
        self.conclude(thread, &visit, deed, overtakes);
        Ok(None)
    }

    /// The interpreter fails any later use of the block. An earlier write of another thread may still come too late.
    fn free(&mut self, thread: &mut Thread, visit: &Visit, header: Access) -> Went {
        let block = self.world.block_after(header.address);
        let overtaken = |address: u64| {
            let place = self.memory.unknown_last(self.world.word_at(address)?, thread.id)?;
            let time = self.memory.slot(&[place], thread.id, header.time);
            let address = address + u64::from(place.bytes.trailing_zeros());
            let width = Width::from_bytes(place.bytes.count_ones().into())?;
            (time < self.memory.last_time(place)).then_some(Access { address, width, time, ..header })
        };
        let mut words = (block.start..block.end.min(block.start + OVERTAKEN_BYTES)).step_by(8);
        let overtaking = self.may_deviate(visit.moment).then(|| words.find_map(overtaken)).flatten();
        let Some(access) = overtaking else {
            thread.stamps.add(true, header.time);
            self.conclude(thread, visit, Deed::Access(header), false);
            return Ok(());
        };
        let ending = self.crash(thread, Crash::UseAfterFree, true);
        self.conclude(thread, visit, Deed::Access(access), true);
        Err(ending)
    }

    /// There is no room for an update's write. A store-exclusive then fails, and any other update starts again.
    fn retract(&mut self, thread: &mut Thread, is_exclusive: bool) {
        for _ in 0..thread.runner.retract(is_exclusive) {
            let last = self.log.iter().rposition(|entry| entry.thread() == thread.id);
            last.into_iter().for_each(|last| _ = self.log.remove(last));
        }
        thread.retries = true;
        self.watcher.iter_mut().for_each(Watcher::stumble);
        self.advance(thread);
    }

    pub(super) fn choose(&mut self, thread: &mut Thread, choice: Choice) {
        let visit = self.visit(thread, 0);
        let is_doomed = matches!(choice, Choice::Spurious(_)) && std::mem::take(&mut thread.retries);
        let tempted = || self.tempt(self.temper.spurious, visit.moment).is_some();
        let (answer, deviates) = match choice {
            Choice::Among(count) => (Rng::with_seed(visit.moment.id).u64(..count), false),
            Choice::Pretence => (0, false),
            Choice::Spurious(Chance::Failure) if is_doomed => (1, false),
            Choice::Spurious(Chance::Failure | Chance::Wake) if tempted() => (1, true),
            Choice::Spurious(Chance::Failure | Chance::Wake) => (0, false),
            // Machines do make the progress that the architecture does not promise.
            Choice::Spurious(Chance::Progress) => ((!is_doomed).into(), false),
            Choice::Spurious(Chance::Timeout) => ((self.watcher.is_some() || tempted()).into(), false),
        };
        match (&mut self.watcher, choice) {
            (Some(watcher), Choice::Among(_)) => watcher.give_up(),
            (Some(watcher), _) if is_doomed => watcher.stumble(),
            _ => {}
        }
        self.conclude(thread, &visit, Deed::Choice(answer), deviates);
    }

    /// The piece's cell, and the bytes of all the pieces that are left of its access.
    #[inline]
    fn places(&mut self, thread: &Thread, piece: &Piece) -> Went<(Cell, SmallVec<[Place; 2]>)> {
        let first = self.world.cells()[piece.cell as usize];
        let owner = cpu::owner(first.address).filter(|&owner| owner != thread.id);
        if owner.and_then(|owner| self.ends.get(&owner)).is_some_and(|(exit, _)| !exit.ends_process) {
            return Err(self.crash(thread, Crash::DeadStack, false));
        }
        let place = |id| {
            let (cell, word) = (self.world.cells()[id as usize], self.world.word_of(id));
            if !self.memory.has(word) {
                self.memory.start(word, thread.runner.first_word(self.world, cell.address));
            }
            Place { word, bytes: cell.bytes() }
        };
        Ok((
            first,
            (piece.cell..=piece.cell + u32::from(piece.is_part && !piece.continues)).map(place).collect(),
        ))
    }

    #[inline]
    fn visit(&self, thread: &Thread, address: u64) -> Visit {
        let context = thread.runner.context(self.world);
        let last = thread.sites.get(&context).copied().filter(|last| last.address == address);
        let (site, visits) = (FxBuildHasher.hash_one(context), last.map_or(0, |last| last.visits));
        let id =
            Rng::with_seed(FxBuildHasher.hash_one((self.seed, thread.id, site, address, visits))).u64(..);
        Visit { context, moment: Moment { site, id }, address, last }
    }

    #[inline]
    fn pause(&mut self, thread: &mut Thread, visit: &Visit) -> Option<Wait> {
        let may_pause = !thread.is_rested && !thread.is_midway() && self.watcher.is_none();
        let mut random = self.temper.pause.hit(visit.moment).filter(|_| may_pause)?;
        // Each makes the next less likely, or a long run would have little else.
        (random.u32(..=thread.pauses / 2) == 0).then(|| {
            (thread.pauses, thread.is_rested) = (thread.pauses + 1, true);
            Wait::Pause(self.paces + u64::from(spread(&mut random, PAUSE_BITS)))
        })
    }

    fn may_deviate(&self, moment: Moment) -> bool {
        self.watcher.is_none() && self.wanted.only.is_none_or(|only| only.contains(&moment.id))
    }

    #[inline]
    fn tempt(&self, odds: Odds, moment: Moment) -> Option<Rng> {
        odds.hit(moment).filter(|_| self.may_deviate(moment))
    }

    /// Notes whether the thread has done something new, and answers it.
    #[inline]
    fn conclude(&mut self, thread: &mut Thread, visit: &Visit, deed: Deed, deviates: bool) {
        let bits = if let Deed::Access(access) = deed { access.bits } else { 0 };
        let repeats = visit.last.is_some_and(|last| last.bits == bits);
        // A spin may count its turns on its own stack.
        let is_count = visit.last.is_some() && cpu::owner(visit.address) == Some(thread.id);
        if repeats || is_count {
            (thread.repeats, self.stalled) =
                (thread.repeats.saturating_add(repeats.into()), self.stalled + u64::from(repeats));
        } else {
            (thread.repeats, self.stalled) = (0, 0);
        }
        self.paces += u64::from(matches!(deed, Deed::Access(it) if it.form == Form::Ordinary || !repeats));
        let visits = visit.last.map_or(1, |last| last.visits.wrapping_add(1));
        thread.sites.insert(visit.context, Site { address: visit.address, bits, visits });
        self.deviations.extend(deviates.then_some(visit.moment));
        self.answer(thread, Entry { thread: thread.id as u8, deed, deviates, repeats });
    }
}

/// Which of two aligned words has this address.
fn half(address: u64) -> usize {
    (address / 8 % 2) as usize
}

fn access(kind: Kind, cell: Cell, piece: &Piece, bits: u64, time: Time) -> Access {
    let Piece { order, form, continues, .. } = *piece;
    Access {
        kind,
        address: cell.address,
        width: cell.width,
        bits,
        order,
        form,
        continues,
        is_blind: false,
        time,
        own: 0,
    }
}
