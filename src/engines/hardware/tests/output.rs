//! Output that is cut short, doubled or damaged never passes.

use crate::engines::hardware::protocol::Transcript;
use crate::engines::hardware::result::{Legend, result};
use crate::program::findings::{EngineResult, Status};

const CLEAN: &str = "\
Welcome to the board
litmus-machine\t1\tU74\tLinux 6.1 riscv64\t-
litmus-seed 7 2
litmus-run 0 control 0 50 5 0 1000 .
litmus-outcome 10 0 0 0 1
litmus-outcome 20 2 0 1 1
litmus-run 0 test 0 30 0 0 1000 .
litmus-alive
litmus-outcome 15 0 0 0 1
litmus-run 0 test 1 15 0 0 1000 .
litmus-done 0 .
";

const BROKEN: &str = "\
litmus-machine\t4\tU74\tLinux 6.1 riscv64\tqemu-user
litmus-seed 7 2
litmus-outcome 3 1 0 0 0
litmus-outcome 2 1 8589934593 0 0
litmus-outcome 1 1 64 0 0
litmus-run 0 test 0 10 6 4 1000 .
litmus-best one cache line
litmus-lost 0 11 .
";

pub(crate) const FUZZ_SEEDS: &[&str] = &[CLEAN, BROKEN];

/// How many runs of a test with two threads and two values `output` holds, if it is whole.
pub(crate) fn fuzz(output: &str) -> Result<usize, String> {
    let (transcript, _) = read(output);
    transcript.check().map(|()| transcript.cases[0].runs as usize).map_err(|error| error.to_string())
}

fn read(output: &str) -> (Transcript, EngineResult) {
    let mut transcript = Transcript::new("board", [2]);
    output.lines().for_each(|line| transcript.read(line));
    let legend =
        Legend { threads: vec!["a".into(), "b".into()], observed: ["a.r".into(), "b.r".into()].into() };
    let result = result(&transcript, 0, &legend, "it stopped");
    (transcript, result)
}

#[test]
fn runs_are_added_up() {
    let (_, result) = read(CLEAN);
    let hardware = result.hardware.unwrap();
    assert_eq!((result.status, hardware.runs, hardware.iterations), (Status::Ok, 2, 45));
    assert_eq!(hardware.control.unwrap().broken_iterations, 5);
    let outcomes: Vec<_> = result.outcomes.iter().map(|row| (row.values, row.count, row.allowed)).collect();
    assert_eq!(outcomes, [(vec![0, 1], 25, false), (vec![1, 1], 20, true)]);
    assert!(result.notes[0].starts_with("more threads (2) than cores (1)"));
}

#[test]
fn failures_are_named_and_survive_a_lost_run() {
    let (_, result) = read(BROKEN);
    let messages: Vec<_> = result.failures.iter().map(|failure| failure.message.as_str()).collect();
    assert_eq!(
        messages,
        [
            "forbidden outcome a.r=0, b.r=0",
            "false assertion in b",
            "hang: every unfinished thread kept spinning"
        ]
    );
    assert!(result.status == Status::Broken && result.is_emulated());
    assert_eq!(result.reason.unwrap(), "after 1 of 2 runs, a run was killed by SIGSEGV");
}

#[test]
fn output_cut_at_any_byte_keeps_its_whole_runs_and_does_not_pass() {
    for length in 0..CLEAN.len() - 1 {
        let cut = &CLEAN[..length];
        let (transcript, result) = read(cut);
        assert!(transcript.check().is_err() && result.status == Status::Inconclusive, "{cut}");
        let whole = cut.lines().filter(|line| line.contains(" test ") && line.ends_with('.')).count();
        assert_eq!(result.hardware.map_or(0, |hardware| hardware.runs), whole as u64, "{cut}");
    }
}

#[test]
fn a_line_lost_or_doubled_is_noticed() {
    let needed = ["litmus-machine", "litmus-outcome", "litmus-run 0 test", "litmus-done"];
    for line in CLEAN.split_inclusive('\n').filter(|line| needed.iter().any(|kind| line.starts_with(kind))) {
        assert!(fuzz(&CLEAN.replace(line, "")).is_err(), "without {line}");
        assert!(fuzz(&CLEAN.replace(line, &line.repeat(2))).is_err(), "twice {line}");
    }
    assert!(fuzz(&CLEAN.replace("outcome 15 0", "outcome 15 1")).is_err());
}
