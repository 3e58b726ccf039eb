//! Sets of events, as bits.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

/// Events are numbered in the order in which they join the graph.
pub(crate) type EventId = usize;

/// A set of events below `64 * N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bits<const N: usize>([u64; N]);

impl<const N: usize> Bits<N> {
    pub(crate) const EMPTY: Self = Bits([0; N]);
    pub(crate) const CAPACITY: usize = 64 * N;

    #[inline]
    pub(crate) fn only(event: EventId) -> Self {
        let mut set = Self::EMPTY;
        set.insert(event);
        set
    }

    #[inline]
    pub(crate) fn insert(&mut self, event: EventId) {
        self.0[event / 64] |= 1 << (event % 64);
    }

    #[inline]
    pub(crate) fn remove(&mut self, event: EventId) {
        self.0[event / 64] &= !(1 << (event % 64));
    }

    #[inline]
    pub(crate) fn contains(self, event: EventId) -> bool {
        self.0[event / 64] >> (event % 64) & 1 == 1
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.0.iter().all(|word| *word == 0)
    }

    #[inline]
    pub(crate) fn meets(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    #[inline]
    pub(crate) fn first(self) -> Option<EventId> {
        let word = self.0.iter().position(|word| *word != 0)?;
        Some(64 * word + self.0[word].trailing_zeros() as usize)
    }

    #[inline]
    pub(crate) fn last(self) -> Option<EventId> {
        let word = self.0.iter().rposition(|word| *word != 0)?;
        Some(64 * word + self.0[word].ilog2() as usize)
    }

    /// The members, lowest first.
    #[inline]
    pub(crate) fn iter(mut self) -> impl Iterator<Item = EventId> {
        let mut word = 0;
        std::iter::from_fn(move || {
            while *self.0.get(word)? == 0 {
                word += 1;
            }
            let bit = self.0[word].trailing_zeros() as usize;
            self.0[word] &= self.0[word] - 1;
            Some(64 * word + bit)
        })
    }

    /// The set itself if `condition` holds, else the empty one.
    #[inline]
    pub(crate) fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::EMPTY }
    }

    #[inline]
    pub(crate) fn filter(self, keep: impl Fn(EventId) -> bool) -> Self {
        self.iter().filter(|event| keep(*event)).collect()
    }

    /// The union of `image` over the members.
    #[inline]
    pub(crate) fn union_of(self, image: impl Fn(EventId) -> Self) -> Self {
        self.iter().fold(Self::EMPTY, |all, event| all | image(event))
    }

    /// The members, and all that repeated `step`s lead to from them.
    #[inline]
    pub(crate) fn closure(mut self, step: impl Fn(EventId) -> Self) -> Self {
        let mut frontier = self;
        while !frontier.is_empty() {
            frontier = frontier.union_of(&step) - self;
            self |= frontier;
        }
        self
    }
}

impl<const N: usize> Default for Bits<N> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<const N: usize> FromIterator<EventId> for Bits<N> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = EventId>>(events: I) -> Self {
        let mut set = Self::EMPTY;
        events.into_iter().for_each(|event| set.insert(event));
        set
    }
}

macro_rules! wordwise {
    ($Op:ident::$op:ident, $Assign:ident::$assign:ident, $combine:expr) => {
        impl<const N: usize> $Op for Bits<N> {
            type Output = Self;

            #[inline]
            fn $op(mut self, other: Self) -> Self {
                $Assign::$assign(&mut self, other);
                self
            }
        }

        impl<const N: usize> $Assign for Bits<N> {
            #[inline]
            fn $assign(&mut self, other: Self) {
                for word in 0..N {
                    self.0[word] = $combine(self.0[word], other.0[word]);
                }
            }
        }
    };
}

wordwise!(BitOr::bitor, BitOrAssign::bitor_assign, u64::bitor);
wordwise!(BitAnd::bitand, BitAndAssign::bitand_assign, u64::bitand);
wordwise!(Sub::sub, SubAssign::sub_assign, |a: u64, b: u64| a & !b);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_survive_word_boundaries() {
        let members = [0, 63, 64, 191, 255];
        let set: Bits<4> = members.into_iter().collect();
        assert_eq!(set.iter().collect::<Vec<_>>(), members);
        assert_eq!((set.first(), set.last()), (Some(0), Some(255)));
        let first_word: Bits<4> = (0..64).collect();
        assert_eq!((set - first_word).first(), Some(64));
        assert_eq!((set & first_word).last(), Some(63));
    }
}
