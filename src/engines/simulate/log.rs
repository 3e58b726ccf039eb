//! The answers that a run gave its threads, in order. The same answers make them do the same again.

use crate::engines::cpu::{Form, ThreadId, Time};
use crate::program::{Order, Width};

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub thread: u8,
    pub deed: Deed,
    /// It is an old value, an overtaking write or a spurious event.
    pub deviates: bool,
    /// The thread did just the same when it was last here.
    pub repeats: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Deed {
    Access(Access),
    Choice(u64),
    Spawn(ThreadId),
    Join {
        thread: ThreadId,
        result: u64,
    },
    /// A blocking call tries again, and needs no answer.
    Retry,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub kind: Kind,
    pub address: u64,
    pub width: Width,
    pub bits: u64,
    pub order: Order,
    pub form: Form,
    pub continues: bool,
    /// Of the write of a swap: its read is of whatever comes to be before it, since nothing uses the value.
    pub is_blind: bool,
    pub time: Time,
    /// Of a read: that of the last write of its own thread that it may have seen.
    pub own: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Read,
    Write,
    Free,
}

impl Entry {
    pub(super) fn thread(&self) -> ThreadId {
        self.thread.into()
    }

    pub(super) fn access(&self) -> Option<&Access> {
        if let Deed::Access(access) = &self.deed { Some(access) } else { None }
    }

    pub(super) fn answer(&self) -> Option<u64> {
        match self.deed {
            Deed::Access(Access { kind: Kind::Read, bits, .. }) => Some(bits),
            Deed::Choice(answer) | Deed::Join { result: answer, .. } => Some(answer),
            Deed::Access(_) | Deed::Spawn(_) => Some(0),
            Deed::Retry => None,
        }
    }

    /// Whether it counts among its thread's writes or among its reads, if among either.
    pub(super) fn is_write(&self) -> Option<bool> {
        match self.deed {
            Deed::Access(access) => Some(access.kind != Kind::Read),
            Deed::Spawn(_) => Some(true),
            Deed::Join { .. } => Some(false),
            Deed::Choice(_) | Deed::Retry => None,
        }
    }
}
