//! The whole suite under `compiled`, for one compiler and architecture at a time, on two cores.

pub mod common;

use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

const COLD_TARGET: f64 = 15.0;
const CACHED_TARGET: f64 = 5.0;

fn main() {
    println!("{:10} {:8} {:6} {:>8} {:>8}", "arch", "compiler", "flags", "cold", "cached");
    for arch in ["riscv64", "aarch64", "x86_64"] {
        for (cc, flags) in [("gcc", "-O2"), ("clang", "-O2"), ("gcc", "-O0")] {
            let cache = tempfile::tempdir().expect("a temporary directory");
            let run = || suite(cache.path(), &["--arch", arch, "--cc", cc, "--cflags", flags]);
            let (cold, cached) = (run(), common::median(3, run));
            let verdict = if cold < COLD_TARGET && cached < CACHED_TARGET { "met" } else { "MISSED" };
            println!("{arch:10} {cc:8} {flags:6} {cold:7.2}s {cached:7.2}s  {verdict}");
        }
    }
    println!("The targets are {COLD_TARGET} s cold and {CACHED_TARGET} s cached.");
}

/// Seconds for one run in which every test gets a verdict. Some are broken, so it may exit with 1.
fn suite(cache: &Path, arguments: &[&str]) -> f64 {
    let mut command = common::on_cores(2, common::litmus());
    command.args(["run", "--engine", "compiled"]).args(arguments).env("LITMUS_CACHE_DIR", cache);
    let start = Instant::now();
    let output = command.stdin(Stdio::null()).output().expect("litmus starts");
    let seconds = start.elapsed().as_secs_f64();
    let (text, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(matches!(output.status.code(), Some(0 | 1)) && !text.contains("inconclusive"), "{text}{errors}");
    seconds
}
