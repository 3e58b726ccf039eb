//! What the search has seen happen to the accesses of one instruction to one cell.

use rustc_hash::FxHashMap;

use crate::engines::cpu::Context;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Site(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fact {
    /// Of a write: another thread read it, and did not just go on waiting.
    Witnessed,
    /// Of a write: another thread's came between it and its own thread's last.
    Interrupted,
    /// The same, of the write of an update.
    Parted,
    /// Of a write: another thread read the cell, and might have done so just before it.
    Exposed,
    /// Of a write: another thread read the cell with a plain access.
    PlainlyRead,
    /// Of a read: a later write of its thread may take effect first.
    Overtaken,
}

#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    seen: u8,
    /// Those that this round takes not to hold.
    denied: u8,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sites {
    facts: Vec<Facts>,
    numbers: FxHashMap<(Context, u64), Site>,
    /// A fact that was denied has been seen.
    pub learnt: bool,
}

impl Sites {
    pub(super) fn site(&mut self, context: Context, address: u64) -> Site {
        *self.numbers.entry((context, address)).or_insert_with(|| {
            self.facts.push(Facts::default());
            Site(self.facts.len() as u32 - 1)
        })
    }

    #[inline]
    pub(super) fn has(&self, site: Site, fact: Fact) -> bool {
        self.facts[site.0 as usize].seen >> fact as u8 & 1 != 0
    }

    #[inline]
    pub(super) fn see(&mut self, site: Site, fact: Fact) {
        let facts = &mut self.facts[site.0 as usize];
        facts.seen |= 1 << fact as u8;
        self.learnt |= facts.seen & facts.denied != 0;
    }

    /// The round is void if it is ever seen.
    #[inline]
    pub(super) fn deny(&mut self, site: Site, fact: Fact) {
        self.facts[site.0 as usize].denied |= 1 << fact as u8;
    }

    /// Adds what another worker has seen and denied in this round.
    pub(super) fn absorb(&mut self, other: &Sites) {
        for (&(context, address), theirs) in &other.numbers {
            let (site, theirs) = (self.site(context, address), other.facts[theirs.0 as usize]);
            let facts = &mut self.facts[site.0 as usize];
            (facts.seen, facts.denied) = (facts.seen | theirs.seen, facts.denied | theirs.denied);
            self.learnt |= facts.seen & facts.denied != 0;
        }
    }

    /// The facts that are seen here and not in `earlier`, and the same for those that are denied. Each is named as
    /// it is in any process.
    pub(super) fn since(&self, earlier: &Sites) -> [Vec<(Context, u64, u32)>; 2] {
        [|facts: Facts| facts.seen, |facts: Facts| facts.denied].map(|bits| {
            let new = self.numbers.iter().flat_map(|(&(context, address), site)| {
                let old = earlier.facts.get(site.0 as usize).copied().unwrap_or_default();
                let new = bits(self.facts[site.0 as usize]) & !bits(old);
                (0..u8::BITS)
                    .filter(move |fact| new >> fact & 1 != 0)
                    .map(move |fact| (context, address, fact))
            });
            new.collect()
        })
    }

    pub(super) fn settle(&mut self) {
        self.facts.iter_mut().for_each(|facts| facts.denied = 0);
        self.learnt = false;
    }
}
