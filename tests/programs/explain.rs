//! How a program's failure is told.

use serde_json::Value;

use crate::common::{Ran, Scratch};
use crate::{CLANG, RISCV_GCC, project, results, shell};

/// `faults.c:12`, for the line that has this comment.
fn line(scratch: &Scratch, comment: &str) -> String {
    let index = scratch.read("faults.c").lines().position(|line| line.ends_with(&format!("/* {comment} */")));
    format!("faults.c:{}", index.unwrap() + 1)
}

fn failure(ran: &Ran) -> Value {
    results(ran)[0]["engines"][0]["failures"][0].clone()
}

/// The headline and the short form, with single spaces and with each line of `faults.c` named by its comment.
fn told(scratch: &Scratch, arguments: &str) -> String {
    let failure = failure(&scratch.run(&format!("run {arguments} -f json")));
    let text =
        [&failure["message"], &failure["explanation"]["short"]].map(|it| it.as_str().unwrap()).join("\n");
    let mut text =
        text.lines().map(|it| it.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect::<String>();
    for source in scratch.read("faults.c").lines().skip(1) {
        if let Some((_, comment)) = source.strip_suffix(" */").and_then(|it| it.split_once("/* ")) {
            text = text.replace(&line(scratch, comment), comment);
        }
    }
    text
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
    assert!(text.lines().count() <= 20, "it is too long:\n{text}");
}

fn fault(scratch: &Scratch, fault: &str, engine: &str) -> String {
    told(scratch, &format!("faults.c -e {engine} --cflags -DFAULT={fault}"))
}

#[test]
fn a_reordering_is_named_with_the_change_that_removes_it() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    scratch.write("half.c", scratch.read("publish.c").replace("1, RELEASE", "1, memory_order_relaxed"));
    let race = told(&scratch, "half.c -a riscv64 -e c11");
    let parts = [
        "producer's store to value (half.c:19)",
        "main's load of value (half.c:29)",
        "producer: nothing keeps the store to value (half.c:19) before the store to ready (half.c:20)",
        "nearest change, checked: make the store to ready (half.c:20) release\n",
    ];
    assert_says(&race, &parts);
    let parts = [
        "assertion `value == 42` is false in main (half.c:29)",
        "main's load of value (half.c:29) saw the initial 0",
        "the store to ready (half.c:20) took effect before the store to value (half.c:19)",
        "nearest change, checked: put `fence rw,w` before the ",
    ];
    assert_says(&told(&scratch, "half.c -a riscv64 -e compiled"), &parts);
}

#[test]
fn a_failure_without_reordering_is_an_interleaving_in_order() {
    let Some(scratch) = project(&[]) else { return };
    let text = fault(&scratch, "LOST", "compiled");
    let actions: Vec<_> = text.lines().filter_map(|line| Some(line.split_once(" | ")?.1)).collect();
    let (load, store) = ("load ring->tail = 0", "store ring->tail = -1");
    assert_eq!(actions[..5], [load, load, store, store, "load ring->tail = -1"], "{text}");
    assert_says(
        &text,
        &["ring is 64 bytes allocated by main (allocate)\n", "printed: <b>2 workers", "reorders nothing"],
    );
    assert!(!text.contains(['\x1b']) && !text.contains("took effect"), "{text}");

    let parts =
        ["data race between", "ring->tail: in advance (advance), from worker (call)", "neither thread waits"];
    assert_says(&fault(&scratch, "LOST", "c11"), &parts);
    scratch.run("run faults.c -e c11,compiled --cflags -DFAULT=NONE").exits(0);
}

#[test]
fn an_interleaving_is_the_shortest_and_names_the_read_that_decides_it() {
    let Some(scratch) = project(&[]) else { return };
    let text = told(&scratch, "causes.c -e compiled --cflags -DCASE=DETOUR");
    assert_says(&text, &["likely decides it", "load of count", "a lost update"]);
    assert!(!text.contains("detour"), "{text}");
    assert_says(&told(&scratch, "causes.c -e c11 --cflags -DCASE=ABA"), &["load of top", "again (ABA)"]);
    assert!(!fault(&scratch, "DEADLOCK", "compiled").contains("decides"));
}

#[test]
fn a_store_that_the_compiler_moved_is_named_and_one_that_the_source_has_late_is_not() {
    let Some(scratch) = project(&[CLANG]) else { return };
    let run = |case| told(&scratch, &format!("causes.c -e compiled --cc {CLANG} --cflags -DCASE={case}"));
    assert_says(
        &run("MOVED"),
        &["the compiler seems to have moved the store to node", "after the store to head"],
    );
    assert!(!run("LATE").contains("moved"));
}

#[test]
fn memory_that_was_never_written_is_named() {
    let Some(scratch) = project(&[]) else { return };
    let text = told(&scratch, "causes.c -e c11 --cflags -DCASE=UNWRITTEN");
    assert_says(
        &text,
        &["read of node->value, which was never written, in main", "node is 16 bytes allocated"],
    );
}

#[test]
fn an_object_of_make_shared_has_its_name_and_its_fields() {
    let Some(scratch) = project(&["g++", "clang++-19"]) else { return };
    for cc in ["gcc", CLANG] {
        let text = told(&scratch, &format!("dangling.cpp -e compiled --cc {cc}"));
        assert_says(&text, &["use after free of limits in main", "limits is 32 bytes allocated by main"]);
        assert_says(&text, &["limits->high"]);
    }
}

