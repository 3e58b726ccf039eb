//! Searches with more outcomes than are kept, or more executions than anyone would wait for.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::common::{LITMUS, Scratch, missing};
use crate::samples::engine;
use crate::stopping::endless;

const MOST_OUTCOMES: usize = 100_000;

/// Each of six readers sees one of seven values: 117,649 outcomes.
fn wide(forbid: &str) -> String {
    let writes: String = (1..=6).map(|value| format!("write(x, {value}); ")).collect();
    let readers: String = (0..6).map(|n| format!("  t{n}: a = read(x);\n")).collect();
    let observed = "t0.a, t1.a, t2.a, t3.a, t4.a, t5.a";
    format!(
        "name: wide\nshared: {{x: atomic u32}}\nthreads:\n  w: {writes}\n{readers}observe: [{observed}]\nforbid: {forbid}\n"
    )
}

#[test]
fn past_the_cap_the_list_is_cut_and_the_verdict_stands() {
    let scratch = Scratch::new();
    let all_six = (0..6).map(|n| format!("t{n}.a == 6")).collect::<Vec<_>>().join(" && ");
    scratch.write("wide.yaml", wide(&all_six));
    let broken = engine(&scratch.run("run wide.yaml -e isa -a riscv64 -f json").exits(1), "isa");
    let outcomes = broken["outcomes"].as_array().unwrap();
    assert_eq!((outcomes.len(), &broken["outcomes_cut"]), (MOST_OUTCOMES, &true.into()));
    assert_eq!(outcomes.iter().filter(|outcome| outcome["forbidden"] == true).count(), 1);

    // shuttle meets outcomes that are not in the list, which contradicts nothing.
    scratch.write("wide.yaml", wide("x != 6"));
    let reports = ["r.md", "r.html", "r.xml", "r.txt"];
    let run = format!("run wide.yaml -e isa,shuttle -a riscv64 -o r.log -o {}", reports.join(" -o "));
    scratch.run(&run).exits(0).prints("1 ok");
    for report in reports {
        assert!(scratch.read(report).contains("the list of outcomes is cut"), "{report}");
    }
    assert!(scratch.read("r.log").contains("Flag states-cut"));
}

#[test]
fn a_herd_file_never_hears_never_from_a_cut_list() {
    let scratch = Scratch::new();
    let readers = 1..=6;
    let start: String = (0..=6).map(|thread| format!("{thread}:x6=x; ")).collect();
    let heads: String = readers.clone().map(|thread| format!(" | P{thread}")).collect();
    let rest = " | ".repeat(6);
    let writes = format!("addi x5,x5,1{rest};\nsw x5,0(x6){rest};\n").repeat(6);
    let reads = " | lw x5,0(x6)".repeat(6);
    let answer = |value: u32| {
        let all: Vec<String> = readers.clone().map(|thread| format!("{thread}:x5={value}")).collect();
        let test = format!(
            "RISCV wide\n{{ {start}}}\nP0{heads};\n{reads};\n{writes}exists ({})\n",
            all.join(" /\\ ")
        );
        scratch.write("wide.litmus", test);
        scratch.run("run wide.litmus -q -f human -o r.txt -f herd")
    };
    answer(0).exits(0).prints("\nOk\n").prints("Flag states-cut").prints("Observation wide Sometimes");
    answer(6).exits(3).prints("Observation wide Unknown");
    assert!(scratch.read("r.txt").contains("leave the condition open"));
}

#[test]
fn a_long_search_tells_a_log_its_count_rate_and_estimate() {
    let scratch = Scratch::new();
    scratch.write("endless.yaml", endless());
    let mut command = scratch.command(LITMUS);
    command.args("run endless.yaml message-passing -e isa -a riscv64 -j 1 --timeout 60".split(' '));
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let lines: Vec<String> =
        BufReader::new(child.stderr.take().unwrap()).lines().take(2).map(Result::unwrap).collect();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
    for (line, part) in [
        (0, "note: endless: "),
        (0, " executions in "),
        (0, " a second; "),
        (0, "estimate"),
        (1, "--timeout"),
    ] {
        assert!(lines[line].contains(part), "{lines:?}");
    }
}

#[test]
fn a_long_search_tells_a_terminal_too() {
    if missing(&["script"]) {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("endless.yaml", endless());
    let run =
        format!("{} run endless.yaml -e isa -a riscv64 -j 1 --timeout 4", shlex::try_quote(LITMUS).unwrap());
    let output =
        scratch.command("script").args(["-qec", &run, "/dev/null"]).env("TERM", "xterm").output().unwrap();
    let screen = String::from_utf8_lossy(&output.stdout);
    for part in ["Checking", "0/1", "endless: ", " a second; ", "Make the test smaller"] {
        assert!(screen.contains(part), "{screen}");
    }
}

#[test]
fn a_reduction_can_be_turned_off() {
    let scratch = Scratch::new();
    let test = |threads: &str| {
        scratch.write(
            "t.yaml",
            format!("name: t\nshared: {{x: atomic u32}}\nthreads:\n{threads}forbid: x == 0\n"),
        )
    };
    let run = |flags: &str| scratch.run(&format!("run t.yaml -e c11 -a riscv64 -f json {flags}"));
    test("  a: fetch_add(x, 1);\n  b: fetch_add(x, 1);\n  c: fetch_add(x, 1);\n");
    assert_eq!(engine(&run("--without symmetry").exits(0), "c11")["executions"], 6);
    assert_eq!(engine(&run("").exits(0), "c11")["executions"], 1);
    test("  a: write(x, 1);\n  b: while (read(x) == 0) {}\n");
    run("").exits(0);
    run("--without waits,back-off").exits(3);
}
