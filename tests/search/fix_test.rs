use std::fs;

use crate::common::{Scratch, repository};
use crate::{items, text, verdicts};

const EVERYWHERE: &str = "--engine c11,isa --arch all --deny fragile";

const PUBLISH: &str = "\
name: publish
shared:
  data: plain u32
  ready: atomic u32
functions:
  wait(): |
    while (!read(ready)) { spin_delay(); }
threads:
  producer: |
    memory_barrier();
    data = 42;  // the payload
    write(ready, 1);
  consumer: |
    wait();
    assert(data == 42);
observe: [data]
";

/// Every text that undoes or weakens one line of a fix.
fn weakened(original: &str, fixed: &str) -> Vec<String> {
    let diff = similar::TextDiff::from_lines(original, fixed);
    let (old, new): (Vec<&str>, Vec<&str>) = (original.lines().collect(), fixed.lines().collect());
    let mut texts = Vec::new();
    for change in diff.ops().iter().filter(|change| change.tag() != similar::DiffTag::Equal) {
        for index in change.new_range() {
            let call = new[index].split([',', ')']).next().filter(|call| !call.contains("fence"));
            let undone =
                old[change.old_range()].iter().find(|line| call.is_some_and(|call| line.starts_with(call)));
            let mut lines = vec![undone.map_or(String::new(), |line| (*line).to_owned())];
            let (both_halves, one_half) = (["acquire", "release"], ["relaxed"]);
            for (order, weaker) in [
                ("seq_cst", &["acq_rel", "acquire", "release"][..]),
                ("acq_rel", &both_halves),
                ("acquire", &one_half),
                ("release", &one_half),
            ] {
                for (at, _) in new[index].match_indices(order) {
                    lines.extend(weaker.iter().map(|weaker| {
                        format!("{}{weaker}{}", &new[index][..at], &new[index][at + order.len()..])
                    }));
                }
            }
            texts.extend(
                lines
                    .iter()
                    .map(|line| [&new[..index], &[line.as_str()], &new[index + 1..]].concat().join("\n")),
            );
        }
    }
    texts
}

#[test]
fn every_field_bug_is_repaired_and_every_answer_is_minimal() {
    let scratch = Scratch::new();
    let paths = repository("scenarios/field").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let broken: Vec<_> = paths.filter(|path| !path.to_string_lossy().ends_with("-fixed.yaml")).collect();
    assert_eq!(broken.len(), 9);
    for path in broken {
        let original = fs::read_to_string(&path).unwrap();
        scratch.write("test.yaml", &original);
        let repair = scratch.run("fix test.yaml --alternatives 1 --format json").exits(0).json();
        assert_eq!(scratch.read("test.yaml"), original, "nothing changes unless asked");
        for fixed in items(&repair["repairs"][0]["fixes"]).iter().map(|fix| text(&fix["text"])) {
            scratch.write("fixed.yaml", fixed);
            scratch.run(&format!("run fixed.yaml {EVERYWHERE}")).exits(0);
            let weakened = weakened(&original, fixed);
            assert!(!weakened.is_empty(), "{fixed}");
            for weaker in weakened {
                scratch.write("weaker.yaml", &weaker);
                // C has no releasing load, so some of these are refused.
                let ran = scratch.run(&format!("run weaker.yaml {EVERYWHERE}"));
                assert!(
                    ran.code == Some(1) || (ran.code == Some(2) && ran.stderr.contains("order")),
                    "{weaker}\n{}",
                    ran.stderr
                );
            }
        }
    }
}

#[test]
fn it_uses_the_portable_operations_and_names_what_is_not_needed() {
    let scratch = Scratch::new();
    scratch.write("publish.yaml", PUBLISH);
    let ran = scratch.run("fix publish.yaml --backend traditional").exits(0);
    let ran = ran
        .prints("2 changes")
        .prints("+    while (!read_acquire(ready))")
        .prints("+    write_release(ready, 1);");
    ran.prints("line 10: remove memory_barrier()");
}

