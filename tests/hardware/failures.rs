//! Whatever goes wrong, the finished runs are kept, nothing is left behind, and it is no pass.

use crate::common::Ran;
use crate::{Bench, UNFENCED, engine, number};

/// More runs than any test waits for.
pub const ENDLESS: &str = "--runs 1000000 --iterations 100";

/// The words that run a command and do `action` after its second run.
pub fn relay(bench: &Bench, action: &str) -> String {
    let script = bench.scratch.write("relay.sh", include_str!("relay.sh"));
    shlex::try_join(["sh", script.to_str().unwrap(), action]).unwrap()
}

#[track_caller]
pub fn assert_cut_short(bench: &Bench, ran: &Ran) {
    let result = engine(ran, 0);
    assert!(result["status"] == "inconclusive" && number(&result["runs"]) >= 2, "{result}");
    assert_eq!(number(&result["iterations"]), 100 * number(&result["runs"]));
    bench.assert_nothing_is_left();
}

fn run_and(bench: &Bench, action: &str, options: &str) -> Ran {
    let runner = relay(bench, action);
    bench.run(&format!("{UNFENCED} {ENDLESS} {options} --runner {}", shlex::try_quote(&runner).unwrap()))
}

#[test]
fn a_killed_runner() {
    let Some(bench) = Bench::new(&[]) else { return };
    assert_cut_short(&bench, &run_and(&bench, "kill -9 $$", "").exits(4).prints("killed by SIGKILL"));
}

#[test]
fn a_hung_runner() {
    let Some(bench) = Bench::new(&[]) else { return };
    let ran = run_and(&bench, "trap '' TERM; sleep 600", "--machine-timeout 5");
    assert_cut_short(&bench, &ran.exits(4).prints("did not answer for 5s"));
}

#[test]
fn truncated_output() {
    let Some(bench) = Bench::new(&[]) else { return };
    let ran = run_and(&bench, "printf 'litmus-outcome 1'; exit 0", "");
    assert_cut_short(&bench, &ran.exits(4).prints("the output ended before the tests did"));
}

#[test]
fn ctrl_c() {
    let Some(bench) = Bench::new(&[]) else { return };
    let ran = run_and(&bench, "kill -INT $PPID", "");
    assert_ne!(ran.code, Some(0));
    assert_cut_short(&bench, &ran);
}

#[test]
fn a_runner_that_runs_nothing() {
    let Some(bench) = Bench::new(&[]) else { return };
    for runner in ["true", "false", "echo", "/no/such/runner"] {
        let ran = bench.run(&format!("{UNFENCED} --runner {runner}")).exits(4);
        assert_eq!(engine(&ran, 0)["status"], "skipped");
    }
}

#[test]
fn a_crash_spares_the_other_tests() {
    let Some(bench) = Bench::new(&[]) else { return };
    let backend = "name: crash\nextends: stdatomic\nc:\n  ops:\n    memory_barrier(): __builtin_abort();\n";
    bench.scratch.write("crash.yaml", backend);
    let ran = bench.run(&format!("store-buffering {UNFENCED} -b crash.yaml --runs 1 --iterations 10"));
    let ran = ran.exits(4).prints("killed by SIGABRT");
    assert_eq!([&engine(&ran, 0)["status"], &engine(&ran, 1)["status"]], ["inconclusive", "ok"]);
}

#[test]
fn the_program_ends_when_litmus_is_killed() {
    let Some(bench) = Bench::new(&[]) else { return };
    assert_eq!(run_and(&bench, "kill -9 $PPID", "").code, None);
    bench.assert_nothing_is_left();
}
