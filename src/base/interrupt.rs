//! Ctrl-C and `--timeout`. Long work polls [`requested`] and its deadline, and ends early with what it has.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};
use std::{io, process, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::base::exit::Exit;

const SIGNALS: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];
/// Signals this close together are one, sent both to the process and to its group.
const ECHO: Duration = Duration::from_millis(500);
/// Long enough for whatever watches a child to see [`insisted`], and to kill it.
const LAST_MOMENT: Duration = Duration::from_millis(200);

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static INSISTED: AtomicBool = AtomicBool::new(false);
static DEADLINE: OnceLock<Instant> = OnceLock::new();

/// Turns the signals that would end the process into a request to stop. A second request does end it,
/// whatever it is waiting for.
pub(crate) fn install() -> io::Result<()> {
    for signal in SIGNALS {
        signal_hook::flag::register(signal, Arc::clone(&REQUESTED))?;
    }
    let mut signals = Signals::new(SIGNALS)?;
    let wait_for_second = move || {
        let mut first = None;
        if signals.forever().any(|_| first.get_or_insert_with(Instant::now).elapsed() > ECHO) {
            INSISTED.store(true, Ordering::Relaxed);
            thread::sleep(LAST_MOMENT);
            process::exit(Exit::Inconclusive.code().into());
        }
    };
    thread::Builder::new().spawn(wait_for_second).map(drop)
}

pub(crate) fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// Whether the process is about to end without waiting for anything.
pub(crate) fn insisted() -> bool {
    INSISTED.load(Ordering::Relaxed)
}

/// No child of this process runs past `deadline`. It is for the command line, since a library shares its process.
pub(crate) fn set_deadline(deadline: Option<Instant>) {
    deadline.into_iter().for_each(|deadline| _ = DEADLINE.set(deadline));
}

pub(crate) fn out_of_time() -> bool {
    DEADLINE.get().is_some_and(|&deadline| Instant::now() >= deadline)
}

/// Whether the user wants the command to end, in either way.
pub(crate) fn stopping() -> bool {
    requested() || out_of_time()
}