#[test]
fn it_keeps_to_the_lines_named() {
    let scratch = Scratch::new();
    scratch.write("publish.yaml", PUBLISH);
    let ran = scratch.run("fix publish.yaml --backend traditional --line 12,15 --format bare").exits(0);
    ran.prints("+    read_barrier();\n     assert(data == 42);");
    scratch
        .run("fix publish.yaml --backend traditional --line 15")
        .exits(1)
        .prints("No orders or barriers fix publish");
    scratch.run("fix publish.yaml --line 2").exits(2).complains("line 2");
}

#[test]
fn write_keeps_line_ends_and_comments() {
    let scratch = Scratch::new();
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    scratch.write("publish.yaml", saved(PUBLISH));
    scratch.run("fix publish.yaml --write --prune").exits(0);
    let expected = PUBLISH.replace("    memory_barrier();\n", "").replace("write(", "write_release(");
    assert_eq!(scratch.read("publish.yaml"), saved(&expected));
    scratch.run("fix publish.yaml").exits(0).prints("needs no fix");
    scratch.run("fix ring-slot --write").exits(2).complains("built in");
}

#[test]
fn a_barrier_never_takes_a_statement_out_of_its_if() {
    let scratch = Scratch::new();
    let thread = |own, other| format!("\"if (1) write({own}, 1); if (1) r = read({other})\"");
    let (a, b) = (thread("x", "y"), thread("y", "x"));
    scratch.write("t.yaml", format!("name: t\nshared: {{x: atomic u32, y: atomic u32}}\nthreads:\n  a: {a}\n  b: {b}\nforbid: a.r + b.r == 0\n"));
    scratch.run("fix t.yaml --backend traditional --write").exits(0);
    assert!(scratch.read("t.yaml").contains("if (1) write(x, 1); memory_barrier(); if (1) r = read(y)"));
}

#[test]
fn a_fix_outside_c11_is_offered_and_not_taken() {
    let scratch = Scratch::new();
    scratch
        .run("fix poll-notify --arch x86_64")
        .exits(0)
        .prints("Fix for poll-notify (1 change")
        .prints("Fragile (0 changes");
    let repair = scratch.run("fix poll-notify --arch aarch64 --allow-fragile --format json").exits(0).json();
    let best = &repair["repairs"][0]["fixes"][0];
    assert_eq!(best["fragile"], true);
    scratch.write("fixed.yaml", text(&best["text"]));
    assert_eq!(
        verdicts(&scratch.run("run fixed.yaml --arch aarch64 --engine c11,isa --format json")),
        ["fragile"]
    );
}

#[test]
fn an_inconclusive_check_is_no_fix() {
    let scratch = Scratch::new();
    let threads = "  a: while (!read(stop)) { fetch_add(n, 1); }\n  b: write(stop, 1)";
    scratch.write(
        "t.yaml",
        format!(
            "name: t\nshared: {{stop: atomic u32, n: atomic u32}}\nthreads:\n{threads}\nforbid: n == 1000\n"
        ),
    );
    scratch.run("fix t.yaml --unroll 2").exits(3).prints("No fix was found").prints("--unroll");
}

#[test]
fn a_fence_that_faces_the_wrong_way_is_turned_round() {
    let scratch = Scratch::new();
    let fixed = fs::read_to_string(repository("scenarios/field/aio-result-fixed.yaml")).unwrap();
    scratch.write("t.yaml", fixed.replace("fence(release)", "fence(acquire)"));
    let repair = scratch.run("fix t.yaml --alternatives 9 --format json").exits(0).json();
    let texts: Vec<&str> =
        items(&repair["repairs"][0]["fixes"]).iter().map(|fix| text(&fix["text"])).collect();
    assert!(texts.contains(&fixed.as_str()) && !texts.concat().contains("acq_rel"), "{texts:?}");
}
