//! `--timeout` and Ctrl-C keep what is done, and call the rest inconclusive.

use std::io::{Read, Write};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::common::{LITMUS, Scratch};
use crate::samples::{FENCED, each, with_samples};

/// More executions than any machine explores, with no two threads alike.
fn endless() -> String {
    let thread = |n| format!("  t{n}: write(x, {n}); a = read(x); write(x, {n} + a); b = read(x);\n");
    format!(
        "name: endless\nshared: {{x: atomic u32}}\nthreads:\n{}observe: [x]\n",
        (1..=12).map(thread).collect::<String>()
    )
}

#[test]
fn a_timeout_keeps_the_finished_results() {
    let scratch = with_samples();
    scratch.write("endless.yaml", endless());
    let run = "run fenced.yaml endless.yaml always.yaml -e c11,isa -a riscv64 -j 1 --timeout 2s -f json";
    let ran = scratch.run(run).exits(3);
    assert_eq!(each(&ran, "verdict"), ["ok", "inconclusive", "inconclusive"]);
    ran.prints("--timeout");
}

#[test]
fn ctrl_c_still_writes_the_results_and_is_no_pass() {
    let scratch = Scratch::new();
    scratch.write("fenced.yaml", FENCED);
    let pipe = scratch.path().join("endless.yaml");
    rustix::fs::mknodat(rustix::fs::CWD, &pipe, rustix::fs::FileType::Fifo, rustix::fs::Mode::RWXU, 0)
        .unwrap();
    let mut command = scratch.command(LITMUS);
    command.args("run fenced.yaml endless.yaml -e c11,isa -a riscv64 -o saved.json".split(' '));
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    // This returns once litmus reads its tests, by when it handles the signal.
    std::fs::File::create(&pipe).unwrap().write_all(endless().as_bytes()).unwrap();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();

    let mut table = String::new();
    child.stdout.take().unwrap().read_to_string(&mut table).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
    assert!(table.contains("interrupted"), "{table}");
    assert_eq!(each(&scratch.run("merge saved.json -f json").exits(3), "verdict")[1], "inconclusive");
}
