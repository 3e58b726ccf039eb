//! The `hardware` engine, its machines and its bundles, as their users meet them.

#[path = "../common/mod.rs"]
pub mod common;
mod engine;
mod failures;
mod pack;
mod ssh;
mod systems;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use common::{Ran, Scratch};
use serde_json::Value;

/// Both threads may read 0, and nothing is forbidden, so it has no control.
const UNFENCED: &str = "store-buffering-unfenced";

/// A scratch directory and the cores, which tests would only take from each other.
struct Bench {
    scratch: Scratch,
    /// It marks the command line of every program that this test starts.
    seed: u64,
    _cores: MutexGuard<'static, ()>,
}

impl Bench {
    /// None if the test must be left out for want of `cc` or one of `needs`.
    fn new(needs: &[&str]) -> Option<Bench> {
        static CORES: Mutex<()> = Mutex::new(());
        if common::missing(&[&["cc"], needs].concat()) {
            return None;
        }
        let scratch = Scratch::new();
        // The harness is compiled once for all the tests.
        let cache = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("hardware-cache");
        std::fs::create_dir_all(&cache).unwrap();
        std::os::unix::fs::symlink(cache, scratch.cache()).unwrap();
        let cores = CORES.lock().unwrap_or_else(PoisonError::into_inner);
        Some(Bench { scratch, seed: fastrand::u64(1 << 60..), _cores: cores })
    }

    fn run(&self, arguments: &str) -> Ran {
        self.scratch.run(&format!("run --engine hardware --format json --seed {} {arguments}", self.seed))
    }

    /// Fails unless, within a minute, no process has the seed among its arguments and `tmp` is empty.
    #[track_caller]
    fn assert_nothing_is_left(&self) {
        let left = || {
            let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
            let commands = processes.filter_map(|entry| std::fs::read(entry.path().join("cmdline")).ok());
            let commands = commands.map(|bytes| String::from_utf8_lossy(&bytes).replace('\0', " "));
            let files = std::fs::read_dir(self.scratch.path().join("tmp")).into_iter().flatten().flatten();
            let files = files.map(|entry| entry.path().display().to_string());
            commands
                .filter(|command| command.contains(&self.seed.to_string()))
                .chain(files)
                .collect::<Vec<_>>()
        };
        assert!(eventually(|| left().is_empty()), "{:#?}", left());
    }
}

fn eventually(holds: impl Fn() -> bool) -> bool {
    (0..1200).any(|_| {
        holds() || {
            std::thread::sleep(Duration::from_millis(50));
            false
        }
    })
}

/// The hardware's result for the `index`th test.
fn engine(ran: &Ran, index: usize) -> Value {
    ran.json()["results"][index]["engines"][0].clone()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no count"))
}
