//! Waits that write in every turn get a verdict, whichever it is.

use crate::common::{Scratch, missing};
use crate::{ARM_GCC, statuses};

/// The status of each test on aarch64, at `-O2` and then at `-O0`.
fn check(tests: [String; 2]) -> Option<Vec<String>> {
    (!missing(&[ARM_GCC])).then(|| {
        let scratch = Scratch::new();
        scratch.write("1.yaml", format!("name: first\n{}", tests[0]));
        scratch.write("2.yaml", format!("name: second\n{}", tests[1]));
        statuses(&scratch.run("run 1.yaml 2.yaml -a aarch64 -e compiled --cflags=-O2 --cflags=-O0 -f json"))
    })
}

#[test]
fn threads_that_poll_under_a_lock_end_once_the_value_comes() {
    let test = |value| {
        let (lock, unlock) = ("while (!test_set_flag(lock)) {}", "clear_flag(lock);");
        let poll = format!("do {{ {lock} seen = state; {unlock} }} while (seen != 7);");
        let threads = format!("  a: {lock} state = {value}; {unlock}\n  b: {poll}\n  c: {poll}");
        format!("shared: {{lock: flag, state: plain u32}}\nthreads:\n{threads}\nobserve: [state]\n")
    };
    if let Some(statuses) = check([test(7), test(6)]) {
        assert_eq!(statuses, ["ok", "ok", "broken", "broken"]);
    }
}

/// The exchange orders nothing, so only its repeats can be left out.
#[test]
fn a_wait_may_repeat_a_relaxed_update() {
    let test = |order| {
        let wait = format!("while (!atomic_load(go, {order})) {{ atomic_exchange(beat, 1, relaxed); }}");
        let threads = format!(
            "  a: atomic_store(data, 1, relaxed); atomic_store(go, 1, release);\n  \
             b: {wait} r = atomic_load(data, relaxed);"
        );
        format!(
            "shared: {{go: atomic u32, beat: atomic u32, data: atomic u32}}\nthreads:\n{threads}\nforbid: b.r == 0\n"
        )
    };
    if let Some(statuses) = check([test("acquire"), test("relaxed")]) {
        assert_eq!(statuses, ["ok", "ok", "broken", "broken"]);
    }
}
