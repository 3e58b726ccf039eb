//! The models of the C library. Each file of `calls/` has many small programs, and is built once for a target.

use crate::common::{self, Scratch};
use crate::{RISCV_GCC, project, results, shell};

/// A case, and what must be in its status and messages.
type Cases = &'static [(&'static str, &'static str)];

const OK: &str = "ok";
const ASSERTION: &str = "broken: assertion";
const HANG: &str = "broken: hang";

const THREADS: Cases = &[
    ("join", OK),
    ("join_twice", "already joined or detached"),
    ("join_detached", "already joined or detached"),
    ("mutex", OK),
    ("mutex_missing", ASSERTION),
    ("mutex_busy", ASSERTION),
    ("mutex_twice", HANG),
    ("mutex_not_held", "unlock of a mutex that is not held"),
    ("mutex_destroyed", "has been destroyed"),
    ("mutex_destroyed_held", "destruction of a lock that is held"),
    ("mutex_kinds", OK),
    ("mutex_as_fence", ASSERTION),
    ("spin", OK),
    ("rwlock", OK),
    ("rwlock_readers", ASSERTION),
    ("cond", OK),
    ("cond_broadcast", OK),
    ("cond_two_signals", OK),
    ("cond_one_signal", "that a thread waits on"),
    ("cond_lost", HANG),
    ("cond_spurious", ASSERTION),
    ("timeouts", OK),
    ("sem", OK),
    ("sem_early", ASSERTION),
    ("sem_empty", HANG),
    ("barrier", OK),
    ("barrier_short", HANG),
    ("once", OK),
    ("key", OK),
    ("key_deleted", "has been deleted"),
    ("c11_threads", OK),
    ("c11_trylock", ASSERTION),
    ("futex", OK),
    ("futex_two", OK),
    ("futex_one_of_two", HANG),
    ("futex_early", HANG),
    ("futex_spurious", ASSERTION),
    ("fork", OK),
    ("fork_private", ASSERTION),
    ("fork_child_fails", ASSERTION),
    ("wait_any", OK),
    ("wait_order", ASSERTION),
    ("futex_processes", OK),
    ("futex_processes_private", HANG),
    ("strings_shared", OK),
    ("strings_torn", "broken"),
];

/// These hold of the real library too.
const FUNCTIONS: Cases = &[
    ("memory", OK),
    ("strings", OK),
    ("numbers", OK),
    ("formats", OK),
    ("sorting", OK),
    ("heap", OK),
    ("handlers", OK),
];

const FAULTS_AND_HOOKS: Cases = &[
    ("heap_moved", "use after free"),
    ("heap_twice", "double free"),
    ("heap_overrun", "outside every object"),
    ("status", "exit with status 1"),
    ("aborts", "broken: abort"),
    ("maps_file", "`mmap` of a file is not modelled"),
    ("assumes", OK),
    ("chooses", ASSERTION),
    ("any_int", "nondeterministic integer is not modelled"),
    ("any_int_negative", ASSERTION),
];

const CXX: Cases = &[
    ("locked", OK),
    ("unlocked", "broken"),
    ("statics", OK),
    ("once", OK),
    ("locals", OK),
    ("shared", OK),
    ("condition", OK),
    ("streams", OK),
    ("not_joined", "broken: abort"),
    ("throws", "throwing an exception is not modelled"),
];

fn source(name: &str) -> String {
    common::repository("tests/programs/calls").join(name).display().to_string()
}

/// As `broken: hang ...`.
fn describe(engine: &serde_json::Value) -> String {
    let failures = engine["failures"].as_array().into_iter().flatten();
    let messages = failures.flat_map(|it| [it["kind"].as_str().filter(|&kind| kind != "fault"), it["message"].as_str()]);
    let words = [engine["status"].as_str(), engine["reason"].as_str()].into_iter().chain(messages);
    words.flatten().collect::<Vec<_>>().join(": ")
}

#[track_caller]
fn check(scratch: &Scratch, file: &str, cases: &[(&str, &str)], options: &str) {
    for (case, _) in cases {
        let program = serde_json::json!({"sources": [source(file)], "cflags": ["-fno-builtin"], "args": [case]});
        scratch.write(&format!("cases/{case}.yaml"), format!("name: {case}\nprogram: {program}\n"));
    }
    let results = results(&scratch.run(&format!("run cases {options} -f json")));
    let wrong = cases.iter().filter_map(|&(case, expected)| {
        let found = describe(&results.iter().find(|result| result["test"] == case).unwrap()["engines"][0]);
        let is_right = if expected == OK { found == OK } else { found.contains(expected) };
        (!is_right).then(|| format!("{case}: wanted {expected}, found {found}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0], "with {options}");
}

#[test]
fn blocking_calls_order_what_they_promise_and_no_more() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    check(&scratch, "threads.c", THREADS, "-e c11");
    check(&scratch, "threads.c", THREADS, "-e compiled -a riscv64");
}

#[test]
fn functions_give_what_the_real_library_does_by_each_calling_convention() {
    let Some(scratch) = project(&[RISCV_GCC, "aarch64-linux-gnu-gcc", "x86_64-linux-gnu-gcc"]) else { return };
    shell(&scratch, &format!("gcc -w -DNATIVE -fno-builtin '{}' -lm -o native", source("alone.c")));
    for (case, _) in FUNCTIONS {
        shell(&scratch, &format!("./native {case}"));
    }
    for arch in ["x86_64", "aarch64", "riscv64"] {
        check(&scratch, "alone.c", &[FUNCTIONS, FAULTS_AND_HOOKS].concat(), &format!("-e compiled -a {arch}"));
    }
}

#[test]
fn the_cxx_library_runs_on_the_models() {
    let Some(scratch) = project(&["g++", "aarch64-linux-gnu-g++"]) else { return };
    check(&scratch, "library.cc", CXX, "-e c11");
    check(&scratch, "library.cc", CXX, "-e compiled -a aarch64");
}
