//! `--timeout` and Ctrl-C keep what is done, and call the rest inconclusive.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::common::{LITMUS, Scratch, missing};
use crate::samples::{FENCED, each, with_samples};

/// More executions than any machine explores, with no two threads alike.
pub fn endless() -> String {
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

fn write_script(scratch: &Scratch, name: &str, script: &str) {
    let path = scratch.write(name, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

/// A process that has ended is gone, or waits to be reaped.
fn has_ended(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).map_or(true, |stat| stat.contains(") Z "))
}

/// A compiler that was left to its own limits would be an error, with exit code 4.
#[test]
fn a_timeout_ends_a_compiler_in_every_command() {
    let scratch = Scratch::new();
    let hang = "sleep 600 & echo $! >> pids; wait";
    write_script(&scratch, "mute-cc", hang);
    let banner = "echo 'Target: riscv64-linux-gnu'; echo 'gcc version 12.0.0'";
    write_script(&scratch, "stuck-cc", &format!("if [ \"$1\" = -v ]; then {banner}; else {hang}; fi"));
    for command in [
        "run message-passing -e isa,compiled",
        "explain message-passing",
        "diff traditional stdatomic",
        "repro spinlock -e compiled",
    ] {
        for cc in ["mute-cc", "stuck-cc"] {
            scratch.run(&format!("{command} -a riscv64 --cc ./{cc} --timeout 400ms")).exits(3);
        }
    }
    assert!(scratch.read("pids").lines().all(has_ended));
}

#[test]
fn a_runner_that_talks_and_starts_nothing_is_given_up() {
    if missing(&["gcc"]) {
        return;
    }
    let scratch = Scratch::new();
    write_script(&scratch, "chatty", "for i in $(seq 600); do echo waiting in queue; sleep 0.1; done");
    let run = "run store-buffering -e hardware --runner ./chatty --machine-timeout 1";
    scratch.run(run).exits(4).complains("did not answer for 1s");
}

#[test]
fn fix_stops_while_it_still_looks_for_places() {
    let scratch = Scratch::new();
    let branches: String = (0..3000).map(|n| format!("    if (r == {n}) {{ s = s + 1; }}\n")).collect();
    let threads = format!("  a: write(x, 1);\n  b: |\n    r = read(x);\n{branches}");
    scratch.write(
        "t.yaml",
        format!("name: t\nshared: {{x: atomic u32}}\nthreads:\n{threads}forbid: b.s == 2\n"),
    );
    let mut fix = scratch.litmus();
    // The limit only keeps a failure from taking many minutes.
    fix.args("fix t.yaml --timeout 300ms".split(' ')).timeout(Duration::from_secs(30)).assert().code(3);
}

#[test]
fn export_needs_no_search_for_a_small_bound_and_limits_any_other() {
    let scratch = Scratch::new();
    let export = |condition: &str| {
        scratch.write("t.yaml", endless().replace("observe: [x]", &format!("forbid: {condition}")));
        scratch.run("export t.yaml --to herd -a riscv64 --timeout 300ms")
    };
    export("x < 3").exits(0).prints("~exists ((x=0 \\/ x=1 \\/ x=2))");
    export("1 < x").exits(0).prints("~exists (not (x=0 \\/ x=1))");
    export("x >= 0").exits(0).prints("~exists (not (false))");
    assert_eq!(export("x < t1.a").exits(3).complains("--timeout").stdout, "");
}

#[test]
fn a_second_ctrl_c_ends_even_a_read_that_never_returns() {
    let scratch = Scratch::new();
    let pipe = scratch.path().join("never.yaml");
    rustix::fs::mknodat(rustix::fs::CWD, &pipe, rustix::fs::FileType::Fifo, rustix::fs::Mode::RWXU, 0)
        .unwrap();
    let mut child = scratch.command(LITMUS).args(["run", "never.yaml"]).spawn().unwrap();
    let _open = std::fs::File::create(&pipe).unwrap();
    let ended = (0..100).find_map(|_| {
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        std::thread::sleep(Duration::from_millis(300));
        child.try_wait().unwrap()
    });
    let _ = child.kill();
    child.wait().unwrap();
    assert_eq!(ended.and_then(|status| status.code()), Some(3));
}
