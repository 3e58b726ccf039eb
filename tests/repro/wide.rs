//! Tests and backends with atomics of 128 bits.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::common::{self, Scratch};

const STACK: &str = "\
name: stack
shared:
  top: atomic u128 = pair(1, 0)
  next: atomic u64[3] = {0, 2, 0}
functions:
  pop(): |
    old = read(top);
    while (low(old) && !compare_exchange(top, old, pair(read(next[low(old)]), high(old) + 1))) {}
    return low(old);
  push(node): |
    old = read(top);
    do {
      write(next[node], low(old));
    } while (!compare_exchange(top, old, pair(node, high(old))));
threads:
  slow: a = pop()
  fast: a = pop(); b = pop(); if (a) { push(a); }
forbid: fast.b != 0 && (fast.b == low(top) || fast.b == slow.a)
";

const SWAP: &str = "compare_exchange_u128(x, expected, new): return atomic_compare_exchange(x, expected, new, seq_cst, seq_cst)";

fn results(report: &Value) -> impl Iterator<Item = &Value> {
    report["results"].as_array().unwrap().iter()
}

/// The tests of values that a backend does not pass.
fn failures(scratch: &Scratch, backend: &str, options: &str) -> Vec<String> {
    scratch.write("backend.yaml", backend);
    let report = scratch.run(&format!("run -t u128 -b backend.yaml {options} -f json")).json();
    assert!(results(&report).count() > 0);
    let failed = results(&report).filter(|result| result["verdict"] != "ok");
    let name = |result: &Value| {
        assert_eq!(result["verdict"], "broken", "{}", result["test"]);
        result["test"].as_str().unwrap().trim_end_matches(".u128").to_owned()
    };
    failed.map(name).filter(|name| name.contains("-values")).sorted().collect()
}

/// Each name once for each of so many architectures.
fn names(list: &str, arches: usize) -> Vec<String> {
    list.split_whitespace().flat_map(|name| vec![name.to_owned(); arches]).sorted().collect()
}

#[test]
fn a_stack_needs_its_tag() {
    let scratch = Scratch::new();
    scratch.write("tagged.yaml", STACK);
    scratch.write("untagged.yaml", STACK.replace("high(old) + 1", "high(old)"));
    let mut runs = vec!["-e c11", "-e isa -a all"];
    if !common::missing(&["cc", "objdump"]) {
        runs.push("-e compiled");
    }
    for options in runs {
        for (file, verdict) in [("tagged.yaml", "ok"), ("untagged.yaml", "broken")] {
            let report = scratch.run(&format!("run {file} {options} -f json")).json();
            assert!(results(&report).count() > 0);
            results(&report).for_each(|result| assert_eq!(result["verdict"], verdict, "{file} {options}"));
        }
    }
    scratch.run("run untagged.yaml -e c11").exits(1).prints("fast.b=2, low(top)=2, high(top)=0, slow.a=1");
    scratch.run("run tagged.yaml -e c11,loom,shuttle").exits(0).prints("no atomics of 128 bits");
}

