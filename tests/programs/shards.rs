//! One long search, split by `--shard` and put together by `merge`.

use crate::common::{Ran, Scratch};
use crate::{project, results, verdicts};

fn shard(scratch: &Scratch, shard: &str, file: &str, more: &str) -> Ran {
    scratch.run(&format!("run orders.c -e compiled --shard {shard} -f json={file}.json {more}"))
}

fn executions(ran: &Ran) -> u64 {
    results(ran)[0]["engines"][0]["executions"].as_u64().unwrap()
}

#[test]
fn only_all_the_parts_of_one_search_are_ok() {
    let Some(scratch) = project(&[]) else { return };
    shard(&scratch, "1/2", "1", "-j 1").exits(0).prints("part 1/2 clean  unseen").prints("litmus merge");
    // As on another machine, it builds the executable anew.
    std::fs::remove_file(scratch.cache()).unwrap();
    shard(&scratch, "2/2", "2", "-j 2").exits(0);
    for files in ["1.json 2.json", "2.json 1.json 2.json"] {
        let merged = scratch.run(&format!("merge {files} -f json")).exits(0);
        assert!(verdicts(&merged)[0].ends_with("ok: compiled ok"));
        assert_eq!(executions(&merged), 34_650);
    }
    assert!((10_000..25_000).contains(&executions(&scratch.run("report 1.json -f json"))));

    scratch.run("merge 1.json 1.json").exits(2).complains("shard 2/2");
    scratch
        .run("merge 1.json --partial -f json=half.json")
        .exits(3)
        .prints("the part of shard 2/2 is missing");
    scratch.run("merge half.json 2.json").exits(0);
    shard(&scratch, "2/2", "late", "--timeout 1ms").exits(3);
    scratch.run("merge 1.json late.json").exits(3);
    shard(&scratch, "2/2", "bound", "--unroll 20").exits(0);
    scratch.run("merge 1.json bound.json").exits(3).prints("different ways");
}

#[test]
fn a_failure_in_one_part_breaks_the_whole_and_another_executable_is_no_part() {
    let Some(scratch) = project(&[]) else { return };
    scratch.write("form.h", "#define RARE\n");
    let form = "--cflags '-O2 -include form.h'";
    let codes = [1, 2].map(|index| shard(&scratch, &format!("{index}/2"), &index.to_string(), form).code);
    let clean = 1 + codes.iter().position(|&code| code == Some(0)).unwrap();
    assert_eq!(codes[2 - clean], Some(1));
    scratch.run("merge 1.json 2.json").exits(1).prints("orders.c:25");

    scratch.write("form.h", "\n");
    shard(&scratch, &format!("{}/2", 3 - clean), "mended", form).exits(0);
    scratch.run(&format!("merge {clean}.json mended.json")).exits(3).prints("different executables");
}

#[test]
fn every_shard_does_a_short_search_whole() {
    let Some(scratch) = project(&[]) else { return };
    for index in [1, 2] {
        scratch
            .run(&format!("run publish.c -e c11,compiled --shard {index}/2 -f json={index}.json"))
            .prints("1 ok");
    }
    scratch.run("merge 1.json 2.json").exits(0).prints("1 ok");
}
