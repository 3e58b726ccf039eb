//! A report of many results fits a screen, and hides nothing that failed or was not checked.

use itertools::Itertools;

use crate::common::{Scratch, missing};
use crate::samples::{ALWAYS, FENCED, HERD, LONG_LOOP, UNFENCED, hostile, renamed};

const SCREEN: usize = 80;

/// What `litmus report` prints of saved results, which must fit a pipe and terminals of two widths.
#[track_caller]
fn fitted(scratch: &Scratch, arguments: &str) -> String {
    let print = |columns: Option<&str>| {
        let mut command = scratch.litmus();
        command.arg("report").args(arguments.split(' ')).envs(columns.map(|columns| ("COLUMNS", columns)));
        let text = String::from_utf8(command.output().unwrap().stdout).unwrap();
        assert!(text.lines().count() <= SCREEN && text.contains("\nSummary "), "{columns:?}:\n{text}");
        text
    };
    [Some("80"), Some("120"), None].map(print).into_iter().next_back().unwrap()
}

/// The lines of promises for a target.
fn standing(text: &str, target: &str) -> String {
    let from = text.lines().skip_while(|line| !line.starts_with(&format!("{target}: ")));
    from.skip_while(|line| !line.starts_with(' ')).take_while(|line| line.starts_with(' ')).join("\n")
}

fn stance(standing: &str, label: &str) -> String {
    let texts = standing.lines().filter_map(|line| line.strip_prefix(&format!("  {label}  ")));
    texts.map(str::trim).collect()
}

#[test]
fn the_main_job_fits_and_explains_each_cause_once() {
    let text = Scratch::new().run("run --backend stdatomic --arch riscv64").exits(0).stdout;
    assert!(text.lines().count() <= SCREEN && text.starts_with("stdatomic on riscv64: "), "{text}");
    let promises = standing(&text, "stdatomic on riscv64");
    assert!(
        stance(&promises, "breaks (known)").starts_with("full barrier (exchange, compare_exchange"),
        "{text}"
    );
    assert!(stance(&promises, "fragile (known)").contains("read_membarrier"), "{text}");
    assert!(stance(&promises, "keeps").contains("acquire and release;"), "{text}");
    for once in ["read-modify-write is no full barrier", "A seq_cst load is no", "  example  "] {
        assert_eq!(text.matches(once).count(), 1, "{once}: {text}");
    }
}

#[test]
#[ignore = "it compiles the suite fourteen times"]
fn postgres_fits_on_every_target_with_both_compilers() {
    let header = "/usr/include/postgresql/15/server/port/atomics.h";
    if missing(&["gcc", "clang", "aarch64-linux-gnu-gcc", "riscv64-linux-gnu-gcc", header]) {
        return;
    }
    let scratch = Scratch::new();
    // Hardware adds only footnotes, and a minute.
    let ran =
        scratch.run("run --backend postgres --arch all --cc gcc,clang -e compiled -o all.json").exits(1);
    assert!(ran.stdout.lines().count() <= SCREEN, "{}", ran.stdout);
    let text = fitted(&scratch, "all.json");
    assert_eq!(stance(&standing(&text, "postgres on x86_64"), "breaks"), "", "{text}");
    assert_eq!(
        stance(&standing(&text, "postgres on aarch64-lse"), "breaks"),
        "full barrier (compare_exchange)"
    );
    assert!(text.contains("has no `exchange` for u8, `read_acquire`") && !text.contains("no room"), "{text}");
}

#[test]
fn a_promise_is_kept_only_if_every_test_of_it_passes() {
    let scratch = Scratch::new();
    let cases = [
        ("read_acquire(x): return read(x)", "one-way", "acquire and release (acquire-release-handover)"),
        (
            "fetch_or_release(x, v): return atomic_fetch_or(x, v, relaxed)",
            "fetch-or",
            "acquire and release (fetch_or_release)",
        ),
        ("write_barrier(): return", "barrier", "read and write barriers (write_barrier)"),
        ("fetch_or(x, v): return fetch_add(x, v)", "values", "atomicity and values (fetch_or)"),
    ];
    for (operation, tag, broken) in cases {
        scratch.write("b.yaml", format!("name: b\nextends: traditional\nops:\n  {operation}\n"));
        let run = format!("run -t {tag},classic -b b.yaml,traditional -a riscv64 -e isa");
        let text = scratch.run(&run).exits(1).stdout;
        let (promises, kind) = (standing(&text, "b on riscv64"), broken.split(" (").next().unwrap());
        assert!(stance(&promises, "breaks").contains(broken), "{text}");
        assert!(!stance(&promises, "keeps").split("; ").contains(&kind), "{text}");
        assert!(
            stance(&standing(&text, "traditional on riscv64"), "keeps").split("; ").contains(&kind),
            "{text}"
        );
    }
}

