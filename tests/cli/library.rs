//! The library, as a project's `cargo test` uses it.

use litmus::{Arch, Check, Engine, Verdict};

use crate::samples::{FENCED, LONG_LOOP, UNFENCED, with_samples};

#[test]
fn a_directory_is_checked_with_the_projects_settings() {
    let scratch = with_samples();
    let settings =
        "tests: [fenced.yaml, unfenced.yaml]\narch: riscv64\nknown: [{test: unfenced, why: reason}]";
    let check = Check::from_config(scratch.write("litmus.yaml", settings)).unwrap();
    let report = check.run().unwrap();
    report.assert_passed();
    let rows: Vec<_> =
        report.rows().map(|row| (row.test(), row.backend(), row.arch(), row.is_known())).collect();
    let target = |test, known| (test, Some("stdatomic"), Some(Arch::Riscv64), known);
    assert_eq!(rows, [target("fenced", false), target("unfenced", true)]);
    assert!(!check.strict().run().unwrap().passed());

    scratch.write("saved.json", report.to_json());
    scratch.run("report saved.json").exits(0).prints("broken (known)");
}

#[test]
#[should_panic(expected = "forbidden outcome consumer.seen=1, consumer.value=0")]
fn a_failure_panics_with_its_reason() {
    Check::new().source("unfenced.yaml", UNFENCED).all_arches().run().unwrap().assert_passed();
}

#[test]
fn a_bound_is_no_pass() {
    let check = Check::new().source("loop.yaml", LONG_LOOP).arch(Arch::Aarch64).engine(Engine::Isa);
    let report = check.run().unwrap();
    assert_eq!((report.rows().next().unwrap().verdict(), report.passed()), (Verdict::Inconclusive, false));
    let check = check.unroll(30);
    assert!(check.run().unwrap().passed());
    assert!(!check.timeout(std::time::Duration::ZERO).run().unwrap().passed());
}

#[test]
fn bad_input_is_an_error_with_its_place() {
    let error =
        Check::new().source("typo.yaml", &FENCED.replace("read(data)", "raed(data)")).run().unwrap_err();
    assert!(error.to_string().contains("typo.yaml:6"), "{error}");
    assert!(Check::new().test("absent.yaml").run().is_err());
    assert!(Check::new().source("fenced.yaml", FENCED).backend("absent").run().is_err());
}
