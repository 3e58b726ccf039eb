//! `fix` on C. What it claims is checked with `run`, on the files that other tools make of its patch.

use std::fs;

use serde_json::Value;

use crate::common::{self, Scratch, repository};
use crate::weaker::weakenings;
use crate::{items, text};

const ARM_GCC: &str = "aarch64-linux-gnu-gcc";

fn project(needs: &[&str]) -> Option<Scratch> {
    let scratch = Scratch::new();
    for entry in fs::read_dir(repository("tests/search/sources")).unwrap().flatten() {
        fs::copy(entry.path(), scratch.path().join(entry.file_name())).unwrap();
    }
    (!common::missing(&[&["gcc", "git", "patch"], needs].concat())).then_some(scratch)
}

#[track_caller]
fn shell(scratch: &Scratch, command: &str) {
    let output = scratch.command("sh").args(["-c", command]).output().unwrap();
    assert!(output.status.success(), "`{command}`: {output:?}");
}

fn changes(answer: &Value) -> Vec<String> {
    items(&answer["changes"])
        .iter()
        .map(|it| format!("{}: {}", text(&it["place"]), text(&it["what"])))
        .collect()
}

/// The file passes as it is now, and fails in each of `count` ways to weaken what it has over `old`.
#[track_caller]
fn assert_minimal(scratch: &Scratch, file: &str, old: &str, run: &str, count: usize) {
    scratch.run(run).exits(0);
    let weaker = weakenings(old, &scratch.read(file));
    assert_eq!(weaker.len(), count);
    for text in weaker {
        scratch.write(file, text);
        scratch.run(run).exits(1);
    }
}

#[test]
fn orders_are_repaired_in_expressions_and_macros_and_the_rest_are_listed() {
    let Some(scratch) = project(&[ARM_GCC]) else { return };
    let old = scratch.read("handoff.c");
    let json = scratch.run("fix handoff.c -a aarch64 -f json --out fix.patch").exits(0).json();
    let (repair, fix) = (&json["repairs"][0], &json["repairs"][0]["fixes"][0]);
    assert_eq!(
        changes(fix),
        [
            "handoff.c:6: make WAIT_ORDER acquire (it is relaxed)",
            "handoff.c:18: make atomic_store_explicit release (it is relaxed)"
        ]
    );
    let holds =
        items(&fix["holds"]).iter().map(|it| format!("{} {}", text(&it["engine"]), text(&it["arch"])));
    assert_eq!(holds.collect::<Vec<_>>(), ["c11 aarch64", "compiled aarch64"]);
    // No execution comes to the two that are seq_cst by name.
    assert_eq!(changes(&repair["unneeded"]), ["handoff.c:14: make atomic_fetch_add relaxed (it is seq_cst)"]);
    assert_eq!(scratch.read("handoff.c"), old);
    shell(&scratch, "git apply fix.patch");
    assert_minimal(&scratch, "handoff.c", &old, "run handoff.c -a aarch64 -e c11,compiled", 2);
    scratch.run("fix handoff.c --out handoff.c").exits(2).complains("it is an input");
}

#[test]
fn a_patch_keeps_line_ends_and_bytes_that_are_no_utf8() {
    let Some(scratch) = project(&[]) else { return };
    let old = scratch.read("buffering.c").trim_end().replace("    ", "\t").replace('\n', "\r\n");
    let in_latin1 =
        |text: &str| text.replace("= 1;", "= 1; /* \u{e9} */").chars().map(|it| it as u8).collect::<Vec<_>>();
    let new = old.replace("\treturn", "\t__atomic_thread_fence(__ATOMIC_SEQ_CST);\r\n\treturn");
    scratch.write("my dir/it.c", in_latin1(&old));
    scratch.run("fix 'my dir/it.c' -e compiled --cc gcc -a x86_64 -f bare --out fix.patch").exits(0);
    for apply in ["git apply fix.patch", "patch -p1 < fix.patch"] {
        let path = scratch.write("my dir/it.c", in_latin1(&old));
        shell(&scratch, apply);
        assert_eq!(fs::read(path).unwrap(), in_latin1(&new), "{apply}");
    }
    scratch.write("buffering.c", &new);
    assert_minimal(&scratch, "buffering.c", &old, "run buffering.c -e compiled -a x86_64", 4);
}

