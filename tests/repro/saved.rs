//! `litmus explain`, and the failures that it saves for `litmus repro FILE`.

use serde_json::Value;

use crate::common::{self, Scratch};

const PORT: &str = "name: port\nextends: stdatomic\nops:\n  read(x): return atomic_load(x, relaxed)\n";

/// It has `failure.json`, and neither of the files that it came from.
fn with_saved_failure(flags: &str) -> Scratch {
    let scratch = Scratch::new();
    let test = std::fs::read(common::repository("scenarios/hash-join/lost-tuple.yaml")).unwrap();
    let files = [scratch.write("test.yaml", test), scratch.write("port.yaml", PORT)];
    scratch.run(&format!("explain test.yaml -b port.yaml -a riscv64 --save failure.json {flags}")).exits(1);
    files.iter().for_each(|file| std::fs::remove_file(file).unwrap());
    scratch
}

#[test]
fn explain_tells_the_failure_and_draws_it() {
    let scratch = Scratch::new();
    let ran = scratch.run("explain lost-tuple -b stdatomic-relaxed-read -a riscv64 --svg graph.svg").exits(1);
    ran.prints("| match = read(right);").prints("sc.w.rl").prints("Nearest change, checked");
    assert!(
        roxmltree::Document::parse(&scratch.read("graph.svg")).unwrap().root_element().has_tag_name("svg")
    );
    scratch
        .run("explain lost-tuple -b stdatomic-relaxed-read -a aarch64-lse")
        .exits(0)
        .prints("fragile")
        .prints("RC11");
    scratch.run("explain read-membarrier-before -a aarch64").exits(1).prints("known: ");
}

#[test]
fn a_test_that_passes_writes_no_file() {
    let scratch = Scratch::new();
    scratch
        .run("explain lost-tuple -a riscv64 --svg a.svg --save a.json")
        .exits(0)
        .prints("is ok")
        .complains("not written");
    assert_eq!(std::fs::read_dir(scratch.path()).unwrap().count(), 0);
}

#[test]
fn a_saved_failure_stands_alone_and_goes_with_a_backend_that_fixes_it() {
    for engine in ["isa", "c11", "loom"] {
        let scratch = with_saved_failure(&format!("-e {engine}"));
        scratch.run("repro failure.json").exits(1).prints("the saved execution");
        scratch.run("repro failure.json -b stdatomic").exits(0).prints("is ok");
        // Its extra fences make the saved execution no longer fit, and yet the bug is there.
        scratch.run("repro failure.json -b stdatomic-acquire-read").exits(1).prints("is broken");
    }
}

#[test]
fn a_known_entry_does_not_excuse_a_saved_failure() {
    let scratch = with_saved_failure("");
    scratch.write("excused.yaml", PORT.replace("relaxed", "acquire") + "known: [{why: we know}]\n");
    scratch.run("repro failure.json -b excused.yaml").exits(1);
}

#[test]
fn a_schedule_is_saved_and_replayed() {
    let scratch = Scratch::new();
    scratch.run("explain hash-join-bucket-broken -a x86_64 -e shuttle --save f.json").exits(1);
    let saved: Value = serde_json::from_str(&scratch.read("f.json")).unwrap();
    let schedule = saved["schedule"].as_str().unwrap();
    scratch.run(&format!("run hash-join-bucket-broken -a x86_64 --replay {schedule}")).exits(1);
    scratch.run("repro f.json").exits(1).prints("sequential consistency");
}

#[test]
fn a_hardware_failure_keeps_its_seed() {
    if common::missing(&["cc", "objdump"]) {
        return;
    }
    let (scratch, budget) = (Scratch::new(), "--runs 1 --iterations 100");
    scratch
        .run(&format!(
            "explain seqcount-read-only -b acquire-cmpxchg -e hardware --seed 77 --save f.json {budget}"
        ))
        .exits(1);
    assert_eq!(serde_json::from_str::<Value>(&scratch.read("f.json")).unwrap()["seed"], 77);
    scratch.run(&format!("repro f.json {budget}")).exits(1).prints("1/1 broken");
    scratch.run(&format!("repro f.json -b acquire-mov {budget}")).exits(0).prints("0/1 broken");
}

#[test]
fn a_compilers_failure_is_explained_in_its_instructions_and_goes_with_another_compiler() {
    if common::missing(&["riscv64-linux-gnu-gcc-12", "clang-19"]) {
        return;
    }
    let scratch = Scratch::new();
    let ran = scratch
        .run("explain stack-push-fixed -a riscv64 --cc riscv64-linux-gnu-gcc-12 --save f.json")
        .exits(1);
    ran.prints("sc.w.aq").prints("releases nothing").prints("put `fence r,rw` before");
    scratch.run("repro f.json").exits(1).prints("the saved execution");
    scratch.run("repro f.json --cc clang-19").exits(0);
}

#[test]
fn a_witness_from_a_file_is_not_trusted() {
    let scratch = with_saved_failure("");
    let saved: Value = serde_json::from_str(&scratch.read("failure.json")).unwrap();
    let forgeries =
        [("/events/0/thread", 9), ("/events/1/pc", 999), ("/events/0/action/read/cell/location", 99)];
    for (place, value) in forgeries {
        let mut forged = saved.clone();
        *forged["witness"]["execution"].pointer_mut(place).unwrap() = value.into();
        scratch.write("forged.json", forged.to_string());
        assert!(!scratch.run("repro forged.json").exits(1).stdout.contains("the saved execution"));
        scratch.run("repro forged.json -b traditional").exits(0);
    }
}

#[test]
fn a_file_that_is_no_saved_failure_is_bad_input() {
    let scratch = with_saved_failure("");
    let saved = scratch.read("failure.json");
    let cases = [
        (saved[..saved.len() / 2].to_owned(), "not a saved failure"),
        (String::new(), "not a saved failure"),
        (PORT.to_owned(), "use `litmus run`"),
        (saved.replace("\"litmus_failure\": 1", "\"litmus_failure\": 2"), "format 2"),
    ];
    for (text, complaint) in cases {
        scratch.write("bad.json", text);
        scratch.run("repro bad.json").exits(2).complains(complaint);
    }
    scratch.run("repro absent.json").exits(2).complains("cannot read");
}
