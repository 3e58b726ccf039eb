//! Exclusives and `wfe`: code that the architecture lets stall for ever is not ok, and its twin is.

use crate::common::{Ran, Scratch, missing};
use crate::{ARM_GCC, RISCV_GCC, statuses};

const COUNTER: &str = "name: counter\nshared: {n: atomic u32}\nthreads:\n  a: fetch_add(n, 1)\n  b: fetch_add(n, 1)\nforbid: n != 2";
const LOCK: &str = "name: lock\nshared: {lock: flag, n: plain u32}\nthreads:
  a: while (!test_set_flag(lock)) {} n += 1; clear_flag(lock);
  b: while (!test_set_flag(lock)) {} n += 1; clear_flag(lock);\nforbid: n != 2";
const BACKEND: &str = r#"name: own
c:
  include_dirs: [.]
  includes: [own.h]
  types: { u32: uint32_t, flag: uint32_t }
  ops:
    fetch_add(x, v): return add(x, v);
    init_flag(f): "*f = 0;"
    test_set_flag(f): return take(f);
    clear_flag(f): give(f);
"#;

/// Runs the test once for each set of flags.
fn run(test: &str, arch: &str, flags: &[&str], format: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("test.yaml", test);
    scratch.write("own.yaml", BACKEND);
    scratch.write("own.h", include_str!("progress.h"));
    let flags: String = flags.iter().map(|flags| format!(" '--cflags={flags}'")).collect();
    let cc = if arch == "riscv64" { RISCV_GCC } else { ARM_GCC };
    scratch.run(&format!("run test.yaml -b own.yaml -a {arch} -e compiled --cc {cc} -f {format}{flags}"))
}

/// Each set of flags must pass, or else hang and nothing more.
fn check(test: &str, arch: &str, passing: &[&str], hanging: &[&str]) {
    let ran = run(test, arch, &[passing, hanging].concat(), "json");
    let expected = [vec!["ok"; passing.len()], vec!["broken"; hanging.len()]].concat();
    assert_eq!(statuses(&ran), expected, "{passing:?} {hanging:?}\n{}", ran.stdout);
    for engine in &ran.json()["results"][0]["engines"].as_array().unwrap()[passing.len()..] {
        assert!(engine["failures"].as_array().unwrap().iter().all(|it| it["kind"] == "hang"), "{engine}");
    }
}

#[test]
fn an_arm_loop_hangs_with_clrex_or_an_access_between_its_pair() {
    if !missing(&[ARM_GCC]) {
        check(COUNTER, "aarch64", &["-O2", "-O0 -DTRIES=2"], &["-DCLREX", "-O0", "-O0 -DONLY_IF_LUCKY"]);
        run(COUNTER, "aarch64", &["-DCLREX"], "human").prints("a waits for ever: n stays 0");
    }
}

#[test]
fn a_riscv_loop_hangs_unless_it_is_constrained() {
    if !missing(&[RISCV_GCC]) {
        check(COUNTER, "riscv64", &["-O2", "-O0 -DTRIES=2"], &["-O0", "-DBACK_OFF"]);
        run(COUNTER, "riscv64", &["-DBACK_OFF"], "human").exits(1).prints("fail for ever");
    }
}

#[test]
fn a_loop_that_starts_at_its_store_carries_its_reservation_round() {
    if !missing(&[ARM_GCC]) {
        check(COUNTER, "aarch64", &["-DROTATED"], &[]);
    }
}

#[test]
fn wfe_needs_an_armed_monitor_or_an_event_that_follows_the_store() {
    if !missing(&[ARM_GCC]) {
        let passing = ["-O2", "-DBLIND -DSEND=dsb"];
        check(
            LOCK,
            "aarch64",
            &passing,
            &["-DBLIND", "-DBLIND -DSEND=dmb", "-DCLREX", "-DNO_SEVL", "-DWAKES_EARLY"],
        );
        run(LOCK, "aarch64", &["-DBLIND"], "human").exits(1).prints("`wfe` may sleep");
    }
}
