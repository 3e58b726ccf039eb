//! The suite's own test: whatever weakening of the contract `diff` can see, the suite sees too.

use crate::common::{Scratch, repository};

const TARGETS: [&str; 5] = [
    "--engine c11",
    "--engine isa --arch x86_64",
    "--engine isa --arch aarch64",
    "--engine isa --arch aarch64-lse",
    "--engine isa --arch riscv64",
];

/// Each backend that has one weaker order than `contract`, with the line that differs. A relaxed fence
/// is no fence.
fn weakenings(contract: &str) -> Vec<(String, String)> {
    let ops = contract.find("\nops:").unwrap()..contract.find("\nc:").unwrap_or(contract.len());
    let weaker: [(&str, &[&str]); 3] = [
        ("seq_cst)", &["acq_rel)", "acquire)", "release)", "relaxed)"]),
        ("acquire)", &["relaxed)"]),
        ("release)", &["relaxed)"]),
    ];
    let mut all = Vec::new();
    for (order, others) in weaker {
        for (at, _) in contract.match_indices(order).filter(|(at, _)| ops.contains(at)) {
            for other in others {
                let place = format!("line {}, ({other}", contract[..at].lines().count());
                all.push((place, format!("{}{other}{}", &contract[..at], &contract[at + order.len()..])));
            }
        }
    }
    all
}

#[test]
#[ignore = "runs the suite some 400 times"]
fn the_suite_catches_every_weakening_of_traditional_that_diff_can_see() {
    let scratch = Scratch::new();
    let weakenings = weakenings(&std::fs::read_to_string(repository("backends/traditional.yaml")).unwrap());
    assert!(weakenings.len() > 70);
    let mut missed = Vec::new();
    for (place, backend) in weakenings {
        scratch.write("weaker.yaml", backend);
        for target in TARGETS {
            // The contract tests are quick, and catch nearly all.
            let catches = |tests: &&str| {
                scratch.run(&format!("run {tests} --backend weaker.yaml {target}")).code == Some(1)
            };
            if catches(&"--tag contract") {
                continue;
            }
            let diff = scratch.run(&format!("diff traditional weaker.yaml {target}"));
            if diff.code != Some(0) && !catches(&"") {
                missed.push(format!("{place} with {target}:\n{}{}", diff.stdout, diff.stderr));
            }
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}
