//! What the explanation of a YAML test names as the cause, in compiled code and in a backend's header.

use serde_json::Value;

use crate::common::{Scratch, missing, repository};
use crate::{ARM_GCC, RISCV_GCC};

const RELAXED: &str = "--cflags=-DORDER=__ATOMIC_RELAXED";

/// A directory with the files of `causes/`, unless a tool is missing.
fn project(needs: &[&str]) -> Option<Scratch> {
    if missing(needs) {
        return None;
    }
    let scratch = Scratch::new();
    for entry in std::fs::read_dir(repository("tests/compiled/causes")).unwrap().flatten() {
        std::fs::copy(entry.path(), scratch.path().join(entry.file_name())).unwrap();
    }
    Some(scratch)
}

/// The first failure, in the order of the engines.
fn failure(scratch: &Scratch, arguments: &str) -> Value {
    let json = scratch.run(&format!("run {arguments} -f json")).json();
    let mut engines = json["results"][0]["engines"].as_array().unwrap().iter();
    engines
        .find_map(|engine| engine["failures"].get(0))
        .unwrap_or_else(|| panic!("no failure: {json}"))
        .clone()
}

/// Its headline and its short form, with single spaces, and then the kind of its cause.
fn told(scratch: &Scratch, arguments: &str) -> String {
    let failure = failure(scratch, arguments);
    let explanation = &failure["explanation"];
    let parts = [&failure["message"], &explanation["short"], &explanation["cause"]["kind"]];
    let lines = parts.into_iter().filter_map(Value::as_str).flat_map(str::lines);
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[test]
fn an_update_that_the_compiler_deleted_is_named_beside_the_other_operations() {
    let Some(scratch) = project(&["clang-19"]) else { return };
    let arguments = "add-zero.yaml -a x86_64 --cc clang-19 -e compiled";
    let deleted = "\nthe compiler deleted the relaxed `fetch_add` of gate (line 7). The standard mapping has `lock xadd`";
    assert_says(&told(&scratch, arguments), &[deleted, "\nemitted\n"]);
    let full = scratch.run(&format!("explain {arguments}")).exits(1).stdout;
    let full = full.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_says(
        &full,
        &["a, line 7 relaxed `fetch_add` of gate lock xadd nothing", "relaxed load of q mov mov "],
    );
}

#[test]
fn an_exchange_that_no_longer_counts_as_a_load_is_named() {
    let Some(scratch) = project(&["clang-16", ARM_GCC]) else { return };
    let parts = ["unused result of the release `exchange` of state (line 9) and made it a store, `stlr"];
    assert_says(&told(&scratch, "swap-unused.yaml -a aarch64-lse --cc clang-16 -e compiled"), &parts);

    scratch.write(
        "own.yaml",
        scratch.read("swap-unused.yaml").replace("atomic_exchange(state, 3, release)", "exchange(state, 3)"),
    );
    let text = told(&scratch, "own.yaml -b spelt-backend.yaml -a aarch64-lse --cc gcc -e compiled");
    assert_says(
        &text,
        &["the result of `swpl", "wzr", "zero register, so `dmb ishld` does not count it as a load"],
    );
}

#[test]
fn ldapr_is_named_and_is_the_compilers_doing_only_where_the_standard_mapping_has_ldar() {
    let Some(scratch) = project(&["clang-19", ARM_GCC]) else { return };
    let compiled =
        |arch| format!("ring-rcpc.yaml -a {arch} --cc clang-19 --cflags=-mcpu=neoverse-v1 -e compiled");
    let parts =
        ["the acquire load of put_done (line 11) became `ldapr", "does not wait for an earlier release. "];
    assert_says(&told(&scratch, &compiled("aarch64-lse")), &parts);
    for arguments in [&compiled("aarch64-rcpc"), "ring-rcpc.yaml -a aarch64-rcpc -e isa"] {
        let text = told(&scratch, arguments);
        assert_says(&text, &["is `ldapr`, which does not wait for an earlier release", "\nreordering\n"]);
        assert!(!text.contains("standard mapping"), "{text}");
    }
}

#[test]
fn a_lost_release_a_moved_load_and_an_update_in_two_parts_are_named() {
    let Some(scratch) = project(&[RISCV_GCC, "clang-19", ARM_GCC]) else { return };
    let parts = [
        "compare-and-swap of top (line 12) became `lr.w.aq",
        "The standard mapping has `lr.w.aq; bne; sc.w.rl",
    ];
    let text = told(&scratch, "stack-push-fixed -a riscv64 --cc gcc-12 -e compiled");
    assert_says(&text, &parts);
    assert_eq!(
        text.matches("The standard mapping").count(),
        1,
        "gcc's harmless differences are named:\n{text}"
    );

    scratch.write("sunk-load.yaml", include_str!("sunk-load.yaml"));
    let moved =
        "the compiler moved the plain load of state (line 12) after the plain load of generation (line 14)";
    assert_says(&told(&scratch, "sunk-load.yaml -a riscv64 --cc clang-19 -e compiled"), &[moved]);

    let text = told(&scratch, "double-lr.yaml -b spelt-backend.yaml -a aarch64-lse --cc gcc -e compiled");
    assert_says(&text, &["(`fetch_add`, line 4) became a load and a separate store", "a lost update"]);
}

#[test]
fn an_interleaving_is_told_in_order_with_the_one_read_that_decides_it() {
    let Some(scratch) = project(&["gcc"]) else { return };
    for (engine, decides) in [("c11", "decides"), ("isa", "decides"), ("compiled", "likely decides")] {
        let text = told(&scratch, &format!("pool-aba.yaml -e {engine}"));
        let threads: Vec<_> =
            text.lines().filter(|it| it.contains(" | ")).filter_map(|it| it.split(' ').nth(1)).collect();
        assert_eq!(threads, [&["slow"; 2][..], &["fast"; 9], &["slow"]].concat(), "{text}");
        let read = format!(
            "step 12 {decides} it: slow's load of top (line 11) saw 1 from fast's store to top (line 18)"
        );
        assert_says(&text, &["12 slow line 11 | update top from 1 to 2", &read, "(ABA)", "\ninterleaving\n"]);

        let text = told(&scratch, &format!("handshake-busy-once.yaml -e {engine}"));
        let read = format!(
            "{decides} it: client's load of busy (line 11) came before server's store to busy (line 18)"
        );
        assert_says(&text, &["13 client line 11 | load busy = 1\n14 server line 18 | ", &read]);
        assert!(!text.contains("timer"), "{text}");
    }
}

/// A load that stores what it found is still the load whose value comes back.
#[test]
fn aba_is_recognised_where_a_load_is_an_update() {
    let Some(scratch) = project(&[]) else { return };
    let test = scratch
        .read("pool-aba.yaml")
        .replace("atomic_load(top, acquire)", "atomic_fetch_or(top, 0, acquire)");
    scratch.write("pool-aba.yaml", test);
    assert_says(
        &told(&scratch, "pool-aba.yaml -e isa"),
        &["slow's load of top (line 11) saw 1", "again (ABA)"],
    );
}

/// The last read that could go another way is that of `noise`, and changes nothing.
#[test]
fn a_read_is_said_to_decide_only_if_the_other_order_passes() {
    let scratch = Scratch::new();
    let threads = "threads:\n  a: r = read(x); s = read(noise);\n  b: write(x, 1); write(noise, 1);";
    scratch.write(
        "t.yaml",
        format!("name: t\nshared: {{x: atomic u32, noise: atomic u32}}\n{threads}\nforbid: a.r == 0"),
    );
    assert_says(
        &told(&scratch, "t.yaml -e isa"),
        &[" decides it: a's load of x (line 4) came before b's store to x"],
    );
    scratch.write("t.yaml", scratch.read("t.yaml").replace("a.r == 0", "a.r < 2"));
    assert!(!told(&scratch, "t.yaml -e isa").contains("decides"));
}

#[test]
fn a_second_reservation_is_named() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    let arguments = "double-lr.yaml -b double-lr-backend.yaml -a riscv64 --cc gcc";
    let parts =
        ["decides it: a second reservation hides an update", "load of count: in byte_add (double-lr.h:7)"];
    assert_says(&told(&scratch, arguments), &parts);
    let full = scratch.run(&format!("explain {arguments}")).exits(1).stdout;
    assert!(!["padding", "lit_", "bytes after"].iter().any(|word| full.contains(word)), "{full}");
    scratch.run(&format!("run {arguments} --cflags=-DREPAIRED")).exits(0);
}