#[test]
fn the_contract_catches_each_operation_that_tears_or_drops_a_half() {
    let scratch = Scratch::new();
    let (read, write) =
        ("read_u128(x): return atomic_load(x, relaxed)", "write_u128(x, v): atomic_store(x, v, relaxed)");
    let add = |sum: &str| {
        format!("fetch_add_u128(x, v): old = 0; while (!compare_exchange(x, old, {sum})) {{}} return old")
    };
    let low_only = "compare_exchange_u128(x, expected, new): |\n    wanted = low(expected);\n    \
                    do { if (atomic_compare_exchange(x, expected, new, seq_cst, seq_cst)) { return 1; } } \
                    while (low(expected) == wanted);\n    return 0;";
    let twice = "read_u128(x): return pair(low(atomic_load(x, seq_cst)), high(atomic_load(x, seq_cst)))";
    let retrying = |name: &str, new: &str, half: &str| {
        format!(
            "{name}_u128(x, v): now = atomic_load(x, relaxed); do {{ old = now; \
             atomic_compare_exchange(x, now, {new}, seq_cst, seq_cst); }} while ({half}(now) != {half}(old)); return old"
        )
    };
    let mixing = |name: &str, low: &str, high: &str| {
        let new = format!("pair(low(old) {low} low(v), high(old) {high} high(v))");
        format!("{name}_u128(x, v): old = 0; while (!compare_exchange(x, old, {new})) {{}} return old")
    };
    let checking = |name: &str, [outer, inner]: [&str; 2], value: &str| {
        let [outer, inner] = [outer, inner].map(|half| format!("{half}(atomic_load(x, acquire))"));
        format!("{name}_u128(x): do {{ a = {outer}; b = {inner}; }} while (a != {outer}); return {value}")
    };
    let cut = "pair(low(v) & 0xffffffff, high(v) & 0xffffffff)";
    let run = |ops: &[&str]| {
        let backend = format!("name: b\nextends: traditional\nops:\n  {}\n", ops.join("\n  "));
        failures(&scratch, &backend, "-a x86_64,aarch64,riscv64 -e isa")
    };
    assert_eq!(run(&[SWAP, read, write, &add("old + v"), &mixing("fetch_or", "|", "|")]), names("", 3));

    // Each fault of a backend is in an operation of its own, and each test named here has just one of those.
    for (ops, caught) in [
        (
            vec!["read_u128(x): return volatile_load(x)", "write_u128(x, v): volatile_store(x, v)"],
            "read-write-values.read read-write-values.write",
        ),
        (
            vec![twice, "write_release_u128(x, v): x = v"],
            "read-write-values.read acquire-release-values.write",
        ),
        (vec![low_only], "compare-exchange-values.edges compare-exchange-values.high"),
        (
            vec![
                "init_u128(x, v): x = low(v)",
                &add("pair(low(old) + low(v), high(old) + high(v))"),
                &mixing("fetch_or", "|", "^"),
                &mixing("fetch_xor", "^", "|"),
                &checking("read", ["low", "high"], "pair(a, b)"),
                &checking("read_acquire", ["high", "low"], "pair(b, a)"),
            ],
            "init-values fetch-add-values fetch-or-values fetch-xor-values read-write-values.read \
             acquire-release-values.read",
        ),
        (
            vec![
                &format!("init_u128(x, v): x = {cut}"),
                &format!("write_u128(x, v): atomic_store(x, {cut}, relaxed)"),
                &format!("read_acquire_u128(x): v = atomic_load(x, acquire); return {cut}"),
                &retrying("fetch_add", "old + v", "low"),
                &retrying("exchange", "v", "high"),
            ],
            "init-values read-write-values.write acquire-release-values.read fetch-add-values.high exchange-values.low",
        ),
    ] {
        let failed = run(&ops);
        for name in caught.split_whitespace() {
            assert_eq!(failed.iter().filter(|failed| *failed == name).count(), 3, "{name} in {failed:?}");
        }
    }
}

#[test]
fn a_backend_without_a_compare_and_swap_is_tested_as_far_as_it_can_be() {
    let scratch = Scratch::new();
    let ops =
        "read_acquire_u128(x): return volatile_load(x)\n  write_release_u128(x, v): volatile_store(x, v)";
    scratch.write("b.yaml", format!("name: b\nops:\n  {ops}\n  init_u128(x, v): x = v\n"));
    let report = scratch.run("run -t u128 -b b.yaml -a aarch64 -e isa -f json").exits(1).json();
    let verdict = |name: &str| &results(&report).find(|result| result["test"] == name).unwrap()["verdict"];
    let tests = ["acquire-release-values.u128", "acquire-release-handover.u128", "init-values.u128"];
    assert_eq!(tests.map(verdict), ["broken", "broken", "skipped"]);
}

/// gcc 12's libatomic takes a lock, which its inline compare-and-swap knows nothing of.
#[test]
fn the_contract_catches_operations_that_are_atomic_only_against_themselves() {
    if common::missing(&["aarch64-linux-gnu-gcc-12", "aarch64-linux-gnu-objdump"]) {
        return;
    }
    let backend = "name: b
c:
  ops:
    compare_exchange_u128(x, expected, new): |
      {type} wanted = *expected;
      *expected = __sync_val_compare_and_swap(x, wanted, new);
      __sync_synchronize();
      return *expected == wanted;
    exchange_relaxed_u128(x, v): return __atomic_exchange_n(x, v, __ATOMIC_RELAXED);
";
    let failed = failures(&Scratch::new(), backend, "-a aarch64-lse -e compiled --cc gcc-12");
    assert_eq!(failed, names("exchange-relaxed-values.low exchange-relaxed-values.high", 1));
}

/// `ldxp` is atomic only if a `stxp` then succeeds, so a compare-and-swap that fails must store too.
#[test]
fn the_contract_catches_assembly_that_trusts_a_lone_load_exclusive() {
    if common::missing(&["aarch64-linux-gnu-gcc", "aarch64-linux-gnu-objdump"]) {
        return;
    }
    let backend = |on_mismatch: &str| {
        format!(
            r#"name: b
c:
  ops:
    compare_exchange_u128(x, expected, new): |
      uint64_t low, high, a, b;
      uint32_t failed;
      __asm__ volatile(
          "dmb ish; 1: ldxp %0, %1, [%5]; cmp %0, %6; ccmp %1, %7, 0, eq; {on_mismatch}"
          "csel %2, %8, %0, eq; csel %3, %9, %1, eq; stxp %w4, %2, %3, [%5]; cbnz %w4, 1b; 2: dmb ish"
          : "=&r"(low), "=&r"(high), "=&r"(a), "=&r"(b), "=&r"(failed)
          : "r"(x), "r"((uint64_t)*expected), "r"((uint64_t)(*expected >> 64)), "r"((uint64_t)new),
            "r"((uint64_t)(new >> 64))
          : "cc", "memory");
      {{type}} found = ({{type}})high << 64 | low, wanted = *expected;
      *expected = found;
      return found == wanted;
"#
        )
    };
    let (scratch, options) = (Scratch::new(), "-a aarch64 -e compiled --cc gcc");
    assert_eq!(failures(&scratch, &backend(""), options), names("", 1));
    assert_eq!(failures(&scratch, &backend("b.ne 2f;"), options), names("compare-exchange-values", 1));
}

