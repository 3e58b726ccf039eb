//! Our statistics against the answers of scipy and ministat, as `tests/data/stats/record.py` took them.

use serde_json::Value;

use super::*;

fn cases(section: &str) -> Vec<Value> {
    let all: Value = serde_json::from_str(include_str!("../../../tests/data/stats/recorded.json")).unwrap();
    let cases = all[section].as_array().unwrap().clone();
    assert!(!cases.is_empty());
    cases
}

#[track_caller]
fn assert_close(ours: f64, theirs: &Value, tolerance: f64, case: &Value) {
    let theirs = theirs.as_f64().unwrap();
    assert!((ours - theirs).abs() <= tolerance * theirs.abs(), "ours {ours}, theirs {theirs}: {case}");
}

fn counts(case: &Value) -> (Failures, Failures) {
    let at = |index: usize| case["counts"][index].as_u64().unwrap();
    (Failures::new(at(0), at(1)), Failures::new(at(2), at(3)))
}

fn samples(case: &Value) -> (Sample, Sample) {
    let read = |key: &str| Sample::new(case[key].as_array().unwrap().iter().filter_map(Value::as_f64));
    (read("a").unwrap(), read("b").unwrap())
}

#[test]
fn upper_bounds_agree_with_scipy() {
    for case in cases("bounds") {
        let count = Failures::new(case["failed"].as_u64().unwrap(), case["trials"].as_u64().unwrap());
        assert_close(count.upper_bound(), &case["upper"], 1e-7, &case);
    }
}

#[test]
fn fishers_test_agrees_with_scipy() {
    for case in cases("fisher") {
        let (a, b) = counts(&case);
        assert_close(a.fisher_p(b), &case["p"], 1e-7, &case);
        assert_close(b.fisher_p(a), &case["p"], 1e-7, &case);
    }
}

#[test]
fn the_runs_to_settle_are_enough_and_not_many_more() {
    for case in cases("settle") {
        let (a, b) = counts(&case);
        let (ours, fewest) = (a.runs_to_settle(b).unwrap(), case["fewest_runs"].as_u64().unwrap());
        assert!((fewest..=fewest * 5 / 4 + 3).contains(&ours), "ours {ours}: {case}");
    }
}

#[test]
fn summaries_and_tests_agree_with_scipy() {
    for case in cases("samples") {
        let (a, b) = samples(&case);
        let summary = b.summary();
        assert_close(summary.median, &case["median"], 1e-12, &case);
        assert_close(summary.mad, &case["mad"], 1e-12, &case);
        assert_close(summary.stddev, &case["stddev"], 1e-12, &case);
        assert_close(mann_whitney(&a, &b), &case["mann_whitney"], 1e-8, &case);
        assert_close(mann_whitney(&b, &a), &case["mann_whitney"], 1e-8, &case);
        assert_close(Student::compare(&a.summary(), &summary).unwrap().margin, &case["margin"], 1e-8, &case);
    }
}

#[test]
fn bootstrap_intervals_agree_with_scipy() {
    for case in cases("samples").iter().filter(|case| case["bootstrap"].is_array()) {
        let (a, b) = samples(case);
        let interval = bootstrap_ratio(&a, &b).unwrap();
        let quantile = |index: usize| case["bootstrap"][index].as_f64().unwrap();
        assert!((quantile(0) - 1e-9..quantile(1) + 1e-9).contains(&interval.low), "{interval:?}: {case}");
        assert!((quantile(2) - 1e-9..quantile(3) + 1e-9).contains(&interval.high), "{interval:?}: {case}");
    }
}

#[test]
fn students_t_agrees_with_ministat() {
    for case in cases("samples").iter().filter(|case| case["ministat"].is_object()) {
        let (a, b) = samples(case);
        let (ours, theirs) =
            (Student::compare(&a.summary(), &b.summary()).unwrap(), &case["ministat"]["found"]);
        assert_eq!(ours.significant, theirs.is_object(), "{case}");
        if ours.significant {
            assert_close(ours.difference, &theirs["difference"], 1e-5, case);
            assert_close(ours.percent.unwrap(), &theirs["percent"], 1e-5, case);
            assert_close(ours.pooled_stddev, &theirs["pooled_stddev"], 1e-5, case);
            // ministat's t table has three decimals.
            assert_close(ours.margin, &theirs["margin"], 5e-4, case);
            assert_close(ours.percent_margin.unwrap(), &theirs["percent_margin"], 5e-4, case);
        }
    }
}
