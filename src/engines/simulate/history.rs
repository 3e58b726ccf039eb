//! A run's log as an execution graph: cells that never overlap, the order of their writes, and who read which.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::log::{Access, Deed, Entry, Kind};
use crate::engines::cpu::{Form, ThreadId};
use crate::program::Width;

/// An index into the log.
pub(super) type Index = u32;

/// Bytes that every access touches wholly or not at all.
pub(super) struct Lane {
    pub address: u64,
    pub width: Width,
    /// In coherence order, from the initial value on.
    pub values: Vec<Value>,
}

#[derive(Default)]
pub(super) struct Value {
    pub write: Option<Index>,
    pub readers: SmallVec<[Index; 2]>,
}

/// One lane's part of an access, and the position of what it writes or reads.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub lane: u32,
    pub position: u32,
}

#[derive(Clone, Copy, Default)]
struct Word {
    users: u64,
    is_written: bool,
    /// A bit for each byte before which an access starts or ends.
    cuts: u16,
}

pub(super) struct History<'l> {
    pub log: &'l [Entry],
    pub lanes: Vec<Lane>,
    /// By entry, where its pieces start. One of memory that is not shared has none.
    starts: Vec<u32>,
    pieces: Vec<Piece>,
    /// By entry, the next of its thread, or else the join of that.
    next: Vec<Option<Index>>,
    firsts: FxHashMap<ThreadId, Index>,
    /// By the read of an update its write, and the other way.
    pub partners: FxHashMap<Index, Index>,
}

impl<'l> History<'l> {
    /// Words count as shared if one thread writes what another uses, or if their addresses are `named`.
    pub(super) fn new(log: &'l [Entry], named: &FxHashSet<u64>) -> History<'l> {
        let accesses =
            || (0..).zip(log).filter_map(|(index, it): (Index, _)| Some((index, it.thread(), it.access()?)));
        let mut words = FxHashMap::<u64, Word>::default();
        for (_, thread, access) in accesses() {
            let word = words.entry(access.address & !7).or_default();
            word.users |= 1 << thread;
            word.is_written |= access.kind != Kind::Read;
            word.cuts |= (1 | 1 << access.width.bytes()) << (access.address % 8);
        }
        words.retain(|address, word| {
            (word.users.count_ones() > 1 && word.is_written) || named.contains(address)
        });

        let (mut lanes, mut numbers) = (Vec::<Lane>::new(), FxHashMap::default());
        let (mut starts, mut pieces) = (vec![0], Vec::new());
        for (index, entry) in (0..).zip(log) {
            let shared = entry.access().and_then(|access| Some((access, words.get(&(access.address & !7))?)));
            for (access, (address, width)) in
                shared.into_iter().flat_map(|(it, word)| split(it, word.cuts).map(move |part| (it, part)))
            {
                let lane = *numbers.entry(address).or_insert_with(|| {
                    lanes.push(Lane { address, width, values: vec![Value::default()] });
                    lanes.len() as u32 - 1
                });
                let write = (access.kind != Kind::Read).then_some(index);
                lanes[lane as usize].values.extend(write.map(|_| Value { write, ..Value::default() }));
                pieces.push(Piece { lane, position: 0 });
            }
            starts.push(pieces.len() as u32);
        }
        let time =
            |value: &Value| value.write.and_then(|it| log[it as usize].access()).map_or(0, |it| it.time);
        lanes.iter_mut().for_each(|lane| lane.values.sort_by_key(time));

        let (mut reads, mut partners) = (FxHashMap::default(), FxHashMap::<Index, Index>::default());
        for (index, thread, access) in accesses() {
            let key = (thread, access.address, access.form == Form::Exclusive);
            match (access.form, access.kind) {
                (Form::Ordinary, _) => {}
                (_, Kind::Read) => _ = reads.insert(key, index),
                _ => partners
                    .extend(reads.remove(&key).into_iter().flat_map(|read| [(read, index), (index, read)])),
            }
        }
        for (index, thread, access) in accesses() {
            let write =
                partners.get(&index).and_then(|&it| log[it as usize].access()).filter(|it| it.is_blind);
            let times = write.map_or([access.time, access.own], |write| [write.time - 1, 0]);
            for piece in &mut pieces[starts[index as usize] as usize..starts[index as usize + 1] as usize] {
                let values = &mut lanes[piece.lane as usize].values;
                let [due, own] = times.map(|it| values.partition_point(|value| time(value) <= it));
                let is_own = |&it: &usize| {
                    values[it].write.is_some_and(|it| it < index && log[it as usize].thread() == thread)
                };
                let position = (due..own).rfind(is_own).unwrap_or(due - 1);
                values[position].readers.extend((access.kind == Kind::Read).then_some(index));
                piece.position = position as u32;
            }
        }

        let (mut next, mut firsts) = (vec![None; log.len()], FxHashMap::default());
        for (index, entry) in (0..log.len() as Index).zip(log).rev() {
            next[index as usize] = firsts.insert(entry.thread(), index);
            if let Deed::Join { thread, .. } = entry.deed {
                firsts.insert(thread, index);
            }
        }
        History { log, lanes, starts, pieces, next, firsts, partners }
    }

    pub(super) fn entry(&self, index: Index) -> &Entry {
        &self.log[index as usize]
    }

    pub(super) fn pieces(&self, index: Index) -> &[Piece] {
        &self.pieces[self.starts[index as usize] as usize..self.starts[index as usize + 1] as usize]
    }

    /// The value of a piece, and all later ones.
    pub(super) fn values(&self, piece: Piece) -> &[Value] {
        &self.lanes[piece.lane as usize].values[piece.position as usize..]
    }

    /// The entries of its thread after it.
    pub(super) fn following(&self, index: Index) -> impl Iterator<Item = Index> + '_ {
        let next = |it: &Index| {
            self.next[*it as usize].filter(|&next| self.entry(next).thread == self.entry(*it).thread)
        };
        std::iter::successors(next(&index), next)
    }

