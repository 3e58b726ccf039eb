use itertools::Itertools;

use super::*;
use crate::base::arch::Arch;
use crate::program::execution::Action;
use crate::program::findings::graph::{ArrowKind, StepIndex};
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::lang::Test;
use crate::read::suite;
use crate::translate::expand::expand;
use crate::translate::mapping;

/// With no architecture, under RC11.
fn explanations(test: &Test, backend: &str, arch: Option<Arch>, detail: Detail) -> Vec<Explanation> {
    let c11 = expand(test, &Backend::find(backend).unwrap()).unwrap();
    let mapped = arch.map(|arch| (arch, mapping::standard(&c11, arch).remove(0)));
    let code = mapped.as_ref().map_or(Code::C11, |(arch, program)| Code::Standard(*arch, program));
    let options = explore::Options::default();
    let case = Case { title: &test.name, source: test.source.text(), c11: &c11, code, options };
    let failures = explore::explore(case.program(), case.model(), &options).failures;
    failures.iter().map(|witness| explain(&case, witness, detail).unwrap()).collect()
}

fn only(test: &Test, backend: &str, arch: Option<Arch>) -> Explanation {
    explanations(test, backend, arch, Detail::Full).into_iter().exactly_one().unwrap()
}

fn parse(text: &str) -> Test {
    Test::parse(Source::new("test.yaml", text)).unwrap()
}

#[track_caller]
fn says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}

const HANDOFF: &str = "\
name: handoff
shared: {x: atomic u32, y: atomic u32}
threads:
  a: |
    compare_exchange(x, zero, 1);
    seen = read(y);
  b: |
    compare_exchange(y, zero, 1);
    seen = read(x);
forbid: a.seen == 0 && b.seen == 0
";

#[test]
fn the_hand_off_is_told_with_its_reads_its_reordering_its_instructions_and_its_cure() {
    let explanation = only(&parse(HANDOFF), "stdatomic-relaxed-read-barrier", Some(Arch::Riscv64));
    let expected = [
        "a's load of y (line 6) saw the initial 0",
        "b's load of x (line 9) saw the initial 0",
        "b: the load of x (line 9) took effect before the store to y (line 8)",
        "a: nothing keeps the store to x (line 5) before the load of y (line 6)",
        "  `lr.w.aqrl; bne; sc.w.rl; bnez`, then `lw`: RVWMO lets a load pass an earlier store; only the \
         loop's load acquires, so later accesses do not wait for its store",
        "nearest change, checked: make the load of y (`read`, line 6) seq_cst; make the load of x (`read`, \
         line 9) seq_cst",
    ];
    assert_eq!(explanation.short.lines().collect_vec(), expected);
    says(&explanation.full, &["6 | seen = read(y);", "A compiler barrier restrains only the compiler."]);
}

#[test]
fn only_the_side_without_its_barrier_is_blamed() {
    for arch in [None, Some(Arch::Aarch64), Some(Arch::Riscv64)] {
        let short = only(&suite::test("aio-result").unwrap(), "stdatomic", arch).short;
        says(
            &short,
            &[
                "saw 1 from completer's store to done",
                "\nwaiter: ",
                "make the load of done (line 16) acquire",
            ],
        );
        assert!(!short.contains("\ncompleter: "), "{short}");
    }
}

#[test]
fn a_fence_of_the_wrong_kind_is_named() {
    let test = suite::test("mutex-waiters").unwrap();
    let on = |arch| only(&test, "stdatomic", Some(arch)).full;
    says(&on(Arch::Riscv64), &["`fence r,rw` between them orders only earlier loads", "put a seq_cst fence"]);
    says(&on(Arch::X86_64), &["weaker than seq_cst is no instruction on x86"]);
}

#[test]
fn a_hang_shows_the_wait_and_the_reordering_behind_it() {
    let full = only(&suite::test("latch-broken").unwrap(), "traditional", Some(Arch::X86_64)).full;
    says(
        &full,
        &["waits for ever", "the load of work (line 33) took effect before the store to is_set (line 21)"],
    );
}