#[test]
fn a_race_between_plain_accesses_has_only_a_fragile_fix() {
    let Some(scratch) = project(&[]) else { return };
    let old = scratch.read("buffering.c");
    let ran = scratch.run("fix buffering.c -a x86_64 --write").exits(1).prints("fix buffering in C11");
    ran.prints("data race").prints("make the variable atomic").prints("Fragile (1 change)");
    assert_eq!(scratch.read("buffering.c"), old);
    let ran = scratch.run("fix buffering.c -a x86_64 --allow-fragile").exits(0);
    ran.prints("Fragile fix").prints("  compiled, with").prints("It does not hold in C11");
}

#[test]
fn no_ordering_repairs_a_logic_error() {
    let Some(scratch) = project(&[]) else { return };
    let ran = scratch.run("fix handoff.c -a x86_64 --cflags -DWRONG").exits(1);
    ran.prints("No orders or barriers fix handoff.").prints("(handoff.c:32)").prints("It is a logic error");
    let ran = scratch.run("fix handoff.c -a x86_64 -e c11 --line 18").exits(1).prints("that may change");
    assert!(!ran.stdout.contains("logic error"));
}

#[test]
fn a_search_that_is_cut_short_repairs_and_weakens_nothing() {
    let Some(scratch) = project(&[]) else { return };
    // Only an execution that gets past the assertion comes to what is not modelled.
    let old =
        scratch.read("handoff.c").replace("\treturn pthread_join", "\tsystem(\"\");\n\treturn pthread_join");
    scratch.write("handoff.c", format!("#include <stdlib.h>\n{old}"));
    let json = scratch.run("fix handoff.c -a x86_64 -e c11 --write -f json").exits(3).json();
    assert!(
        items(&json["repairs"][0]["fixes"]).is_empty()
            && text(&json["repairs"][0]["inconclusive"]).contains("system")
    );
    assert!(scratch.read("handoff.c").ends_with(&old));

    // Here it takes a stale value to get there, so the orders that rule that out stay.
    let stale = "if (atomic_load_explicit(&visits, memory_order_relaxed) == 0) system(\"\");";
    let strong = old.replace("system(\"\");", stale).replace("FAST 1", "FAST 0").replace("data = 42;", "");
    scratch.write("handoff.c", format!("#include <stdlib.h>\n{}", strong.replace("assert(data == 42);", "")));
    let json = scratch.run("fix handoff.c -a x86_64 -e c11 -f json").exits(0).json();
    let weaker = items(&json["repairs"][0]["unneeded"]["changes"]).iter().map(|it| text(&it["to"]));
    assert_eq!(weaker.collect::<Vec<_>>(), ["acquire", "relaxed", "release"]);
}

#[test]
fn a_program_of_several_files_is_repaired_in_each() {
    let Some(scratch) = project(&[]) else { return };
    let header = "#pragma once\nextern int ready;\nvoid publish(void);\n\
                  static inline int is_ready(void) { return __atomic_load_n(&ready, __ATOMIC_RELAXED); }\n";
    let main = "#include <pthread.h>\n#include \"../include/flag.h\"\nint data;\n\
                void *produce(void *it) { data = 1; publish(); return it; }\n\
                int main(void) { pthread_t it; pthread_create(&it, 0, produce, 0); while (!is_ready()) {} return !data; }\n";
    scratch.write("include/flag.h", header);
    scratch.write("src/main.c", main);
    scratch.write("src/flag.c", "#include <flag.h>\nint ready;\nvoid publish(void) { __atomic_store_n(&ready, 1, __ATOMIC_RELAXED); }\n");
    scratch.write(
        "t/it.yaml",
        "name: it\nprogram:\n  sources: [../src/main.c, ../src/flag.c]\n  include_dirs: [../include]\n",
    );
    scratch
        .run("fix t/it.yaml -a x86_64 -e c11 --write --only-repair")
        .exits(0)
        .complains("changed src/flag.c");
    assert_eq!(scratch.read("src/main.c"), main);
    assert!(scratch.read("src/flag.c").contains("__ATOMIC_RELEASE"));
    assert_minimal(&scratch, "include/flag.h", header, "run t/it.yaml -a x86_64 -e c11", 1);

    let whole = scratch.path().join("include/flag.h");
    scratch.write("src/main.c", main.replace("../include/flag.h", whole.to_str().unwrap()));
    scratch.run("fix t/it.yaml -a x86_64 -e c11").exits(2).complains("include it by a relative path");
}

