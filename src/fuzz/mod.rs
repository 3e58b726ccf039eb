//! Fuzzing of every parser: no input may cause a panic or a hang.
//!
//! Inputs are mutations of valid files. One that gives an answer not seen before is kept and mutated
//! further. `cargo test` runs a short seeded session, and `fuzz/run` a long one.

mod mutate;
mod targets;

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustc_hash::FxHashSet;
use strum::VariantArray;

use targets::{Answer, Target};

/// Far above any real cost, so that a busy machine is not taken for a hang.
const HANG: Duration = Duration::from_secs(120);
const MOST_KEPT: usize = 20_000;
const LONGEST_KEPT: usize = 16 << 10;

struct Session {
    target: Target,
    rng: Rng,
    corpus: Vec<Vec<u8>>,
    answers: FxHashSet<Answer>,
    inputs: u64,
    accepted: u64,
}

/// The input that is being tried, for the thread that watches.
type Current = Mutex<(u64, Target, Vec<u8>)>;

impl Session {
    fn new(target: Target, seed: u64, folders: &[PathBuf]) -> Session {
        let (rng, corpus) = (Rng::with_seed(seed), target.seeds(folders));
        Session { target, rng, corpus, answers: FxHashSet::default(), inputs: 0, accepted: 0 }
    }

    /// Tries one input, and says whether it was free of panics.
    fn step(&mut self, current: &Current) -> bool {
        let input = mutate::mutation(&mut self.rng, &self.corpus);
        self.inputs += 1;
        *current.lock().unwrap() = (self.inputs, self.target, input.clone());
        let Ok(answer) = std::panic::catch_unwind(|| self.target.answer(&input)) else {
            save(current, "panic");
            return false;
        };
        self.accepted += u64::from(matches!(answer, Answer::Accepted(_)));
        if input.len() <= LONGEST_KEPT && self.answers.len() < MOST_KEPT && self.answers.insert(answer) {
            self.corpus.push(input);
        }
        true
    }
}

fn save(current: &Current, why: &str) {
    let (number, target, input) = &*current.lock().unwrap();
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("target/fuzz/{why}-{target}-{number}"));
    crate::base::files::write(&path, input).unwrap();
    eprintln!("{why} in {target}: the input is in {}", path.display());
}

/// Takes turns among the sessions while `more` says so of the number of turns taken.
fn fuzz(mut sessions: Vec<Session>, more: impl Fn(u64) -> bool + Send + 'static) -> Vec<Session> {
    const MOST_PANICS: usize = 20;
    let current = Arc::new(Mutex::new((0, Target::Test, Vec::new())));
    let (watched, (done, finished)) = (Arc::clone(&current), mpsc::channel());
    std::thread::spawn(move || {
        let mut panics = 0;
        for _ in (0..).take_while(|turns| more(*turns)) {
            panics += sessions.iter_mut().map(|session| session.step(&current)).filter(|fine| !fine).count();
            if panics >= MOST_PANICS {
                break;
            }
        }
        done.send((sessions, panics))
    });
    let mut last_seen = 0;
    loop {
        match finished.recv_timeout(HANG) {
            Ok((sessions, 0)) => return sessions,
            Ok((_, panics)) => panic!("{panics} inputs caused a panic"),
            Err(RecvTimeoutError::Disconnected) => panic!("the fuzzer itself failed"),
            Err(RecvTimeoutError::Timeout) => {}
        }
        let number = watched.lock().unwrap().0;
        if std::mem::replace(&mut last_seen, number) == number {
            save(&watched, "hang");
            panic!("an input caused a hang");
        }
    }
}

#[test]
fn a_short_session_finds_nothing() {
    let sessions = Target::VARIANTS.iter().map(|target| Session::new(*target, 1, &[])).collect();
    for Session { target, inputs, accepted, .. } in fuzz(sessions, |turns| turns < 1000) {
        assert!(0 < accepted && accepted < inputs, "{target} accepted {accepted} of {inputs} inputs");
    }
}

#[test]
#[ignore = "takes an hour: run it with fuzz/run"]
fn a_long_session_finds_nothing() {
    let number = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().expect(name));
    let seed = number("LITMUS_FUZZ_SEED").unwrap_or_else(|| fastrand::u64(..));
    let length = Duration::from_secs(number("LITMUS_FUZZ_SECONDS").unwrap_or(3600));
    let folders: Vec<PathBuf> =
        std::env::var_os("LITMUS_FUZZ_FOLDERS").iter().flat_map(std::env::split_paths).collect();
    println!("seed {seed}");
    let sessions = Target::VARIANTS.iter().map(|target| Session::new(*target, seed, &folders)).collect();
    let start = Instant::now();
    for Session { target, inputs, accepted, answers, .. } in fuzz(sessions, move |_| start.elapsed() < length)
    {
        println!("{target}: {inputs} inputs, {accepted} accepted, {} kinds of answer", answers.len());
    }
    println!("no panic or hang in {} s", start.elapsed().as_secs());
}
