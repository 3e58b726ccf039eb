//! RC11 (Lahav, Vafeiadis, Kang, Hur and Dreyer, PLDI 2017), with or without same-thread release sequences.
//!
//! Of its four axioms, COHERENCE is [`Model::view`], ATOMICITY is the explorer's, and NO-THIN-AIR holds
//! because events are added along `sb ∪ rf`. That leaves SC, the acyclicity of `psc`. Since a new
//! event happens before nothing, happens-before among the old ones never changes.
//!
//! An access of 128 bits has two pieces, which the explorer keeps in step. The first stands for both in `psc`.

use super::dag::{Dag, store};
use super::{Bits, EventId, Graph, Kind, Model, Reader, Substitution, Traits};

/// What continues a release sequence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sequences {
    /// Read-modify-writes, and the later stores of the thread that released: C11 to C++17.
    SameThread,
    /// Only read-modify-writes: C++20 (P0982) and Rust.
    UpdatesOnly,
}

pub(super) struct Rc11<const N: usize> {
    sequences: Sequences,
    /// By event: itself, and what happens before it.
    hb: Vec<Bits<N>>,
    /// By write: what happens before a read that acquires it.
    released: Vec<Bits<N>>,
    /// The second pieces of accesses. An event keeps its entry until another takes its number.
    seconds: Bits<N>,
    psc: Dag<N>,
}

impl<const N: usize> Rc11<N> {
    pub(super) fn new(sequences: Sequences) -> Self {
        Rc11 { sequences, hb: Vec::new(), released: Vec::new(), seconds: Bits::EMPTY, psc: Dag::default() }
    }
}

impl<const N: usize> Model<N> for Rc11<N> {
    fn traits(&self) -> Traits {
        Traits { data_races: true, mixed_sizes: false, ..Traits::IN_ORDER }
    }

    fn view(&self, po: Bits<N>) -> Bits<N> {
        po.last().map_or(Bits::EMPTY, |last| self.hb[last])
    }

    fn admit(&mut self, graph: &Graph<N>, pieces: Bits<N>) -> bool {
        let Some(event) = pieces.first() else { return true };
        let hb = pieces | self.view(graph.effects[event].po) | self.acquired(graph, event);
        store(&mut self.hb, event, hb);
        let released = self.release_sequences(graph, event);
        store(&mut self.released, event, released);
        let second = pieces - Bits::only(event);
        self.seconds = (self.seconds - pieces) | second;
        if let Some(second) = second.first() {
            store(&mut self.hb, second, hb);
            store(&mut self.released, second, released);
        }

        let (sets, sc) = (&graph.committed, graph.committed.seq_cst - self.seconds);
        if sc.contains(event) {
            let before = match sets.fences.contains(event) {
                true => self.psc_to_fence(graph, event),
                false => self.psc_to_access(graph, event),
            };
            self.psc.add(event, (before & sc) - pieces);
        }
        sc.is_empty() || !(sets.reads | sets.writes).contains(event) || self.psc_through(graph, event)
    }

    fn races(&self, graph: &Graph<N>, access: EventId) -> Bits<N> {
        let sets = &graph.committed;
        let conflicting = graph.same_cell(access) & (sets.writes | sets.reads.when(graph.is_write(access)));
        let not_both_atomic = sets.plain | sets.all.when(sets.plain.contains(access));
        (conflicting & not_both_atomic) - self.hb[access]
    }

    /// Nothing more may happen before the read than did. And the stand-in must have been added first, so
    /// that `sb ∪ rf` still runs in the order of adding.
    fn can_stand_in(&self, _: &Graph<N>, substitution: Substitution, reader: Reader<N>) -> bool {
        let Substitution { write, stand_in: Some(stand_in) } = substitution else { return true };
        let known = self.released[write] | self.hb[write].when(!matches!(reader, Reader::Foreign));
        stand_in < write && (self.released[stand_in] - known).is_empty()
    }

    fn mark(&self) -> usize {
        self.psc.mark()
    }

    fn undo(&mut self, mark: usize) {
        self.psc.undo(mark);
    }
}

/// `sw = [E⊒rel]; ([F]; sb)?; rs; rf; [R⊒rlx]; (sb; [F])?; [E⊒acq]`
impl<const N: usize> Rc11<N> {
    fn happens_before(&self, events: Bits<N>) -> Bits<N> {
        events.union_of(|event| self.hb[event])
    }

    /// The left half of `sw`, with `rs = [W]; sb|loc?; [W⊒rlx]; (rf; rmw)*`. C++20 has no `sb|loc`.
    fn release_sequences(&self, graph: &Graph<N>, event: EventId) -> Bits<N> {
        let (sets, effect) = (&graph.committed, &graph.effects[event]);
        if !(sets.writes - sets.plain).contains(event) {
            return Bits::EMPTY;
        }
        let same_thread =
            (sets.writes & graph.same_cell(event)).when(self.sequences == Sequences::SameThread);
        let heads = sets.fences | same_thread | Bits::only(event);
        let last_head = ((effect.po | Bits::only(event)) & heads & sets.releases).last();
        let continued = self.released_to(graph, effect.paired);
        last_head.map_or(Bits::EMPTY, |head| self.hb[head]) | continued
    }

