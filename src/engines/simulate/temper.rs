//! What one run provokes. The same odds for every access find little, so each run draws its own, and applies them
//! to only some of the program's instructions.

use fastrand::Rng;

use crate::engines::cpu::Time;

/// One visit of a thread to a site. What is decided for it does not depend on what was decided for others, so
/// that a run stays much the same when one of its reorderings is taken away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Moment {
    /// An access in the code, with the calls that led to it.
    pub site: u64,
    pub id: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Odds {
    salt: u64,
    /// Both in 256: that a site takes part, and that a visit to one which does is hit.
    sites: u16,
    visits: u16,
}

impl Odds {
    fn draw(random: &mut Rng, sites: &[u16], visits: &[u16]) -> Odds {
        let mut one_of = |all: &[u16]| all[random.usize(..all.len())];
        Odds { sites: one_of(sites), visits: one_of(visits), salt: random.u64(..) }
    }

    /// A hit gives the means for the decisions that follow.
    #[inline]
    pub(super) fn hit(self, moment: Moment) -> Option<Rng> {
        let [mut site, mut visit] = [moment.site, moment.id].map(|it| Rng::with_seed(it ^ self.salt));
        (site.u16(..256) < self.sites && visit.u16(..256) < self.visits).then_some(visit)
    }
}

pub(super) struct Temper {
    /// A read sees an old value.
    pub stale: Odds,
    /// A write goes before another thread's earlier one.
    pub overtaking: Odds,
    pub spurious: Odds,
    /// A thread stops for a while before an access.
    pub pause: Odds,
    /// A write takes effect after what the other threads do next. The rest take effect as soon as they can.
    late: Odds,
    delay_bits: u32,
    turn_bits: u32,
    /// A thread that creates one goes on, so that those it creates start together.
    pub creates_at_once: bool,
}

impl Temper {
    pub(super) fn draw(random: &mut Rng) -> Temper {
        Temper {
            stale: Odds::draw(random, &[64, 128, 256, 256], &[2, 32, 128, 128, 192, 240]),
            overtaking: Odds::draw(random, &[64, 128, 256], &[0, 32, 128, 240]),
            spurious: Odds::draw(random, &[128, 256], &[0, 0, 0, 16, 64, 240]),
            pause: Odds::draw(random, &[16, 32, 64, 256], &[0, 8, 32, 128, 256]),
            late: Odds::draw(random, &[32, 64, 128, 256], &[32, 128, 256, 256]),
            delay_bits: random.u32(2..=12),
            turn_bits: [0, 0, 1, 2, 3, 5, 8, 12][random.usize(..8)],
            creates_at_once: random.u8(..4) != 0,
        }
    }

    /// How many paces a thread takes before another has its turn.
    pub(super) fn turn(&self, random: &mut Rng) -> u32 {
        random.u32(1..=1 << self.turn_bits)
    }

    /// When a write that can take effect at `earliest` should. No thread has got beyond `now`, after so many `steps`.
    #[inline]
    pub(super) fn time(&self, moment: Moment, earliest: Time, now: Time, steps: u64) -> Time {
        // A gap leaves room for another write. The longer the run, the more thrift, so that time does not run out.
        let most = ((1 << 24) / (steps + 1)).max(1).ilog2();
        match self.late.hit(moment) {
            Some(mut random) => now + 2 * spread(&mut random, self.delay_bits.min(most)),
            None => earliest + (moment.id % 4) as Time,
        }
    }
}

/// From 1 to 2 to the power of `bits`, and as likely to have one number of digits as another.
pub(super) fn spread(random: &mut Rng, bits: u32) -> u32 {
    let bits = random.u32(..=bits);
    random.u32(1..=1 << bits)
}
