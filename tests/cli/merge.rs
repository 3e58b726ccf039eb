//! `--shard`, `litmus merge` and `litmus report`.

use crate::common::{Scratch, missing};
use crate::samples::{FENCED, UNFENCED, each, renamed, with_samples};

const RUN: &str = "run tests -e c11,isa -a riscv64";

fn sharded() -> Scratch {
    let scratch = Scratch::new();
    for n in 0..9 {
        scratch.write(
            &format!("tests/{n}.yaml"),
            renamed(if n == 4 { UNFENCED } else { FENCED }, &format!("t{n}")),
        );
    }
    for shard in 1..=3 {
        scratch.run(&format!("{RUN} --shard {shard}/3 -o {shard}.json"));
    }
    scratch
}

#[test]
fn shards_merge_into_the_whole_run() {
    let scratch = sharded();
    let whole = scratch.run(&format!("{RUN} -f json")).exits(1).json();
    let merged = scratch.run("merge 3.json 1.json 2.json 1.json -f json").exits(1).complains("counted once");
    assert_eq!(merged.json()["results"], whole["results"]);
}

#[test]
fn a_missing_shard_is_noticed_and_can_be_added_later() {
    let scratch = sharded();
    scratch.run("merge 1.json 3.json").exits(2).complains("shard 2/3");
    let partial = scratch.run("merge 1.json 3.json --partial -o part.json").prints("missing shard 2/3");
    assert_ne!(partial.code, Some(0));
    assert_eq!(each(&scratch.run("merge part.json 2.json -f json").exits(1), "test").len(), 9);

    scratch.run("run tests -e c11,isa -a aarch64 --shard 1/3 -o arm.json");
    scratch.run("merge 1.json 2.json 3.json arm.json").exits(2).complains("2/3, 3/3 of stdatomic on aarch64");
}

#[test]
fn other_versions_are_refused_but_other_line_ends_are_not() {
    let scratch = sharded();
    let first = scratch.read("tests/0.yaml");
    scratch.write("tests/0.yaml", first.replace('\n', "\r\n"));
    scratch.run(&format!("{RUN} --shard 2/3 -o 2.json"));
    scratch.run("merge 1.json 2.json 3.json").exits(1);

    scratch.write("tests/0.yaml", first.replace("42", "43"));
    scratch.run(&format!("{RUN} -o all.json"));
    scratch
        .run("merge 1.json 2.json 3.json all.json")
        .exits(2)
        .complains("different versions of the test `t0`");
    for shard in 1..=3 {
        scratch.run(&format!("{RUN} --shard {shard}/3 -o new.json"));
        let others = [1, 2, 3]
            .map(|other| if other == shard { "new.json".to_owned() } else { format!("{other}.json") });
        scratch.run(&format!("merge {}", others.join(" "))).exits(2).complains("different versions");
    }
}

#[test]
fn hardware_runs_add_up_and_a_copy_is_not_counted_twice() {
    if missing(&["cc"]) {
        return;
    }
    let scratch = with_samples();
    for file in ["a.json", "b.json"] {
        scratch.run(&format!("run always.yaml -e hardware --runs 2 --iterations 10 -o {file}")).exits(1);
    }
    scratch.write("copy.json", scratch.read("a.json"));
    scratch.run("merge a.json b.json copy.json -o both.json").exits(1).prints("4/4 broken");
    scratch.run("merge b.json both.json").exits(1).prints("4/4 broken");
}

#[test]
fn saved_results_stand_alone() {
    let scratch = with_samples();
    scratch.run("run unfenced.yaml -e c11,isa -a all -o saved.json -o direct.html -o direct.md").exits(1);
    std::fs::remove_file(scratch.path().join("unfenced.yaml")).unwrap();
    scratch.run("report saved.json -o later.html -o later.md").exits(0);
    assert!(scratch.read("later.html") == scratch.read("direct.html"));
    assert_eq!(scratch.read("later.md"), scratch.read("direct.md"));
}

#[test]
fn damaged_results_are_refused() {
    let scratch = with_samples();
    let saved = scratch.run("run unfenced.yaml -e isa -a riscv64 -f json").stdout;
    for damaged in
        [&saved[..saved.len() / 2], "", "[]", r#"{"schema": 2}"#, &saved.replacen("consumer.seen", "x", 1)]
    {
        scratch.write("bad.json", damaged);
        scratch.run("merge bad.json").exits(2).complains("bad.json");
    }
    scratch.write("edited.json", saved.replace(r#""verdict":"broken""#, r#""verdict":"ok""#));
    scratch.run("merge edited.json").exits(1);
}