#[test]
fn the_suite_finds_the_compare_and_swap_that_clang_14_miscompiles() {
    if common::missing(&["clang-14", "clang-19", "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-objdump"]) {
        return;
    }
    let run =
        "run compare-exchange-values.unused.u128 read-write-values.read.u128 -a aarch64 -e compiled -f json";
    for (cc, expected) in [("clang-14", ["broken", "ok"]), ("clang-19", ["ok", "ok"])] {
        let report = Scratch::new().run(&format!("{run} --cc {cc}")).exits(0).json();
        assert_eq!(results(&report).map(|result| &result["verdict"]).collect::<Vec<_>>(), expected, "{cc}");
    }
}

#[test]
fn fix_repairs_a_wide_test_and_leaves_a_backends_wide_operations_alone() {
    let scratch = Scratch::new();
    let threads = "threads:\n  a: d = 1; write(x, pair(0, 1));\n  b: if (read(x)) { assert(d == 1); }\n";
    scratch.write("t.yaml", format!("name: t\nshared: {{x: atomic u128, d: plain u32}}\n{threads}"));
    scratch.run("fix t.yaml -a aarch64").exits(0).prints("write_release(x, pair(0, 1))");
    scratch
        .run("fix t.yaml -b stdatomic -a aarch64 --out b.yaml")
        .exits(2)
        .complains("operations for 128 bits");
}

#[test]
fn a_backend_has_only_the_wide_operations_that_it_names() {
    let scratch = Scratch::new();
    scratch.write("stack.yaml", STACK);
    scratch.write(
        "changed.yaml",
        "name: changed\nextends: stdatomic\nops:\n  read(x): return volatile_load(x)\n",
    );
    scratch
        .run("run stack.yaml -b changed.yaml -e c11,isa")
        .prints("backend `changed` has no `read` for u128");

    // What it only inherits runs by name, and is no part of its suite.
    scratch.run("run exchange-values.u128 -b changed.yaml -e c11").exits(0).prints("1 ok");
    let report = scratch.run("run -t exchange -b changed.yaml -e c11 -f json").json();
    assert!(results(&report).count() > 10);
    assert!(results(&report).all(|result| !result["test"].as_str().unwrap().ends_with(".u128")));
}

#[test]
fn a_load_that_writes_fails_on_read_only_memory() {
    let scratch = Scratch::new();
    let test = "name: t\nshared: {x: readonly atomic u128 = 7}\nthreads: {a: assert(read(x) == 7)}\n";
    scratch.write("t.yaml", test);
    scratch.run("run t.yaml -b traditional -e isa -a aarch64").exits(1).prints("read-only");
    scratch.run("run t.yaml -b traditional -e c11,isa -a aarch64-rcpc").exits(0);
}

/// Each operator on each two of some values, which come from memory so that nothing is worked out beforehand.
fn arithmetic() -> String {
    let values: [u128; 5] = [0, u64::MAX.into(), 1 << 64, u128::MAX, (5 << 125) + 3];
    let pair = |value: u128| format!("pair({:#x}, {:#x})", value as u64, (value >> 64) as u64);
    let mut text = format!(
        "name: arithmetic\nshared:\n  v: plain u128[5] = {{{}}}\n  out: plain u128\nfunctions:\n  larger(a, b): |\n    \
         if (a > b) {{ return a; }}\n    return b;\nobserve: [out, only.a]\nthreads:\n  only: |\n",
        values.map(pair).join(", ")
    );
    for (i, a) in values.into_iter().enumerate() {
        for (j, b) in values.into_iter().enumerate().filter(|(j, _)| (i + j) % 2 == 1 || i == *j) {
            let _ = writeln!(text, "    a = v[{i}]; b = v[{j}];");
            let truths = [a < b, a <= b, a > b, a >= b, a == b, a != b, a == 0, a != 0 && b != 0];
            let truths =
                "a < b,a <= b,a > b,a >= b,a == b,a != b,!a,a && b".split(',').zip(truths.map(u128::from));
            for (code, value) in truths.chain([
                ("a + b", a.wrapping_add(b)),
                ("a - b", a.wrapping_sub(b)),
                ("a & ~b", a & !b),
                ("-a ^ b", a.wrapping_neg() ^ b),
                ("a | low(b)", a | u128::from(b as u64)),
                ("a ? high(a) : b", if a != 0 { a >> 64 } else { b }),
                ("larger(a, b)", a.max(b)),
                ("a + (a = b)", a.wrapping_add(b)),
            ]) {
                let _ = writeln!(text, "    assert(({code}) == {});", pair(value));
            }
        }
    }
    text + "    out = pair(low(a), 6); a = pair(high(a), low(a));\n"
}

