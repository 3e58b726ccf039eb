//! What the benchmarks share: finding the binary, its peers and the corpus, and timing whole processes.
//!
//! Use it as `pub mod common;`, since no one benchmark needs all of it.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

/// The binary to measure: `$LITMUS`, or else the one that cargo built.
pub fn litmus() -> PathBuf {
    std::env::var_os("LITMUS").map_or(env!("CARGO_BIN_EXE_litmus").into(), PathBuf::from)
}

/// A peer on `PATH`. Its absence is printed.
pub fn peer(name: &str) -> Option<PathBuf> {
    which::which(name).inspect_err(|_| println!("{name} is not on PATH, so there is no ratio to it")).ok()
}

/// A folder of the corpus, which is at `$LITMUS_CORPUS` or else beside the repository.
pub fn corpus(folder: &str) -> PathBuf {
    let beside = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    let path = std::env::var_os("LITMUS_CORPUS").map_or(beside, PathBuf::from).join(folder);
    assert!(path.is_dir(), "{} is missing: set LITMUS_CORPUS to the corpus", path.display());
    path
}

/// A command that may use only the first `cores` cores.
pub fn on_cores(cores: usize, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("taskset");
    command.args(["--cpu-list", &format!("0-{}", cores - 1)]).arg(program);
    command
}

/// The wall-clock seconds of one run, which must exit with 0.
pub fn seconds(command: &mut Command) -> f64 {
    let start = Instant::now();
    let output = command.stdin(Stdio::null()).stdout(Stdio::null()).output().expect("the command starts");
    let seconds = start.elapsed().as_secs_f64();
    assert!(
        output.status.success(),
        "{command:?}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    seconds
}

/// The median of `runs` measurements.
pub fn median(runs: usize, mut measure: impl FnMut() -> f64) -> f64 {
    let mut samples: Vec<f64> = (0..runs).map(|_| measure()).collect();
    samples.sort_by(f64::total_cmp);
    samples[runs / 2]
}

/// The peak resident memory of one run in MiB, as GNU time (Debian's `time`) reports it.
pub fn peak_mib(command: &Command) -> f64 {
    let report = tempfile::NamedTempFile::new().expect("a temporary file");
    let mut timed = Command::new("time");
    timed
        .args(["--format", "%M", "--output"])
        .arg(report.path())
        .arg(command.get_program())
        .args(command.get_args());
    timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    seconds(&mut timed);
    let kib = std::fs::read_to_string(report.path()).expect("the report of `time`");
    kib.trim().parse::<f64>().expect("a size in KiB") / 1024.0
}
