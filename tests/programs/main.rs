//! Whole programs, as their users check them.

mod audit;
mod building;
mod cases;
#[path = "../common/mod.rs"]
pub mod common;
mod engines;
mod explain;
mod hardware;
mod inputs;
mod libc;
mod pairs;
mod results;
mod saved;
mod savings;
mod shards;
mod simulate;

use common::{Ran, Scratch};
use serde_json::Value;

const RISCV_GCC: &str = "riscv64-linux-gnu-gcc";
const CLANG: &str = "clang-19";

/// A directory with the programs of `sources/`. None if the test must be left out for want of gcc or of `needs`.
fn project(needs: &[&str]) -> Option<Scratch> {
    if common::missing(&[&["gcc"], needs].concat()) {
        return None;
    }
    let scratch = Scratch::new();
    for entry in std::fs::read_dir(common::repository("tests/programs/sources")).unwrap().flatten() {
        std::fs::copy(entry.path(), scratch.path().join(entry.file_name())).unwrap();
    }
    // The launcher is compiled once for all the tests.
    let cache = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("programs-cache");
    std::fs::create_dir_all(&cache).unwrap();
    std::os::unix::fs::symlink(cache, scratch.cache()).unwrap();
    Some(scratch)
}

/// Runs a command other than litmus, which must succeed.
#[track_caller]
fn shell(scratch: &Scratch, command: &str) -> String {
    let output = scratch.command("sh").args(["-c", command]).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "`{command}` failed:\n{text}");
    text
}

fn results(ran: &Ran) -> Vec<Value> {
    ran.json()["results"].as_array().unwrap().clone()
}

/// Each result, as `publish riscv64 broken: c11 broken, compiled broken`.
fn verdicts(ran: &Ran) -> Vec<String> {
    let words = |value: &Value, keys: &[&str]| {
        keys.iter().filter_map(|&key| value[key].as_str()).collect::<Vec<_>>().join(" ")
    };
    let describe = |result: &Value| {
        let engines = result["engines"].as_array().unwrap().iter().map(|it| words(it, &["engine", "status"]));
        format!(
            "{}: {}",
            words(result, &["test", "backend", "arch", "verdict"]),
            engines.collect::<Vec<_>>().join(", ")
        )
    };
    results(ran).iter().map(describe).collect()
}

/// The status of every engine of every result.
fn statuses(ran: &Ran) -> String {
    let engines = results(ran).into_iter().flat_map(|result| result["engines"].as_array().unwrap().clone());
    engines.map(|engine| engine["status"].as_str().unwrap().to_owned()).collect::<Vec<_>>().join(" ")
}
