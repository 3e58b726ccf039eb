//! The suite fits itself to what a backend offers, and says what it checked.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::common::{self, Scratch, missing};

const RISCV_GCC: &str = "riscv64-linux-gnu-gcc-12";

/// A header with one update, at these widths. It is not atomic at 8 bits.
fn header(types: &str) -> String {
    format!(
        "name: mine\nc:\n  types: {{ {types} }}\n  ops:\n    \
         fetch_xor_relaxed(x, v): |\n      \
           if ({{bits}} > 8) return __atomic_fetch_xor(x, v, __ATOMIC_RELAXED);\n      \
           {{type}} old = *(volatile {{type}} *)x; *(volatile {{type}} *)x = old ^ v; return old;\n"
    )
}

fn tests_with(report: &Value, verdict: &str) -> BTreeSet<String> {
    let results = report["results"].as_array().unwrap().iter().filter(|result| result["verdict"] == verdict);
    results.map(|result| result["test"].as_str().unwrap().to_owned()).collect()
}

fn names(names: &str) -> BTreeSet<String> {
    names.split_whitespace().map(str::to_owned).collect()
}

/// The widths at which the first backend's operation is `checked` or `not_offered`.
fn widths(report: &Value, list: &str, operation: &str) -> Value {
    let mut promises = report["promises"][0][list].as_array().unwrap().iter();
    promises
        .find(|promise| promise["operation"] == operation)
        .map_or(Value::Null, |found| found["widths"].clone())
}

#[test]
fn every_released_name_is_still_one_test() {
    let released = std::fs::read_to_string(common::repository("tests/data/released-tests.txt")).unwrap();
    let arguments = format!("run {} -b traditional -a riscv64 -e isa -f json", released.replace('\n', " "));
    let report = Scratch::new().run(&arguments).exits(0).json();
    assert_eq!(tests_with(&report, "ok"), names(&released));
    assert_eq!(report["results"].as_array().unwrap().len(), released.lines().count());
}

#[test]
fn short_cuts_and_narrow_arithmetic_are_caught() {
    let scratch = Scratch::new();
    let broken = |operation: &str| {
        scratch.write("b.yaml", format!("name: b\nextends: traditional\nops:\n  {operation}\n"));
        tests_with(
            &scratch.run("run -t fetch-add,fetch-sub -b b.yaml -a riscv64 -e isa -f json").json(),
            "broken",
        )
    };
    let fenced = "memory_barrier(); r = atomic_fetch_add(x, v, relaxed); memory_barrier(); return r;";
    assert_eq!(broken(&format!("fetch_add(x, v): {fenced}")), names(""));
    let skips = broken(&format!("fetch_add(x, v): if (v == 0) {{ return volatile_load(x); }} {fenced}"));
    assert!(
        skips.contains("fetch-add-across.idle") && skips.iter().all(|test| test.contains(".idle")),
        "{skips:?}"
    );
    let negates = broken("fetch_sub(x, v): return fetch_add(x, (0 - v) & 0xffffffff);");
    assert_eq!(negates, names("fetch-sub-values fetch-sub-values.edges fetch-sub-values.neighbours"));
}

#[test]
fn an_override_in_c_alone_is_caught() {
    if missing(&[RISCV_GCC]) {
        return;
    }
    let scratch = Scratch::new();
    let torn = "{type} old = *(volatile {type} *)x; *(volatile {type} *)x = old + v; return old;";
    scratch
        .write("b.yaml", format!("name: b\nextends: stdatomic\nc:\n  ops:\n    fetch_add(x, v): '{torn}'\n"));
    let report = scratch.run("run -t fetch-add -b b.yaml -a riscv64 -f json").exits(1).json();
    assert!(tests_with(&report, "broken").is_superset(&names("fetch-add-values fetch-add-values.u8-u16")));
}