#[test]
fn a_hang_says_who_waits_where_for_what() {
    let Some(scratch) = project(&[]) else { return };
    let parts = [
        "deadlock: worker#1 (second) and worker#2 (second) wait for ever",
        "worker#1 first | pthread_mutex_lock(locks[0])",
        "worker#1 second | waits in pthread_mutex_lock(locks[1]), which worker#2 holds",
        "worker#2 second | waits in pthread_mutex_lock(locks[0]), which worker#1 holds",
        "waits for worker#1 to end",
    ];
    assert_says(&fault(&scratch, "DEADLOCK", "compiled"), &parts);
    let parts = [
        "hang: worker#2 (spin) waits",
        "worker#1 set |",
        "spins for ever: ring->slots[1].state[1][2] stays 1",
    ];
    assert_says(&fault(&scratch, "SPIN", "c11"), &parts);
}

#[test]
fn a_block_is_known_by_where_it_was_allocated_and_freed() {
    let Some(scratch) = project(&[]) else { return };
    let parts =
        ["use after free of ring in worker#1 (advance)", "by main (allocate) and freed by worker#2 (free)"];
    assert_says(&fault(&scratch, "FREED", "compiled"), &parts);
    assert_says(
        &fault(&scratch, "TWICE", "compiled"),
        &["double free of ring in main (again)", "freed by main (release)"],
    );
    assert_says(
        &fault(&scratch, "OVERRUN", "compiled"),
        &["byte 72 of a block of 64 bytes, allocated at allocate"],
    );
}

#[test]
fn what_happens_spuriously_is_called_that() {
    let Some(scratch) = project(&[]) else { return };
    assert_says(&fault(&scratch, "WAKE", "c11"), &["it wakes up spuriously", "a spurious wake-up (wait)"]);
    assert_says(&fault(&scratch, "WEAK", "c11"), &["a weak compare-and-swap fails spuriously (weak)"]);
    assert!(!fault(&scratch, "DEADLOCK", "compiled").contains("spurious"));
}

#[test]
fn locals_and_thread_locals_have_their_names_with_each_compiler_and_target() {
    let Some(scratch) = project(&[CLANG, RISCV_GCC, "aarch64-linux-gnu-gcc"]) else { return };
    let parts = [
        "store mine.count = 1",
        "store numbers[1] = 2",
        "mine is local to the thread main",
        "numbers is on the stack of main",
    ];
    for (arch, cc, level) in [
        ("x86_64", CLANG, 2),
        ("riscv64", CLANG, 0),
        ("riscv64", RISCV_GCC, 2),
        ("aarch64", CLANG, 2),
        ("aarch64", "aarch64-linux-gnu-gcc", 0),
    ] {
        let arguments =
            format!("faults.c -e compiled -a {arch} --cc {cc} --cflags '-O{level} -DFAULT=LOCAL'");
        assert_says(&told(&scratch, &arguments), &parts);
    }
}

#[test]
fn an_executable_without_debugging_information_is_told_by_its_symbols() {
    let Some(scratch) = project(&[]) else { return };
    shell(&scratch, "gcc -O1 -DFAULT=DEADLOCK faults.c -o bare -pthread");
    let parts = ["worker#1 (worker) and worker#2 (worker)", "pthread_mutex_lock(locks+"];
    assert_says(&told(&scratch, "./bare -e compiled"), &parts);
}

#[test]
fn the_graph_and_the_page_have_the_steps_and_keep_the_programs_text_as_text() {
    let Some(scratch) = project(&[]) else { return };
    let arguments = "faults.c -e c11 --cflags -DFAULT=LOST";
    scratch
        .run(&format!("explain {arguments} --svg race.svg"))
        .exits(1)
        .prints("from worker (")
        .prints("advance(ring);");
    let (svg, advance) = (scratch.read("race.svg"), line(&scratch, "advance"));
    assert!(svg.contains(&format!("{advance}: r-&gt;tail")) && svg.contains(">data race<"), "{svg}");

    let ran = scratch.run(&format!("run {arguments} -f html=page.html -f json"));
    let (failure, page) = (failure(&ran), scratch.read("page.html"));
    assert_eq!(format!("{}:{}", failure["file"].as_str().unwrap(), failure["line"]), advance);
    let lanes = failure["explanation"]["graph"]["threads"].as_array().unwrap();
    let steps = lanes.iter().flat_map(|lane| lane["steps"].as_array().unwrap());
    let blamed: Vec<_> = steps.filter(|step| step["blamed"] == true).map(|step| &step["file"]).collect();
    assert_eq!(blamed, ["faults.c"; 2]);
    assert!(
        svg.contains(">in advance (faults.c:") && svg.contains(">ring is 64 bytes allocated by main"),
        "{svg}"
    );
    assert!(page.contains("<svg") && page.contains("2 workers") && !page.contains("<b>2 workers"));
}

#[test]
fn an_assertion_in_a_backends_own_c_is_quoted() {
    let Some(scratch) = project(&[]) else { return };
    scratch.write(
        "test.yaml",
        "name: t\nshared: {x: atomic u32}\nthreads:\n  a: fetch_or(x, 3)\nforbid: x == 0",
    );
    let ops = "  ops:\n    fetch_or(x, v): assert(v < 2); return 0;";
    scratch.write("own.yaml", format!("name: own\nc:\n  includes: [stdint.h, assert.h]\n{ops}"));
    scratch
        .run("run test.yaml -b own.yaml -e compiled")
        .exits(1)
        .prints("assertion `v < 2` is false in a (line 4)");
}
