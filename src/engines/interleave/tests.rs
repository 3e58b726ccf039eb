//! Both engines against the exhaustive explorer, and each one's own traps.

use std::path::PathBuf;
use std::time::Instant;

use rayon::prelude::*;

use super::on_shuttle::ReplayError;
use super::token::TokenError;
use super::*;
use crate::base::arch::MemoryModel;
use crate::base::process::Command;
use crate::engines::explore::{Options, explore};
use crate::program::execution::Failure;
use crate::program::{Fault, Program};
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::lang::Test;
use crate::read::suite;
use crate::translate::expand::expand;

fn expanded(test: &Test) -> Program {
    expand(test, &Backend::find("stdatomic").unwrap()).unwrap()
}

/// Threads are called a, b, c and so on.
fn program(threads: &[&str], clause: &str) -> Program {
    let mut text = "name: t\nshared:\n  x: atomic u32\n  y: atomic u32\n  byte: atomic u8 = 255\n".to_owned();
    text += "  data: plain u32\n  slots: plain u32[2]\n  fixed: readonly atomic u32\nthreads:\n";
    for (name, body) in ('a'..).zip(threads) {
        text += &format!("  {name}: |\n    {body}\n");
    }
    expanded(&Test::parse(Source::new("t.yaml", text + clause)).unwrap())
}

fn both(program: &Program) -> [Search; 2] {
    let options = Options::default();
    [loom(program, &options, None).unwrap(), shuttle(program, &options).unwrap()]
}

fn kind(failure: &Failure) -> String {
    match failure {
        Failure::Forbidden { .. } => "forbidden".to_owned(),
        Failure::Fault { fault, .. } => fault.to_string(),
        Failure::Race { .. } => "race".to_owned(),
        Failure::Hang { .. } => "hang".to_owned(),
    }
}

fn kinds(search: &Search) -> Vec<String> {
    let mut kinds: Vec<String> = search.failures.iter().map(|found| kind(&found.witness.failure)).collect();
    kinds.sort();
    kinds
}

fn values(outcomes: &[Outcome]) -> Vec<&[u64]> {
    outcomes.iter().map(|outcome| &outcome.values[..]).collect()
}

const PUBLISH: [&str; 2] =
    ["data = 42; write(x, 1);", "while (!atomic_load(x, relaxed)) {} assert(data == 42);"];
const LOST_UPDATE: [&str; 2] = ["write(x, read(x) + 1);"; 2];
const LOCK: &str = "while (atomic_exchange(x, 1, acquire)) {} data = data + 1; write_release(x, 0);";

#[test]
fn shuttle_sees_exactly_the_interleavings_and_loom_only_real_failures() {
    // The extras repeat the same shapes, and shuttle never lets a weak compare-and-swap fail spuriously.
    suite::all().unwrap().par_iter().filter(|test| !suite::is_extra(test)).for_each(|test| {
        let (program, options) = (expanded(test), Options::default());
        let ours = shuttle(&program, &options).unwrap();
        let exact = explore(&program, MemoryModel::Sc, &options);
        let mut failures: Vec<String> = exact.failures.iter().map(|witness| kind(&witness.failure)).collect();
        failures.sort();
        match &ours.cut_short {
            None => assert_eq!(
                (values(&ours.outcomes), kinds(&ours)),
                (values(&exact.outcomes), failures),
                "{}",
                test.name
            ),
            Some(cut) => assert_eq!(*cut, Cut::Budget, "{}", test.name),
        }
        if let Ok(ours) = loom(&program, &options, None) {
            assert!(!ours.outcomes.is_empty() || !ours.failures.is_empty(), "{}: {ours:?}", test.name);
            assert!(ours.alarms.iter().all(|alarm| alarm.standing != Standing::Unsettled), "{}", test.name);
        }
    });
}

#[test]
fn every_kind_of_failure_is_found_and_replays() {
    let cases: [(&[&str], &str, String); 8] = [
        (&LOST_UPDATE, "forbid: x != 2", "forbidden".into()),
        (&["write(x, 1);", "assert(read(x) == 0);"], "observe: [x]", Fault::Assertion.to_string()),
        (&["slots[fetch_add(x, 2)] = 1;"; 2], "observe: [x]", Fault::IndexOutOfRange.to_string()),
        (&["write(x, 1);", "r = 1 / read(x);"], "observe: [x]", Fault::DivisionByZero.to_string()),
        (&["write(x, 64);", "r = 1 << read(x);"], "observe: [x]", Fault::ShiftTooFar.to_string()),
        (&["r = 5; compare_exchange(fixed, r, 1);"], "observe: [x]", Fault::ReadOnly.to_string()),
        (&["while (exchange(x, 1)) {}"; 2], "observe: [x]", "hang".into()),
        (&["while (1) {}"], "observe: [x]", "hang".into()),
    ];
    for (threads, clause, expected) in cases {
        let program = program(threads, clause);
        let [by_loom, by_shuttle] = both(&program);
        for search in [&by_loom, &by_shuttle] {
            assert_eq!((kinds(search), &search.cut_short), (vec![expected.clone()], &None), "{threads:?}");
        }
        let token = by_shuttle.failures[0].token.as_ref().unwrap().to_string();
        assert_eq!(replay(&program, &token.parse().unwrap()).unwrap().search.failures, by_shuttle.failures);
        crate::engines::reference::replay(&program, MemoryModel::Sc, &by_shuttle.failures[0].witness)
            .unwrap();
    }
}

