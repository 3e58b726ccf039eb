use std::collections::BTreeMap;

use crate::common::Scratch;
use crate::{items, text};

fn written(arguments: &str) -> BTreeMap<String, String> {
    let scratch = Scratch::new();
    scratch.run(&format!("gen --out tests {arguments}")).exits(0);
    let names = scratch
        .path()
        .join("tests")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.map(|name| (name.clone(), scratch.read(&format!("tests/{name}")))).collect()
}

#[test]
fn the_seed_decides_the_tests() {
    let first = written("--count 30 --seed 1");
    assert_eq!(first.len(), 30);
    assert_eq!(first, written("--count 30 --seed 1 --jobs 1"));
    assert_ne!(first, written("--count 30 --seed 2"));
}

#[test]
fn the_contract_keeps_each_forbid_and_reaches_each_allow() {
    let scratch = Scratch::new();
    scratch.run("gen --out tests --count 40").exits(0);
    scratch
        .run("gen --out tests --count 10 --cycle 'Rfi PodRR Fre Rfi PodRR Fre' --cycle 'Rfe PosRR Fre'")
        .exits(0);
    let ran = scratch
        .run("run tests --backend traditional --arch riscv64 --engine c11,isa --deny fragile --format json")
        .exits(0)
        .json();
    let mut allowing = 0;
    for result in items(&ran["results"]) {
        let test = scratch.read(&format!("tests/{}.yaml", text(&result["test"])));
        let Some((_, clause)) = test.split_once("\nallow: ") else { continue };
        let shows = |outcome: &serde_json::Value| {
            clause
                .trim()
                .split(" && ")
                .map(|part| part.split_once(" == ").unwrap())
                .all(|(name, value)| outcome["values"][name] == value.parse::<u64>().unwrap())
        };
        assert!(
            items(&result["engines"]).iter().flat_map(|engine| items(&engine["outcomes"])).any(shows),
            "{test}"
        );
        allowing += 1;
    }
    assert!((5..45).contains(&allowing), "{allowing} of 50 allow their outcome");
}

#[test]
fn a_small_family_is_whole_and_has_no_mirror_images() {
    // Each thread has a barrier or not, and the two mixed tests are one.
    let tests = written("--cycle 'Fre PodWR Fre PodWR' --op read,write,memory_barrier");
    let mut kinds: Vec<_> = tests
        .values()
        .map(|test| (test.matches("memory_barrier();").count(), test.contains("\nforbid: ")))
        .collect();
    kinds.sort();
    assert_eq!(kinds, [(0, false), (1, false), (2, true)]);
}

#[test]
fn load_buffering_is_allowed_though_c11_forbids_it() {
    let tests = written("--cycle 'PodRW Rfe PodRW Rfe' --op read,write");
    let [test] = &tests.into_values().collect::<Vec<_>>()[..] else { panic!("the family has one member") };
    assert!(test.ends_with("allow: t0.r0 == 1 && t1.r0 == 1\n"), "{test}");
}

#[test]
fn a_cycle_that_makes_no_test_is_refused() {
    for (cycle, why) in [
        ("Rfe Nope", "no relation"),
        ("Rfe Rfe", "another kind"),
        ("", "leaves a thread"),
        ("Rfe PodRR Fre", "Pod"),
    ] {
        Scratch::new().run(&format!("gen --cycle '{cycle}'")).exits(2).complains(why);
    }
    Scratch::new().run("gen --op read").exits(2).complains("--op");
}