#[test]
fn a_header_gets_the_tests_of_each_width_that_it_has_and_no_other() {
    if missing(&[RISCV_GCC]) {
        return;
    }
    let scratch = Scratch::new();
    let run = |types: &str, code| {
        scratch.write("mine.yaml", header(types));
        let arguments =
            "run -t fetch-xor -b mine.yaml -a riscv64 -e compiled --deny skipped --save-failures saved";
        scratch.run(&format!("{arguments} -f json")).exits(code).json()
    };
    let at = |width: &str| -> BTreeSet<String> {
        ["", ".edges", ".neighbours", ".flags", ".retries"]
            .map(|variant| format!("fetch-xor-relaxed-values{variant}{width}"))
            .into()
    };
    assert_eq!(tests_with(&run("u32: uint32_t, u64: uint64_t", 0), "ok"), at(""));

    let report = run("u16: uint16_t, u64: uint64_t", 0);
    assert_eq!(tests_with(&report, "ok"), &at(".u16") | &at(".u64"));
    assert_eq!(widths(&report, "checked", "fetch_xor_relaxed"), json!(["u16", "u64"]));
    assert_eq!(widths(&report, "not_offered", "fetch_xor_relaxed"), json!(["u8", "u32"]));
    assert_eq!(widths(&report, "checked", "fetch_xor"), Value::Null);

    assert_eq!(
        tests_with(&run("u8: uint8_t", 1), "broken"),
        names("fetch-xor-relaxed-values.u8 fetch-xor-relaxed-values.retries.u8")
    );
    assert_eq!(std::fs::read_dir(scratch.path().join("saved")).unwrap().count(), 2);
    scratch.run("run fetch-xor-relaxed-values.u8 -b mine.yaml -a riscv64 -e compiled").exits(1);
}

#[test]
fn only_a_core_operation_or_a_named_test_is_skipped() {
    let scratch = Scratch::new();
    scratch.write("b.yaml", "name: b\nops:\n  read(x): return volatile_load(x)\n");
    let run =
        |tests: &str| scratch.run(&format!("run {tests} -b b.yaml -a riscv64 -e isa --deny skipped -f json"));
    assert_eq!(tests_with(&run("-t read,fetch-xor").exits(0).json(), "skipped"), names(""));
    assert_eq!(tests_with(&run("-t read,init").exits(1).json(), "skipped"), names("init-values"));
    assert_eq!(
        tests_with(&run("read-spin fetch-xor-values").exits(1).json(), "skipped"),
        names("fetch-xor-values")
    );
    scratch.run("run -t fetch-xor -b b.yaml -a riscv64 -e isa").exits(4).complains("offers nothing");
}

/// Such a file was written for a suite without variants or optional operations.
#[test]
fn a_child_that_lists_its_parents_core_failures_still_passes() {
    let scratch = Scratch::new();
    let parent = scratch.run("show --source -b stdatomic-seq-cst").exits(0).stdout;
    scratch.write("b.yaml", parent.replace("name: stdatomic-seq-cst", "name: b"));
    let run = |more: &str| {
        scratch.run(&format!("run {more} -b b.yaml -a aarch64 -e c11,isa --deny skipped -f json"))
    };
    let report = run("--deny warnings").exits(0).json();
    assert!(tests_with(&report, "broken").contains("fetch-add-after.u8-u16"));
    assert_eq!(widths(&report, "not_offered", "fetch_xor"), json!(["u8", "u16", "u32", "u64", "u128"]));
    // It can still be called, and one of the child's own is checked.
    run("fetch-xor-after").exits(1);
    let own = "ops:\n  fetch_or_release(x, v): return atomic_fetch_or(x, v, relaxed)\n";
    scratch.write("b.yaml", scratch.read("b.yaml").replacen("ops:\n", own, 1));
    assert!(tests_with(&run("-t fetch-or").exits(1).json(), "broken").contains("fetch-or-release-handover"));
}

#[test]
fn a_known_variant_does_not_excuse_its_test() {
    let scratch = Scratch::new();
    scratch.write(
        "b.yaml",
        "name: b\nextends: stdatomic\nknown: [{test: [fetch-add-after.store, fetch-add]}]\n",
    );
    let run = |test: &str| scratch.run(&format!("run {test} -b b.yaml -a aarch64 -e isa"));
    run("fetch-add-after.store.u8-u16").exits(0).prints("(known)");
    run("fetch-add-after").exits(1);
}

#[test]
fn a_test_that_calls_nothing_of_the_backend_is_not_held_against_it() {
    if missing(&[RISCV_GCC]) {
        return;
    }
    let scratch = Scratch::new();
    scratch.run("run stack-push-fixed -b traditional -a riscv64 -e compiled --cc gcc-12").exits(1);
    let suite =
        tests_with(&scratch.run("run -b stdatomic-fenced -a riscv64 -e isa -f json").exits(0).json(), "ok");
    assert!(suite.contains("message-passing") && !suite.contains("stack-push-fixed"));
    scratch.run("run -t scenario -b traditional -a riscv64 -e isa -v").exits(0).prints("stack-push-fixed");
}