#[test]
fn every_engine_computes_as_rust_does() {
    let scratch = Scratch::new();
    scratch.write("right.yaml", arithmetic());
    scratch.write("wrong.yaml", arithmetic().replace("a - b", "pair(low(a) - low(b), high(a) - high(b))"));
    let mut engines = vec!["c11", "isa"];
    if !common::missing(&["cc", "objdump"]) {
        engines.extend(["compiled", "hardware --runs 1 --iterations 10"]);
    }
    for engine in engines {
        let report = scratch.run(&format!("run right.yaml -e {engine} -f json")).exits(0).json();
        let last = json!({"low(out)": 3, "high(out)": 6, "low(only.a)": 5u64 << 61, "high(only.a)": 3});
        assert_eq!(report["results"][0]["engines"][0]["outcomes"][0]["values"], last, "{engine}");
        scratch.run(&format!("run wrong.yaml -e {engine}")).exits(1);
    }
}

#[test]
fn the_hardware_engine_has_a_control_for_wide_and_for_optional_operations() {
    if common::missing(&["cc"]) {
        return;
    }
    let tests =
        "compare-exchange-weak-values.u128 read-write-values.u128 fetch-xor-values test-and-set-bit-values";
    let report =
        Scratch::new().run(&format!("run {tests} -e hardware --runs 1 --iterations 100 -f json")).json();
    assert_eq!(results(&report).map(|result| &result["verdict"]).collect::<Vec<_>>(), ["unseen"; 4]);
}

#[test]
fn export_writes_c_and_says_why_not_the_rest() {
    let scratch = Scratch::new();
    scratch.write("stack.yaml", STACK);
    scratch.run("export stack.yaml --to c").exits(0).prints("lit_compare_exchange_u128(&at_0[0]");
    scratch.run("export --to header").exits(0).prints("#define litmus_read_u128 ");
    scratch.run("export stack.yaml --to herd").exits(2).complains("128 bits");
    scratch.run("export stack.yaml --to loom").exits(2).complains("128 bits");
}

#[test]
fn a_wide_value_in_a_narrow_place_is_an_error() {
    let scratch = Scratch::new();
    for (body, forbid, error) in [
        ("r = slot[read(x)]", "a.r", "an index has at most 64"),
        ("r = read(x) >> 64", "a.r == 0", "a shift has at most 64"),
        ("r = pair(read(x), 0)", "a.r == 0", "a half of a pair has at most 64"),
        ("r = read(x); compare_exchange(word, r, 1)", "a.r == 0", "expects it in has at most 64"),
        ("r = read(x)", "a.r > 1", "a condition computes with 64"),
        ("r = pair(1)", "a.r == 0", "`pair` takes 2 arguments, not 1"),
        ("r = add_fetch(x, 1)", "a.r == 0", "`add_fetch` has no form for 128 bits"),
    ] {
        let shared = "shared:\n  x: atomic u128\n  word: atomic u64\n  slot: plain u8[2]";
        scratch.write("t.yaml", format!("name: t\n{shared}\nthreads:\n  a: {body}\nforbid: {forbid}\n"));
        scratch.run("run t.yaml").exits(2).complains(error).complains("t.yaml:");
    }
    for (rest, error) in [
        ("ops:\n  read(x): return low(x)", "its values have no halves"),
        ("ops:\n  add_fetch_u128(x, v): return v", "`add_fetch` has no form for 128 bits"),
        ("ops:\n  read_u128(x): return read(x)", "`read` is recursive"),
        ("flag: {width: u128}", "a flag has at most 64 bits"),
    ] {
        scratch.write("b.yaml", format!("name: b\nextends: stdatomic\n{rest}\n"));
        scratch.run("run handoff -b b.yaml").exits(2).complains(error).complains("b.yaml:");
    }
}

#[test]
fn a_test_may_still_have_its_own_pair_low_and_high() {
    let scratch = Scratch::new();
    let test = "name: t\nfunctions:\n  pair(a): return a + 1\nthreads:\n  a: low = pair(1); high = low\nforbid: a.high != 2\n";
    scratch.write("t.yaml", test);
    scratch.run("run t.yaml -e c11").exits(0);
}
