//! Each file of `calls/` has many small programs, and is built once for a target.

use crate::common::{self, Scratch};
use crate::results;

/// A case, and what must be in its status and messages.
pub(crate) type Cases = &'static [(&'static str, &'static str)];

pub(crate) const OK: &str = "ok";
pub(crate) const ASSERTION: &str = "broken: assertion";
pub(crate) const RACE: &str = "broken: race";
pub(crate) const HANG: &str = "broken: hang";

pub(crate) fn source(name: &str) -> String {
    common::repository("tests/programs/calls").join(name).display().to_string()
}

/// As `broken: hang ...`.
fn describe(engine: &serde_json::Value) -> String {
    let failures = engine["failures"].as_array().into_iter().flatten();
    let messages =
        failures.flat_map(|it| [it["kind"].as_str().filter(|&kind| kind != "fault"), it["message"].as_str()]);
    let words = [engine["status"].as_str(), engine["reason"].as_str()].into_iter().chain(messages);
    words.flatten().collect::<Vec<_>>().join(": ")
}

#[track_caller]
pub(crate) fn check(scratch: &Scratch, file: &str, cases: &[(&str, &str)], options: &str) {
    for (case, _) in cases {
        let program =
            serde_json::json!({"sources": [source(file)], "cflags": ["-fno-builtin"], "args": [case]});
        scratch.write(&format!("cases/{case}.yaml"), format!("name: {case}\nprogram: {program}\n"));
    }
    let results = results(&scratch.run(&format!("run cases {options} -f json")));
    let wrong = cases.iter().filter_map(|&(case, expected)| {
        let found = describe(&results.iter().find(|result| result["test"] == case).unwrap()["engines"][0]);
        let is_right = if expected == OK { found == OK } else { found.contains(expected) };
        (!is_right).then(|| format!("{case}: wanted {expected}, found {found}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0], "with {options}");
}
