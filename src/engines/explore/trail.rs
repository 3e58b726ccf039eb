//! A table whose changes can be undone.

pub(super) struct Trailed<T> {
    /// Each value, with the epoch in which it was last saved.
    values: Vec<(T, u64)>,
    trail: Vec<(usize, T)>,
    /// It moves on at every mark and undo. A value is saved once per epoch, so the trail stays as
    /// short as the search is deep.
    epoch: u64,
}

impl<T: Copy> Trailed<T> {
    pub(super) fn new(value: T, len: usize) -> Self {
        Trailed { values: vec![(value, 0); len], trail: Vec::with_capacity(32), epoch: 0 }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &T> {
        self.values.iter().map(|(value, _)| value)
    }

    pub(super) fn mark(&mut self) -> usize {
        self.epoch += 1;
        self.trail.len()
    }

    pub(super) fn undo(&mut self, mark: usize) {
        self.epoch += 1;
        for (index, value) in self.trail.drain(mark..).rev() {
            self.values[index].0 = value;
        }
    }
}

impl<T> std::ops::Index<usize> for Trailed<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        &self.values[index].0
    }
}

impl<T: Copy> std::ops::IndexMut<usize> for Trailed<T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut T {
        let (value, saved) = &mut self.values[index];
        if std::mem::replace(saved, self.epoch) != self.epoch {
            self.trail.push((index, *value));
        }
        value
    }
}