#[test]
fn a_weak_compare_and_swap_that_fails_spuriously_is_called_that() {
    let Some(scratch) = project(&[ARM_GCC]) else { return };
    let test = |call| {
        format!("name: t\nshared: {{x: atomic u32}}\nthreads:\n  a: won = {call};\nforbid: a.won == 0")
    };
    scratch.write("weak.yaml", test("atomic_compare_exchange_weak(x, zero, 1, relaxed, relaxed)"));
    scratch.write("strong.yaml", test("compare_exchange(x, zero, 1)"));
    for arguments in
        ["weak.yaml -e isa", "weak.yaml -e compiled", "strong.yaml -b spelt-backend.yaml -e compiled"]
    {
        let text = told(&scratch, &format!("{arguments} -a aarch64 --cc gcc"));
        assert_says(&text, &["a weak compare-and-swap fails spuriously (line 4)", "\nspurious\n"]);
    }
}

#[test]
fn a_pair_that_tears_is_called_that() {
    let Some(scratch) = project(&[ARM_GCC]) else { return };
    let run = |flag| format!("torn.c -a aarch64 --cc gcc -e compiled --cflags=-D{flag}");
    assert_says(&told(&scratch, &run("WHOLE")), &["a pair tears", "pair.low", "pair.high", "\ntorn\n"]);
    assert!(!told(&scratch, &run("APART")).contains("tears"));
}