#[test]
fn waits_end_without_a_hang_or_a_bound() {
    let spin = "while (!read(x)) {}";
    for threads in [&[LOCK; 2][..], &[spin, spin, "r = read(x); write(x, 1); data = 2;"]] {
        for search in both(&program(threads, "forbid: data != 2")) {
            assert_eq!(
                (values(&search.outcomes), kinds(&search), &search.cut_short),
                (vec![&[2][..]], vec![], &None)
            );
        }
    }
}

#[test]
fn only_loom_sees_races_and_weak_outcomes() {
    assert_eq!(both(&program(&PUBLISH, "observe: [x]")).each_ref().map(kinds), [vec!["race"], vec![]]);
    let initialised_late = program(&["init(x, 1);", "r = read(x);"], "observe: [b.r]");
    assert_eq!(both(&initialised_late).each_ref().map(kinds), [vec!["race"], vec![]]);
    let threads = ["write(x, 1); r = read_acquire(y);", "write(y, 1); r = read_acquire(x);"];
    let buffered = program(&threads, "forbid: a.r == 0 && b.r == 0");
    assert_eq!(both(&buffered).each_ref().map(kinds), [vec!["forbidden"], vec![]]);
}

#[test]
fn a_false_alarm_is_no_failure() {
    let threads = ["write_membarrier(x, 1); r = read(y);", "write_membarrier(y, 1); r = read(x);"];
    let program = program(&threads, "forbid: a.r == 0 && b.r == 0");
    let search = loom(&program, &Options::default(), None).unwrap();
    assert!(search.failures.is_empty());
    let alarms: Vec<String> = search.alarms.iter().map(|alarm| alarm.describe(&program)).collect();
    assert_eq!(alarms, ["False alarm: loom reports the outcome a.r=0 b.r=0, which RC11 rules out."]);

    let unfinished =
        crate::engines::explore::Exploration { cut_short: Some(Limit::Timeout), ..Default::default() };
    let search = loom(&program, &Options::default(), Some(&unfinished)).unwrap();
    assert!(search.failures.is_empty() && search.alarms[0].standing == Standing::Unsettled);
}

#[test]
fn loom_keeps_a_real_failure_that_the_explorer_missed() {
    let blind = crate::engines::explore::Exploration::default();
    let cases: [(&[&str], &str, &str); 5] = [
        (&LOST_UPDATE, "forbid: x != 2", "forbidden"),
        (&["write(x, 1); r = read(y);", "write(y, 1); r = read(x);"], "forbid: a.r + b.r == 0", "forbidden"),
        (&["data = 1;", "r = data;"], "observe: [b.r]", "race"),
        (&["write(x, 1);", "assert(read(x) == 1);"], "", "false assertion"),
        (&["write(x, 1);", "while (read(x) != 2) {}"], "observe: [x]", "hang"),
    ];
    for (threads, clause, expected) in cases {
        let search = loom(&program(threads, clause), &Options::default(), Some(&blind)).unwrap();
        assert_eq!((kinds(&search), &search.alarms[..]), (vec![expected.to_owned()], &[][..]), "{threads:?}");
    }
}

#[test]
fn a_race_that_only_c11_s_release_sequences_prevent_is_no_false_alarm() {
    let threads = [
        "data = 1; atomic_store(x, 1, release); atomic_store(x, 2, relaxed);",
        "if (atomic_load(x, acquire) == 2) { r = data; }",
    ];
    let search = loom(&program(&threads, "observe: [b.r]"), &Options::default(), None).unwrap();
    let standings: Vec<Standing> = search.alarms.iter().map(|alarm| alarm.standing).collect();
    assert_eq!((search.failures, standings), (vec![], vec![Standing::OnlyInCpp20]));
}

#[test]
fn narrow_values_wrap() {
    let threads = ["assert(fetch_add(byte, 257) == 255); r = 256; assert(compare_exchange(byte, r, 263));"];
    for search in both(&program(&threads, "observe: [byte]")) {
        assert_eq!(values(&search.outcomes), [[7]]);
    }
}

