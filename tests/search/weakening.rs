//! The suite's own test: whatever weakening of the contract `diff` can see, the suite sees too.

use crate::common::{Scratch, repository};

/// Each takes seconds, since `diff` has to finish wherever the suite passes. `tests/mutants` tries every
/// weaker order, in C.
const SAMPLE: usize = 20;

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
    let ops = contract.find("\nops:").unwrap()..contract.len();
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
#[ignore = "runs the suite a hundred times"]
fn the_suite_catches_the_weakenings_of_traditional_that_diff_can_see() {
    let scratch = Scratch::new();
    let traditional = std::fs::read_to_string(repository("backends/traditional.yaml")).unwrap();
    // Without its own C, which these engines do not run.
    let contract = format!("{}\n", traditional.split("\nc:").next().unwrap());
    scratch.write("contract.yaml", &contract);
    let weakenings = weakenings(&contract);
    assert!(weakenings.len() > 70);
    let mut missed = Vec::new();
    for (place, backend) in fastrand::Rng::with_seed(1).choose_multiple(weakenings, SAMPLE) {
        scratch.write("weaker.yaml", backend);
        for target in TARGETS {
            // The contract tests are quick, and catch nearly all.
            let catches = |tests: &&str| {
                scratch.run(&format!("run {tests} --backend weaker.yaml {target}")).code == Some(1)
            };
            if catches(&"--tag contract") {
                continue;
            }
            let diff = scratch.run(&format!("diff contract.yaml weaker.yaml --random 100 {target}"));
            if diff.code != Some(0) && !catches(&"") {
                missed.push(format!("{place} with {target}:\n{}{}", diff.stdout, diff.stderr));
            }
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}