#[test]
fn an_order_on_success_keeps_up_with_that_on_failure_only_where_it_is_used() {
    let Some(scratch) = project(&[]) else { return };
    let poll = "int never = 2;\n\twhile (!atomic_compare_exchange_strong_explicit(&ready, &never, 0, \
                FAST ? memory_order_relaxed : memory_order_release,\n\t\tmemory_order_relaxed) && !never) never = 2";
    let old = scratch.read("handoff.c").replace("while (!atomic_load_explicit(&ready, WAIT_ORDER))", poll);
    scratch.write("handoff.c", &old);
    let json = scratch
        .run("fix handoff.c -a x86_64 -e c11 --line 18,31,32 --only-repair --write -f json")
        .exits(0)
        .json();
    assert_eq!(json["repairs"][0]["fixes"][0]["changes"].as_array().unwrap().len(), 3);
    assert!(
        scratch
            .read("handoff.c")
            .contains("? memory_order_acquire : memory_order_release,\n\t\tmemory_order_acquire)")
    );
}

#[test]
fn a_program_is_judged_by_the_model_of_its_target() {
    let Some(scratch) = project(&["clang-19", "riscv64-linux-gnu-gcc"]) else { return };
    let fix = "fix handoff.c --cc clang-19 -e compiled --only-repair --line 6,18 -a riscv64-ztso";
    scratch.run(fix).exits(0).prints("handoff needs no fix");
    scratch.run(&format!("{fix},riscv64")).exits(0).prints("(2 changes)");
}

#[test]
fn cpp_is_repaired_and_pruned() {
    let Some(scratch) = project(&["g++"]) else { return };
    let old = scratch.read("lock.cc");
    scratch.run("fix lock.cc -a x86_64 -e c11 --prune --write").exits(0);
    let new =
        old.replace("order_relaxed", "order_release").replace("(true)", "(true, std::memory_order_acquire)");
    assert_eq!(scratch.read("lock.cc"), new);
}

#[test]
fn a_header_is_repaired_in_the_operations_that_promise_an_order() {
    let Some(scratch) = project(&[ARM_GCC]) else { return };
    for (name, first) in [("swap", "exchange(@, 1)"), ("barrier", "write(@, 1); memory_barrier()")] {
        let [a, b] = ["x", "y"].map(|location| first.replace('@', location));
        let threads = format!("threads:\n  a: {a}; r = read(y);\n  b: {b}; r = read(x);\n");
        let test = format!(
            "name: {name}\nshared: {{ x: atomic u32, y: atomic u32 }}\n{threads}forbid: a.r == 0 && b.r == 0\n"
        );
        scratch.write(&format!("tests/{name}.yaml"), test);
    }
    let (old, flags) = (scratch.read("atomics.h"), "tests --backend mine.yaml -a aarch64");
    let json = scratch.run(&format!("fix {flags} --only-repair --write -f json")).exits(0).json();
    // One barrier in `my_load` would do for both, and every reader would pay for it.
    let within = items(&json["repairs"][0]["fixes"][0]["changes"]).iter().map(|it| text(&it["within"]));
    assert_eq!(within.collect::<Vec<_>>(), ["my_barrier", "my_swap"]);
    // gcc 12 makes a release fence a full barrier, and later versions do not.
    let fence =
        r#"if (o == 5) __asm__("dmb ish" ::: "memory"); else __asm__("dmb ishld; dmb ishst" ::: "memory")"#;
    scratch.write("weak.h", format!("#define __atomic_thread_fence(o) {fence}\n"));
    scratch.run(&format!("run {flags} -e compiled")).exits(0);
    assert_minimal(
        &scratch,
        "atomics.h",
        &old,
        &format!("run {flags} -e compiled --cflags '-include weak.h'"),
        8,
    );
}

#[test]
fn what_cannot_be_repaired_in_c_is_refused() {
    let Some(scratch) = project(&[]) else { return };
    scratch.write("bad.c", "int main(void) { return nothing; }\n");
    shell(&scratch, "gcc -pthread handoff.c -o built");
    for (arguments, complaint) in [
        ("bad.c -a x86_64", "bad.c:1"),
        ("./built", "no source to repair"),
        ("handoff.c -e loom", "use --engine c11 or compiled"),
        ("handoff.c --change backend", "a program is repaired by itself"),
        ("ring-slot --cc gcc", "are for C"),
        ("--change header", "has no header"),
        ("--backend mine.yaml --keep read=relaxed", "leave out the order"),
    ] {
        scratch.run(&format!("fix {arguments}")).exits(2).complains(complaint);
    }
}