#[test]
fn a_failure_in_a_header_is_told_in_its_lines_functions_and_fields() {
    let Some(scratch) = project(&[RISCV_GCC, "clang-19"]) else { return };
    let parts = [
        "the store to ring->tail (ring.h:11 from line 5) took effect before the store to ring->slots[0] (ring.h:16 ",
        "store to ring->tail: in publish (ring.h:11), from ring_put (ring.h:17), from line 5",
        "ring->tail is the test's R[1]",
    ];
    for cc in ["gcc", "clang-19"] {
        assert_says(
            &told(&scratch, &format!("ring.yaml -b ring-backend.yaml -a riscv64 --cc {cc} {RELAXED}")),
            &parts,
        );
    }
    let parts = [
        "use after free of note in reader",
        "| free of note\n",
        "| load board.last = note\n",
        "note is 8 bytes allocated by poster (ring.h:29 from line 4) and freed by poster (ring.h:32 from line 4)",
    ];
    assert_says(
        &told(&scratch, &format!("note.yaml -b ring-backend.yaml -a riscv64 --cc gcc {RELAXED}")),
        &parts,
    );
}

#[test]
fn the_graph_and_the_page_have_the_headers_terms_and_the_compiler_that_fails() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    let flags = format!("{RELAXED} --cflags=-DORDER=__ATOMIC_RELEASE");
    scratch
        .run(&format!("run ring.yaml -b ring-backend.yaml -a riscv64 --cc gcc {flags} -f html=page.html"))
        .exits(1);
    let page = scratch.read("page.html");
    let parts = [
        ">store ring-&gt;tail = 1<",
        ">ring.h:11: __atomic_store_n(",
        ">in publish (ring.h:11)",
        "is the test",
    ];
    assert_says(&page, &parts);
    let compilers: Vec<_> =
        page.split("<small class=\"compiler\">").skip(1).filter_map(|it| it.split('<').next()).collect();
    assert!(matches!(compilers[..], [only] if only.ends_with("__ATOMIC_RELAXED")), "{compilers:?}");
}
