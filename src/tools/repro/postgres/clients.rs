//! What each client does, which of the tree's files it needs, and what must break it.

use itertools::Itertools;

use crate::base::error::Error;

const S_LOCK: &str = "storage/lmgr/s_lock.c";
const LWLOCK: &str = "storage/lmgr/lwlock.c";
const BARRIER: &str = "storage/ipc/barrier.c";
const CONDITION_VARIABLE: &str = "storage/lmgr/condition_variable.c";

#[derive(Clone, Copy, Debug)]
pub(super) struct Client {
    pub name: &'static str,
    pub about: &'static str,
    /// In `scenarios/clients/postgres/`, and the macros that choose its form.
    pub source: &'static str,
    pub macros: &'static [&'static str],
    /// Under the tree's `src/backend`.
    pub files: &'static [&'static str],
    pub control: Control,
    /// It takes minutes, and runs only if it is named.
    pub is_long: bool,
}

/// A fault that is put in, to show that the client can fail.
#[derive(Clone, Copy, Debug)]
pub(super) struct Control {
    pub about: &'static str,
    pub macro_name: &'static str,
    /// x86-64 keeps the order that it takes away.
    pub needs_weak_order: bool,
}

const fn unordered(about: &'static str, macro_name: &'static str) -> Control {
    Control { about, macro_name, needs_weak_order: true }
}

const RELAXED_UNLOCK: Control = unordered("a relaxed spin unlock", "CONTROL_RELAXED_SPIN_UNLOCK");

const LWLOCK_CLIENT: Client = Client {
    name: "lwlock",
    about: "Two workers write under an exclusive LWLock.",
    source: "lwlock-client.c",
    macros: &[],
    files: &[LWLOCK, S_LOCK],
    control: unordered("a relaxed release", "CONTROL_RELAXED_RELEASE"),
    is_long: false,
};

const VARIABLE_CLIENT: Client = Client {
    name: "lwlock-variable",
    about: "One worker waits with LWLockWaitForVar until another reports progress or frees the lock.",
    source: "lwlock-variable-client.c",
    control: unordered("relaxed updates", "CONTROL_RELAXED_UPDATES"),
    ..LWLOCK_CLIENT
};

const QUEUE_CLIENT: Client = Client {
    name: "queue",
    about: "A worker sends two rows through a shm_mq with room for one, and detaches.",
    source: "queue-client.c",
    macros: &[],
    files: &["storage/ipc/shm_mq.c", S_LOCK],
    control: unordered("no read barrier", "CONTROL_NO_READ_BARRIER"),
    is_long: false,
};

const ALL: &[Client] = &[
    Client {
        name: "spinlock",
        about: "Three workers write under a spinlock.",
        source: "spinlock-client.c",
        macros: &["WORKERS 3"],
        files: &[S_LOCK],
        control: RELAXED_UNLOCK,
        is_long: false,
    },
    LWLOCK_CLIENT,
    Client {
        name: "lwlock-shared",
        about: "One worker writes under an exclusive LWLock, and one reads under the shared lock.",
        macros: &["WRITERS 1"],
        ..LWLOCK_CLIENT
    },
    Client {
        name: "lwlock-three",
        about: "Two workers write under an exclusive LWLock, and one reads under the shared lock.",
        macros: &["WORKERS 3"],
        is_long: true,
        ..LWLOCK_CLIENT
    },
    VARIABLE_CLIENT,
    Client {
        name: "lwlock-variable-data",
        about: "One worker waits with LWLockWaitForVar, and then at once reads what the other wrote.",
        macros: &["READS"],
        ..VARIABLE_CLIENT
    },
    Client {
        name: "barrier",
        about: "Two workers each write, wait at a barrier, and read what the other wrote.",
        source: "barrier-client.c",
        macros: &[],
        files: &[BARRIER, CONDITION_VARIABLE, S_LOCK],
        control: RELAXED_UNLOCK,
        is_long: false,
    },
    QUEUE_CLIENT,
    Client {
        name: "queue-last-row",
        about: "A worker sends one row through a shm_mq, too little to be published yet, and detaches.",
        macros: &["RING_BYTES 64", "ROWS 1"],
        ..QUEUE_CLIENT
    },
    Client {
        name: "hash-join",
        about: "Two workers each push a tuple on one bucket, wait at the build's barrier, and walk the bucket.",
        source: "hash-join-client.c",
        macros: &[],
        files: &["executor/nodeHash.c", BARRIER, CONDITION_VARIABLE, S_LOCK],
        control: Control {
            about: "a push that does not compare",
            macro_name: "CONTROL_BLIND_PUSH",
            needs_weak_order: false,
        },
        is_long: false,
    },
];

impl Client {
    /// Those named, or else all that are quick.
    pub(super) fn chosen(names: &[String]) -> Result<Vec<&'static Client>, Error> {
        if names.is_empty() {
            return Ok(ALL.iter().filter(|client| !client.is_long).collect());
        }
        let find = |name: &String| {
            ALL.iter().find(|client| client.name == name).ok_or_else(|| {
                let known = ALL.iter().map(|client| client.name).join(", ");
                Error::input(format!("there is no client called `{name}`: choose among {known}"))
            })
        };
        names.iter().unique().map(find).collect()
    }
}