#[test]
fn every_format_says_what_was_checked_and_what_is_not_offered() {
    let scratch = Scratch::new();
    scratch.write("b.yaml", "name: b\nextends: traditional\n");
    let run = "run -t fetch-add,fetch-xor -b b.yaml -a riscv64 -e isa";
    for shard in 1..=2 {
        scratch.run(&format!("{run} --shard {shard}/2 -o {shard}.json")).exits(0);
    }
    let whole = scratch.run(&format!("{run} -f json")).json();
    assert_eq!(scratch.run("merge 1.json 2.json -f json").exits(0).json()["promises"], whole["promises"]);
    assert_eq!(whole["promises"][0]["compiler"], false);
    for format in ["human", "markdown", "html", "junit", "github"] {
        let text = scratch.run(&format!("{run} -v -f {format}")).exits(0).stdout.replace('\\', "");
        let (checked, lacking) = text.split_once("not offered").unwrap_or_else(|| panic!("{text}"));
        assert!(checked.contains("full barrier (fetch_add)") && checked.contains("No compiler"), "{text}");
        assert!(lacking.contains("fetch_xor") && !checked.contains("fetch_xor"), "{text}");
    }
}

#[test]
fn a_files_own_function_may_have_the_name_of_an_optional_operation() {
    let scratch = Scratch::new();
    let test =
        "name: t\nshared: {x: atomic u32}\nFUNCTIONS\nthreads:\n  a: r = fetch_xor(x, 3)\nforbid: a.r == 9\n";
    scratch
        .write("own.yaml", test.replace("FUNCTIONS", "functions:\n  fetch_xor(p, v): write(p, v); return 9"));
    scratch.write("built-in.yaml", test.replace("FUNCTIONS", ""));
    scratch.run("run own.yaml -a riscv64 -e isa").exits(1);
    scratch.run("run built-in.yaml -a riscv64 -e isa").exits(0);
}

#[test]
fn an_operation_is_there_if_the_header_declares_what_it_uses() {
    if missing(&[RISCV_GCC]) {
        return;
    }
    let scratch = Scratch::new();
    let backend = "name: b\nc:\n  include_dirs: [.]\n  includes: [b.h]\n  if_declared: ['load{bits}']\n  ops:\n    \
                   read(x): return load{bits}(x);\n";
    scratch.write("b.yaml", backend);
    let function = "static inline unsigned load32(volatile unsigned *x) { return *x; }";
    scratch.write("b.h", format!("{function}\n#define load8(x) (*(volatile char *)(x))\n/* load64 */\n"));
    let report = scratch.run("run -t read -b b.yaml -a riscv64 -e compiled -f json").exits(0).json();
    assert_eq!(widths(&report, "checked", "read"), json!(["u8", "u32"]));
    scratch.write("b.yaml", backend.replace("'load{bits}'", "'load()'"));
    scratch.run("run -t read -b b.yaml -a riscv64").exits(2).complains("b.yaml:5");
}

#[test]
fn postgres_has_the_membarrier_functions_where_its_header_does() {
    if missing(&[RISCV_GCC, "/usr/include/postgresql/15/server/port/atomics.h"]) {
        return;
    }
    let scratch = Scratch::new();
    let run = |more: &str| {
        let tags = "read-membarrier,write-membarrier,unlocked-write";
        scratch.run(&format!("run -t {tags} -b postgres -a riscv64 -e compiled -f json {more}")).json()
    };
    let old = run("");
    assert_eq!(widths(&old, "checked", "read_membarrier"), Value::Null);
    assert_eq!(widths(&old, "checked", "unlocked_write"), json!(["u32"]));
    let Ok(include) = std::env::var("LITMUS_TEST_POSTGRES_18") else {
        return common::leave_out("it needs PostgreSQL 18's server headers in LITMUS_TEST_POSTGRES_18");
    };
    // conda-forge configures them for a C library that still has this header.
    scratch.write("xlocale.h", "");
    let new = run(&format!("--cflags='-I{include} -I.'"));
    assert_eq!(widths(&new, "checked", "read_membarrier"), json!(["u32", "u64"]));
    assert_eq!(widths(&new, "checked", "write_membarrier"), json!(["u32", "u64"]));
}
