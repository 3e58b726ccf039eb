//! The models of the C library.

use crate::cases::{ASSERTION, Cases, HANG, OK, RACE, check, source};
use crate::{CLANG, RISCV_GCC, project, shell};

const THREADS: Cases = &[
    ("join", OK),
    ("create", OK),
    ("create_early", ASSERTION),
    ("join_orders", OK),
    ("join_twice", "already joined or detached"),
    ("join_detached", "already joined or detached"),
    ("exit_ends_all", OK),
    ("exit_in_thread", "exit with status 1"),
    ("main_leaves", HANG),
    ("sleep", OK),
    ("sleep_as_fence", ASSERTION),
    ("mutex", OK),
    ("mutex_missing", ASSERTION),
    ("mutex_busy", ASSERTION),
    ("mutex_twice", HANG),
    ("mutex_not_held", "unlock of a mutex that is not held"),
    ("mutex_destroyed", "has been destroyed"),
    ("mutex_destroyed_held", "destruction of a lock that is held"),
    ("mutex_kinds", OK),
    ("mutex_as_fence", ASSERTION),
    ("mutex_failed_try", ASSERTION),
    ("fence", OK),
    ("calls_as_fence", ASSERTION),
    ("spin", OK),
    ("rwlock", OK),
    ("rwlock_readers", ASSERTION),
    ("rwlock_upgraded", HANG),
    ("rwlock_not_held", "lock that is not held"),
    ("cond", OK),
    ("cond_broadcast", OK),
    ("cond_two_signals", OK),
    ("cond_one_signal", "that a thread waits on"),
    ("cond_lost", HANG),
    ("cond_spurious", ASSERTION),
    ("cond_timed", OK),
    ("cond_timed_out", ASSERTION),
    ("timeouts", OK),
    ("sem", OK),
    ("sem_early", ASSERTION),
    ("sem_empty", HANG),
    ("barrier", OK),
    ("barrier_short", HANG),
    ("barrier_early", ASSERTION),
    ("barrier_again", OK),
    ("barrier_twice", "a second initialisation"),
    ("barrier_local", OK),
    ("once", OK),
    ("once_within", HANG),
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
    ("wait_named", OK),
    ("wait_order_at_last", ASSERTION),
    ("wait_polling", OK),
    ("wait_too_soon", ASSERTION),
    ("fork_publishes", OK),
    ("fork_reorders", ASSERTION),
    ("futex_processes", OK),
    ("futex_processes_private", HANG),
    ("calloc_published", OK),
    ("calloc_unordered", "broken"),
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
    ("sleeps", OK),
];

const FAULTS_AND_HOOKS: Cases = &[
    ("heap_moved", "use after free"),
    ("heap_twice", "double free"),
    ("heap_overrun", "byte 8 of a block of 8 bytes"),
    ("status", "exit with status 1"),
    ("aborts", "broken: abort"),
    ("maps_file", "`mmap` of a file is not modelled"),
    ("sleeps_for_ever", "more than a sleep"),
    ("moves", ASSERTION),
    ("assumes", OK),
    ("chooses", ASSERTION),
    ("any_int", "nondeterministic integer is not modelled"),
    ("any_int_negative", ASSERTION),
];

const ATOMICS: Cases = &[
    ("operations", OK),
    ("released", OK),
    ("consumed", OK),
    ("not_released", RACE),
    ("not_acquired", RACE),
    ("fenced", OK),
    ("fenced_backwards", RACE),
    ("signal_fenced", RACE),
    ("updated", OK),
    ("update_only_acquires", RACE),
    ("update_only_releases", RACE),
    ("failure_acquires", OK),
    ("failure_relaxed", RACE),
    ("legacy", OK),
    ("test_and_set", OK),
    ("wide_released", OK),
    ("wide_relaxed", RACE),
    ("wide_whole", OK),
    ("relayed", OK),
    ("overwritten", RACE),
    ("sequential", OK),
    ("sequential_fence", OK),
    ("sequential_stores", ASSERTION),
    ("lesser_fence", ASSERTION),
    ("neighbours", OK),
    ("bit_fields", RACE),
    ("copied", RACE),
    ("copied_twice", OK),
    ("cleared", RACE),
    ("half_atomic", RACE),
    ("expectation", RACE),
    ("allocation_published", OK),
    ("allocation_unordered", RACE),
    ("unwritten", "never written"),
    ("unwritten_padding", OK),
];

const CXX: Cases = &[
    ("locked", OK),
    ("unlocked", "broken"),
    ("statics", OK),
    ("once", OK),
    ("locals", OK),
    ("shared", OK),
    ("condition", OK),
    ("readers", OK),
    ("readers_write", "broken"),
    ("atomic_wait", OK),
    ("atomic_wait_lost", HANG),
    ("not_joined", "broken: abort"),
    ("throws", "throwing an exception is not modelled"),
];

const LARGE_CXX: Cases = &[("future", OK), ("streams", OK)];

#[test]
fn blocking_calls_order_what_they_promise_and_no_more() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    check(&scratch, "threads.c", THREADS, "-e c11");
    check(&scratch, "threads.c", THREADS, "-e compiled -a riscv64");
}

#[test]
fn functions_give_what_the_real_library_does_by_each_calling_convention() {
    let Some(scratch) = project(&[RISCV_GCC, "aarch64-linux-gnu-gcc", "x86_64-linux-gnu-gcc"]) else {
        return;
    };
    shell(&scratch, &format!("gcc -w -DNATIVE -fno-builtin '{}' -lm -o native", source("alone.c")));
    for (case, _) in FUNCTIONS {
        shell(&scratch, &format!("./native {case}"));
    }
    for options in ["compiled -a x86_64", "compiled -a aarch64", "compiled -a riscv64", "c11"] {
        check(&scratch, "alone.c", &[FUNCTIONS, FAULTS_AND_HOOKS].concat(), &format!("-e {options}"));
    }
}

#[test]
fn the_hooks_of_c11_carry_each_value_order_and_plain_access() {
    let Some(scratch) = project(&[CLANG, "aarch64-linux-gnu-gcc"]) else { return };
    for options in ["", &format!("--cc {CLANG}"), "-a aarch64"] {
        check(&scratch, "atomics.c", ATOMICS, &format!("-e c11 {options}"));
    }
}

#[test]
fn the_cxx_library_runs_on_the_models() {
    let Some(scratch) = project(&["g++", "aarch64-linux-gnu-g++"]) else { return };
    check(&scratch, "library.cc", CXX, "-e c11 --cflags -std=c++20");
    check(&scratch, "library.cc", CXX, "-e compiled -a aarch64 --cflags '-O2 -std=c++20'");
    check(&scratch, "large.cc", LARGE_CXX, "-e c11");
}