#[test]
fn one_fault_in_several_operations_is_one_cause() {
    let scratch = Scratch::new();
    let torn = |(name, sign)| {
        format!("  fetch_{name}(x, v): old = volatile_load(x); volatile_store(x, old {sign} v); return old\n")
    };
    let operations = [("and", "&"), ("or", "|")].map(torn).concat();
    scratch.write("b.yaml", format!("name: b\nextends: traditional\nops:\n{operations}"));
    let text = scratch.run("run -t values -b b.yaml -a x86_64 -e isa").exits(1).stdout;
    assert!(text.contains("broken: `fetch_and` or `fetch_or` loses an update"), "{text}");
}

#[test]
fn folding_hides_nothing_that_failed_or_was_not_checked() {
    let scratch = Scratch::new();
    scratch.write(
        "b.yaml",
        "name: b\nops:\n  read(x): return volatile_load(x)\n  write(x, v): volatile_store(x, v)\n  \
                             fetch_add(x, v): return atomic_fetch_add(x, v, relaxed)\n",
    );
    let passing = ALWAYS.replace("x == 1", "x == 0");
    for number in 0..50 {
        scratch.write(&format!("t/{number}.yaml"), renamed(&passing, &format!("passes-{number}")));
    }
    for (name, test) in [("a", ALWAYS), ("b", LONG_LOOP), ("c", FENCED), ("d", &hostile(UNFENCED))] {
        scratch.write(&format!("t/{name}.yaml"), test);
    }
    scratch.run("run t -b b.yaml -a riscv64 -e isa -o r.json").exits(1);
    let text = fitted(&scratch, "r.json");
    for part in
        ["1 broken  always", "1 inconclusive  long-loop", "raise --unroll", "has no `write_release` [fenced]"]
    {
        assert!(text.contains(part), "{part}: {text}");
    }
    assert!(!text.contains("passes-7") && !text.contains('\u{1b}') && !text.contains("\n::"), "{text}");
    scratch.run("report r.json -v").prints("passes-7 ");
    assert_eq!(scratch.run("report r.json -f json").json()["results"].as_array().unwrap().len(), 54);
}

#[test]
fn causes_that_have_no_room_are_counted_and_those_that_fail_the_run_stay() {
    let scratch = Scratch::new();
    let mut known = "known:\n".to_owned();
    for number in 0..120 {
        scratch.write(&format!("t/{number}.yaml"), renamed(ALWAYS, &format!("t{number}")));
        known += &format!("  - {{test: t{number}, why: reason {number}}}\n");
    }
    scratch.write("litmus.yaml", known);
    scratch.write("t/z.yaml", UNFENCED);
    scratch.run("run t -a riscv64 -e isa -o r.json").exits(1);
    let text = fitted(&scratch, "r.json");
    let named = text.matches("broken (known): reason").count();
    assert!(text.contains(&format!("no room  {0} more causes, of {0} broken", 120 - named)), "{text}");
    assert!(text.contains("litmus explain t/z.yaml"), "{text}");
}

#[test]
fn a_few_results_and_the_answers_of_herd_files_are_never_folded() {
    let scratch = Scratch::new();
    scratch.write("unfenced.yaml", UNFENCED);
    assert!(scratch.run("run unfenced.yaml -a all -e c11,isa").stdout.starts_with("test "));
    for number in 0..50 {
        scratch.write(&format!("t/{number}.litmus"), HERD.replace("RISCV SB", &format!("RISCV SB{number}")));
    }
    assert_eq!(scratch.run("run t").exits(0).stdout.matches("Ok, Sometimes").count(), 50);
}