#[test]
fn a_race_shows_the_path_that_should_order_it_or_that_there_is_none() {
    let race = |reader: &str| {
        let threads = format!("threads:\n  a: data = 1; write(go, 1);\n  b: {reader}\nobserve: [go]\n");
        only(
            &parse(&format!("name: race\nshared: {{data: plain u32, go: atomic u32}}\n{threads}")),
            "stdatomic",
            None,
        )
        .full
    };
    says(&race("r = data;"), &["(races)", "Neither thread waits"]);
    let unreleased = race("if (read(go)) { r = data; }");
    says(&unreleased, &["(races)", "make the store to go (`write`, line 4) release"]);
}

#[test]
fn no_barrier_is_offered_for_a_mistake_in_the_logic() {
    let short = only(&suite::test("flag-width-broken").unwrap(), "stdatomic", Some(Arch::Aarch64)).short;
    says(
        &short,
        &["neighbour's store to word (line 14), which step 3 overwrites: a lost update", "no barrier helps"],
    );
}

/// Both consumers lack a barrier, and the smallest witness has only one of them fail.
#[test]
fn the_change_covers_failures_beyond_the_witness() {
    let consumer = "if (read(go)) { assert(read(data)); }";
    let test = parse(&format!(
        "name: two\nshared: {{data: atomic u32, go: atomic u32}}\nthreads:\n  a: write(data, 1); write_release(go, 1);\n  \
         b: {consumer}\n  c: {consumer}\nobserve: [go]\n"
    ));
    let short = only(&test, "traditional", Some(Arch::Riscv64)).short;
    says(&short, &["go (`read`, line 5) acquire", "go (`read`, line 6) acquire"]);
}

#[test]
fn a_change_that_a_bound_kept_from_being_checked_says_so() {
    let endless = HANDOFF
        .replace("forbid:", "  c: while (!read(x)) { turns = turns + 1; }\nobserve: [c.turns]\nforbid:");
    let short = only(&parse(&endless), "stdatomic-relaxed-read", Some(Arch::Riscv64)).short;
    says(&short, &["likely change (a limit ended its check)"]);
}

#[test]
fn a_witness_that_does_not_replay_is_refused() {
    let c11 = expand(&parse(HANDOFF), &Backend::find("stdatomic-relaxed-read").unwrap()).unwrap();
    let options = explore::Options::default();
    let case = |code| Case { title: "", source: HANDOFF, c11: &c11, code, options };
    let mut witness = explore::explore(&c11, MemoryModel::Rc11, &options).failures.remove(0);
    assert!(explain(&case(Code::C11), &witness, Detail::Short).is_ok());
    assert!(explain(&case(Code::Interleaved), &witness, Detail::Short).is_err());
    let Action::Read { value, .. } = &mut witness.execution.events[0].action else { panic!("{witness:?}") };
    *value = 7;
    assert!(explain(&case(Code::C11), &witness, Detail::Short).is_err());
}

#[test]
fn every_broken_form_gets_a_checked_change_or_needs_none() {
    for test in suite::all().unwrap().iter().filter(|test| test.has_tag(suite::BROKEN)) {
        let on = |arch| explanations(test, "stdatomic-relaxed-read", arch, Detail::Short);
        let found = [None, Some(Arch::Aarch64)].into_iter().flat_map(on).collect_vec();
        assert!(!found.is_empty(), "{} is not broken", test.name);
        for Explanation { short, .. } in found {
            assert!(
                short.contains("nearest change, checked:") || short.contains("no barrier helps"),
                "{short}"
            );
        }
    }
}

#[test]
fn the_graph_has_each_step_and_what_joins_them() {
    let graph = only(&parse(HANDOFF), "stdatomic-relaxed-read", Some(Arch::Aarch64)).graph.unwrap();
    let step = |at: StepIndex| &graph.threads[at.thread].steps[at.step];
    let last = graph.threads[0].steps.last().unwrap();
    assert_eq!(
        (&*last.action, last.line, &*last.source, &*last.how, last.blamed),
        ("load y = 0 (initial)", Some(6), "seen = read(y);", "ldr", true)
    );
    let missed = graph.arrows.iter().filter(|arrow| arrow.kind == ArrowKind::Missed);
    assert_eq!(
        missed.map(|arrow| (&*step(arrow.from).action, &*step(arrow.to).action)).sorted().collect_vec(),
        [("load x = 0 (initial)", "store x = 1"), ("load y = 0 (initial)", "store y = 1")]
    );
    assert!(graph.arrows.iter().any(|arrow| arrow.kind == ArrowKind::Reordered));
}