#[test]
fn a_search_that_is_cut_short_says_so() {
    let endless = program(&["while (1) { fetch_add(x, 1); }"], "observe: [x]");
    for search in both(&endless) {
        assert!(matches!(search.cut_short, Some(Cut::Limit(Limit::Unroll { .. }))), "{search:?}");
    }
    let unbounded = Options { unroll: u32::MAX, ..Options::default() };
    let late = Options { deadline: Some(Instant::now()), ..Options::default() };
    for (options, limit) in [(unbounded, Limit::Events(world::MAX_STEPS)), (late, Limit::Timeout)] {
        for search in [loom(&endless, &options, None), shuttle(&endless, &options)] {
            assert_eq!(search.unwrap().cut_short, Some(Cut::Limit(limit)));
        }
    }
    let large =
        program(&["r = fetch_add(x, 1); s = fetch_add(x, 1); t = fetch_add(x, 1);"; 4], "observe: [x]");
    let first = both(&large);
    assert_eq!(
        first.each_ref().map(|search| search.cut_short.clone()),
        [Some(Cut::Budget), Some(Cut::Budget)]
    );
    assert_eq!(first, both(&large), "the budget is counted in work, so results repeat");
}

#[test]
fn loom_declines_a_fifth_thread() {
    let program = program(&["fetch_add(x, 1);"; 5], "observe: [x]");
    assert!(matches!(loom(&program, &Options::default(), None), Err(Unsuited::Threads { most: 4, .. })));
    assert_eq!(values(&shuttle(&program, &Options::default()).unwrap().outcomes), [[5]]);
}

#[test]
fn a_token_is_not_trusted() {
    let program = program(&LOST_UPDATE, "forbid: x != 2");
    let good = Token(vec![0, 1, 0, 1]);
    assert_eq!(replay(&program, &good).unwrap().steps[1], "b, line 13, reads 0 from x");
    for schedule in [vec![], vec![0, 1, 0], vec![0, 0, 0, 1], vec![0, 1, 0, 1, 1], vec![200]] {
        assert_eq!(replay(&program, &Token(schedule)), Err(ReplayError::Mismatch));
    }
    let text = good.to_string();
    let mistyped = text.replacen("0001", "0101", 1);
    for damaged in ["", "0", "01", "zz", "é1", &text[..text.len() - 2], &mistyped, &"00".repeat(1 << 16)] {
        assert_eq!(damaged.parse::<Token>(), Err(TokenError::Damaged), "{damaged}");
    }
}

/// The builds of loom that lie beside this test's binary.
fn loom_libraries() -> (PathBuf, Vec<PathBuf>) {
    let directory = std::env::current_exe().unwrap().parent().unwrap().to_owned();
    let is_loom = |path: &PathBuf| {
        path.file_name()
            .unwrap()
            .to_str()
            .is_some_and(|name| name.starts_with("libloom-") && name.ends_with(".rlib"))
    };
    let libraries =
        directory.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(is_loom).collect();
    (directory, libraries)
}

#[test]
fn exported_tests_compile_and_give_loom_s_verdict() {
    let retry = "r = read(x); while (!compare_exchange(x, r, r + 1)) { if (r > 5) { break; } } slots[r] = 1;";
    let cases = [
        ("passes_lock", program(&[LOCK; 2], "forbid: data != 2")),
        ("passes_retry", program(&[retry; 2], "forbid: x != 2 || slots[0] + slots[1] < 2")),
        ("passes_wrap", program(&["assert(add_fetch(byte, 1) == 0);"], "forbid: byte")),
        ("fails_update", program(&LOST_UPDATE, "forbid: x != 2")),
        ("fails_race", program(&PUBLISH, "observe: [x]")),
        ("fails_hang", program(&["while (exchange(x, 1)) {}"; 2], "observe: [x]")),
        ("fails_read_only", program(&["write(fixed, 1);"], "observe: [x]")),
    ];
    let hostile = "*/ \"}\n$(x) {0}";
    let modules =
        cases.iter().map(|(name, test)| format!("mod {name} {{\n{}}}\n", loom_test(test, hostile).unwrap()));
    let scratch = tempfile::tempdir().unwrap();
    let (source, binary) = (scratch.path().join("exported.rs"), scratch.path().join("exported"));
    std::fs::write(&source, modules.collect::<String>()).unwrap();

    let (directory, libraries) = loom_libraries();
    let mut errors = Vec::new();
    let built = libraries.iter().any(|library| {
        let rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        let rustc = rustc.args(["--test", "--edition=2021", "-Dwarnings", "-L"]).arg(&directory);
        let rustc =
            rustc.arg(format!("--extern=loom={}", library.display())).arg(&source).arg("-o").arg(&binary);
        rustc.run().map_err(|error| errors.push(error.to_string())).is_ok()
    });
    assert!(built, "{}", errors.join("\n"));
    for (name, _) in &cases {
        let run = Command::new(&binary).arg(name).run();
        let (passed, output) = (run.is_ok(), format!("{run:?}"));
        assert_eq!(passed, name.starts_with("passes"), "{name}: {output}");
        assert!(output.contains(if passed { "1 passed" } else { "1 failed" }), "{name}: {output}");
    }
}
