//! The suite passes what it should, and can fail.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::common::{self, Scratch};

/// Every operation, with no ordering at all.
const UNORDERED: &str = "\
name: unordered
extends: traditional
ops:
  read_acquire(x): return read(x)
  write_release(x, v): write(x, v)
  read_membarrier(x): return read(x)
  write_membarrier(x, v): write(x, v)
  exchange(x, v): return atomic_exchange(x, v, relaxed)
  compare_exchange(x, expected, new): return atomic_compare_exchange(x, expected, new, relaxed, relaxed)
  fetch_add(x, v): return atomic_fetch_add(x, v, relaxed)
  fetch_sub(x, v): return atomic_fetch_sub(x, v, relaxed)
  fetch_and(x, v): return atomic_fetch_and(x, v, relaxed)
  fetch_or(x, v): return atomic_fetch_or(x, v, relaxed)
  test_set_flag(f): return atomic_exchange(f, 1, relaxed) == 0
  clear_flag(f): atomic_store(f, 0, relaxed)
  read_barrier(): return
  write_barrier(): return
  memory_barrier(): return
";

/// Read-modify-writes that are a load and then a store.
const TORN: &str = "\
name: torn
extends: traditional
ops:
  exchange(x, v): old = read(x); write(x, v); return old
  compare_exchange(x, expected, new): |
    old = read(x);
    if (old != expected) { expected = old; return 0; }
    write(x, new);
    return 1;
  fetch_add(x, v): old = read(x); write(x, old + v); return old
  fetch_sub(x, v): old = read(x); write(x, old - v); return old
  fetch_and(x, v): old = read(x); write(x, old & v); return old
  fetch_or(x, v): old = read(x); write(x, old | v); return old
  test_set_flag(f): old = volatile_load(f); volatile_store(f, 1); return old == 0
";

/// JUnit explains briefly, but JSON in full, which takes long unoptimised. `verdict` is how a case's ends.
fn tests_with(junit: &str, verdict: &str) -> BTreeSet<String> {
    let document = roxmltree::Document::parse(junit).unwrap();
    let is_it = |node: roxmltree::Node| {
        node.attribute("name") == Some("verdict") && node.attribute("value").unwrap().ends_with(verdict)
    };
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    let cases = cases.filter(|case| case.descendants().any(is_it));
    cases.map(|case| case.attribute("name").unwrap().to_owned()).collect()
}

fn families(tests: BTreeSet<String>) -> BTreeSet<String> {
    tests.iter().map(|test| test.split('.').next().unwrap().to_owned()).collect()
}

#[test]
fn traditional_passes_everything_everywhere() {
    let report = Scratch::new().run("run -b traditional -a all -e c11,isa --format json").exits(0).json();
    let results = report["results"].as_array().unwrap();
    assert!(results.len() > 4000);
    for result in results {
        assert_eq!(result["verdict"], "ok", "{} on {}", result["test"], result["arch"]);
    }
}

#[test]
fn each_unfenced_shape_can_show_its_weak_outcome() {
    let report =
        Scratch::new().run("run -t unfenced -b traditional -a riscv64 -e isa --format json").exits(0).json();
    for result in report["results"].as_array().unwrap() {
        let outcomes = result["engines"][0]["outcomes"].as_array().unwrap();
        assert!(outcomes.iter().any(|outcome| outcome["allowed"] == true), "{}", result["test"]);
    }
}

#[test]
fn every_test_of_ordering_catches_a_backend_with_none() {
    let scratch = Scratch::new();
    scratch.write("unordered.yaml", UNORDERED);
    let ran = scratch
        .run("run -t full-barrier,one-way,barrier,synchronisation -b unordered.yaml -a riscv64 -e isa -f junit")
        .exits(1);
    assert!(tests_with(&ran.stdout, "broken").len() > 150, "{}", ran.stdout);
    // A later store waits for an LR/SC loop in any case, since it depends on the branch that ends the loop.
    let is_loop = |test: &str| ["compare-", "monotonic-", ".u8-u16"].iter().any(|word| test.contains(word));
    let mut passed = tests_with(&ran.stdout, "ok");
    passed.retain(|test| !(test.contains("-after.store") && is_loop(test)));
    // These two promise no order, and the second brings its own fences.
    assert_eq!(passed, ["compiler-barrier-only", "spin-delay-returns"].map(str::to_owned).into());
}

#[test]
fn every_read_modify_write_is_held_to_be_atomic() {
    let scratch = Scratch::new();
    scratch.write("torn.yaml", TORN);
    let ran = scratch.run("run -t values -b torn.yaml -a x86_64 -e isa -f junit").exits(1);
    let operations = "add-fetch compare-exchange exchange fetch-add fetch-and fetch-or fetch-sub monotonic-advance \
                      sub-fetch test-set-flag";
    let expected = operations.split(' ').map(|operation| format!("{operation}-values"));
    assert_eq!(families(tests_with(&ran.stdout, "broken")), expected.collect());
}

/// The weak reads add one failure to `stdatomic`'s, and that one is not accepted.
#[test]
fn the_known_entries_are_exactly_the_failures() {
    let weak_reads = ["stdatomic-relaxed-read", "stdatomic-acquire-read", "stdatomic-relaxed-read-barrier"];
    for backend in ["stdatomic", "stdatomic-seq-cst"].into_iter().chain(weak_reads) {
        let is_weak = weak_reads.contains(&backend);
        let ran =
            Scratch::new().run(&format!("run -b {backend} -a riscv64 -e c11 -f junit")).exits(is_weak.into());
        let unknown = is_weak.then(|| "handoff".to_owned());
        assert_eq!(tests_with(&ran.stdout, "broken"), unknown.into_iter().collect(), "{backend}");

        let file = std::fs::read_to_string(common::repository(&format!("backends/{backend}.yaml"))).unwrap();
        let lists = file.split("- test: [").skip(1).map(|rest| rest.split(']').next().unwrap());
        let listed = lists.flat_map(|list| list.split(',')).map(|name| name.trim().to_owned());
        assert_eq!(families(tests_with(&ran.stdout, "(known)")), listed.collect(), "{backend}");
    }
}

#[test]
fn a_seq_cst_load_is_found_to_be_no_full_barrier() {
    let scratch = Scratch::new();
    let report = scratch
        .run("run read-membarrier-before -a x86_64,aarch64,riscv64 -e c11,isa --format json")
        .exits(0)
        .json();
    let verdicts: Vec<&Value> =
        report["results"].as_array().unwrap().iter().map(|result| &result["verdict"]).collect();
    assert_eq!(verdicts, ["broken", "broken", "fragile"]);
    scratch.run("run read-membarrier-before -a aarch64 -e isa --strict").exits(1);
}

#[test]
fn every_engine_fails_a_compare_and_swap_on_read_only_memory() {
    let scratch = Scratch::new();
    let mut engines = vec!["c11", "isa", "loom", "shuttle"];
    if !common::missing(&["cc", "objdump"]) {
        engines.extend(["compiled", "hardware --runs 1 --iterations 100"]);
    }
    for engine in engines {
        // The count is 2 and the backend expects 0, so the compare-and-swap never succeeds.
        scratch
            .run(&format!("run seqcount-read-only -b acquire-cmpxchg -e {engine}"))
            .exits(1)
            .prints("read-only");
        scratch
            .run(&format!("run seqcount-read-only -b acquire-mov,acquire-fence-load -e {engine}"))
            .exits(0);
    }
}