    /// The right half of `sw`.
    fn acquired(&self, graph: &Graph<N>, event: EventId) -> Bits<N> {
        let sets = &graph.committed;
        let reads = match graph.events[event].kind {
            Kind::Fence(_) => graph.effects[event].po & (sets.reads - sets.plain),
            _ => Bits::only(event),
        };
        self.released_to(graph, reads.when(sets.acquires.contains(event)))
    }

    fn released_to(&self, graph: &Graph<N>, reads: Bits<N>) -> Bits<N> {
        reads.union_of(|read| graph.source(read).map_or(Bits::EMPTY, |write| self.released[write]))
    }
}

/// ```text
/// scb      = sb ∪ sb|≠loc; hb; sb|≠loc ∪ hb|loc ∪ mo ∪ rb
/// psc_base = ([Esc] ∪ [Fsc]; hb?); scb; ([Esc] ∪ hb?; [Fsc])
/// psc_F    = [Fsc]; (hb ∪ hb; eco; hb); [Fsc]
/// ```
/// The functions that give sources may give more than the seq_cst events among them.
impl<const N: usize> Rc11<N> {
    #[inline]
    fn same_location(&self, graph: &Graph<N>, access: EventId) -> Bits<N> {
        let seconds = graph.effects[access].pieces & self.seconds;
        graph.same_cell(access) | seconds.union_of(|second| graph.same_cell(second))
    }

    fn psc_to_access(&self, graph: &Graph<N>, access: EventId) -> Bits<N> {
        let sets = &graph.committed;
        let (sb, same_cell) = (graph.effects[access].po, self.same_location(graph, access));

        let through_hb = self.view(sb - same_cell);
        let sb_hb_sb = ((through_hb & sets.seq_cst) - sb - sets.fences).filter(|first| {
            (later_in_thread(graph, first) - self.same_location(graph, first)).meets(through_hb)
        });
        let hb_loc = (self.hb[access] & same_cell) - graph.effects[access].pieces;
        let mo_rb = match graph.is_write(access) {
            true => graph.older_than(graph.events[access].cell, graph.position(access)),
            false => Bits::EMPTY,
        };

        let scb = sb | sb_hb_sb | hb_loc | mo_rb;
        let sc_fences = sets.seq_cst & sets.fences;
        if sc_fences.is_empty() { scb } else { scb | (self.happens_before(scb) & sc_fences) }
    }

    fn psc_to_fence(&self, graph: &Graph<N>, fence: EventId) -> Bits<N> {
        let (sets, hb) = (&graph.committed, self.hb[fence]);
        // `sb|≠loc; hb; sb|≠loc` starts with `sb` too.
        let sb_or_hb_loc = ((hb & sets.seq_cst) - sets.fences).filter(|first| {
            let same_cell = (hb & graph.same_cell(first)) - Bits::only(first);
            later_in_thread(graph, first).meets(hb) || self.happens_before(same_cell).contains(first)
        });

        let (mut mo_rb, mut eco) = (Bits::EMPTY, Bits::EMPTY);
        let mut accesses = hb & (sets.reads | sets.writes);
        while let Some(access) = accesses.first() {
            let cell = graph.events[access].cell;
            accesses -= graph.same_cell(access);
            let furthest = graph.furthest(cell, hb);
            mo_rb |= graph.older_than(cell, graph.furthest(cell, hb & sets.writes));
            eco |= graph.older_than(cell, furthest)
                | graph.write_at(cell, furthest).map_or(Bits::EMPTY, Bits::only);
        }
        // From a fence, `psc_base` is part of `psc_F`.
        let psc_f = (hb | self.happens_before(eco)) & sets.fences;
        sb_or_hb_loc | mo_rb | psc_f
    }

    /// Adds the edges that the `mo`, `rb` and `eco` from a new access give, and says if `psc` is acyclic.
    fn psc_through(&mut self, graph: &Graph<N>, access: EventId) -> bool {
        let mo_rb = graph.writes_after(graph.events[access].cell, graph.position(access));
        if mo_rb.is_empty() {
            return true;
        }
        let (sc, sc_fences) = (graph.committed.seq_cst, graph.committed.seq_cst & graph.committed.fences);
        let fences_after = |events: Bits<N>| sc_fences.filter(|fence| self.hb[fence].meets(events));
        let fences_before = sc_fences & self.hb[access];
        let eco = mo_rb | mo_rb.union_of(|write| graph.events[write].readers);

        let psc_base = (fences_before | (sc & Bits::only(access)), (sc & mo_rb) | fences_after(mo_rb));
        let psc_f = (fences_before, fences_after(eco));
        [psc_base, psc_f].into_iter().all(|(from, to)| from.is_empty() || self.psc.link(from, to))
    }
}

fn later_in_thread<const N: usize>(graph: &Graph<N>, event: EventId) -> Bits<N> {
    graph.same_thread(event) - graph.effects[event].po - graph.effects[event].pieces
}