    /// Whether it is the read of a swap, whose value in the log need not be what it saw.
    pub(super) fn is_blind(&self, index: Index) -> bool {
        self.partners.get(&index).and_then(|&it| self.entry(it).access()).is_some_and(|it| it.is_blind)
    }

    /// The other half of an access of two words.
    pub(super) fn other_half(&self, index: Index) -> Option<Index> {
        let continues = |index: Index| {
            self.log.get(index as usize).and_then(Entry::access).is_some_and(|it| it.continues)
        };
        if continues(index) { Some(index - 1) } else { continues(index + 1).then_some(index + 1) }
    }

    /// The first write of another thread that was made before an access, and takes effect after it.
    pub(super) fn overtaken(&self, index: Index) -> Option<Index> {
        let pieces = self.other_half(index).into_iter().chain([index]).flat_map(|it| self.pieces(it));
        let later = pieces.flat_map(|&piece| &self.values(piece)[1..]).filter_map(|it| it.write);
        later.filter(|&it| it < index && self.entry(it).thread != self.entry(index).thread).min()
    }

    /// A cycle of program order and communication through an instruction, with few reads, if it is on one.
    pub(super) fn cycle(&self, index: Index) -> Option<Vec<Index>> {
        let update = self.partners.get(&index).copied().into_iter().chain([index]);
        let own = update.flat_map(|it| self.other_half(it).into_iter().chain([it])).collect_vec();
        let is_foreign = |(_, to): &(Index, Index)| self.entry(*to).thread != self.entry(index).thread;
        let starts = own.iter().flat_map(|&from| self.effects(from).map(move |(to, _)| (from, to)));
        let (mut queue, mut parents): (VecDeque<_>, _) =
            (starts.filter(is_foreign).collect(), vec![None; self.log.len()]);
        while let Some((from, at)) = queue.pop_front() {
            if own.contains(&at) {
                let back = std::iter::successors(Some(from), |&it| parents[it as usize]);
                return Some(std::iter::once(at).chain(back).collect());
            } else if parents[at as usize].is_some() {
                continue;
            }
            parents[at as usize] = Some(from);
            let child =
                if let Deed::Spawn(child) = self.entry(at).deed { self.firsts.get(&child) } else { None };
            queue.extend(child.map(|&first| (at, first)));
            let read = self.partners.get(&at).copied();
            let near = [self.next[at as usize], self.other_half(at), read]
                .into_iter()
                .flatten()
                .map(|it| (it, true));
            for (to, is_free) in self.effects(at).chain(near) {
                if is_free { queue.push_front((at, to)) } else { queue.push_back((at, to)) }
            }
        }
        None
    }

    /// The accesses that come right after one in its lanes, each with whether both are writes.
    fn effects(&self, index: Index) -> impl Iterator<Item = (Index, bool)> + '_ {
        self.pieces(index).iter().flat_map(move |&piece| {
            let values = self.values(piece);
            let writes = values[0].write == Some(index);
            let readers = values[0].readers.iter().filter(move |_| writes).map(|&read| (read, false));
            readers.chain(values.get(1).and_then(|next| next.write).map(|next| (next, writes)))
        })
    }
}

/// The widest aligned parts of an access that have no cut inside.
fn split(access: &Access, cuts: u16) -> impl Iterator<Item = (u64, Width)> {
    let part = move |address: u64| {
        let fits = |width: &Width| {
            address.is_multiple_of(width.bytes()) && cuts >> (address % 8) & ((1 << width.bytes()) - 2) == 0
        };
        (address, [Width::U64, Width::U32, Width::U16].into_iter().find(fits).unwrap_or(Width::U8))
    };
    let end = access.address + access.width.bytes();
    std::iter::successors(Some(part(access.address)), move |(address, width)| {
        Some(part(address + width.bytes()))
    })
    .take_while(move |(address, _)| *address < end)
}
