//! JUnit, Markdown, annotations and herd's log, and several formats from one run.

use crate::common::{Scratch, missing};
use crate::samples::{ALWAYS, HOSTILE, UNFENCED, each, engine, hostile, with_samples};

const MODEL: &str = "-e c11,isa -a riscv64";

#[test]
fn junit_cases_fail_exactly_when_they_fail_the_run() {
    let scratch = with_samples();
    scratch.write("litmus.yaml", "known: [{test: always, why: on purpose}]");
    scratch.write("bad.yaml", "name: [");
    let marks = |more: &str| {
        let xml = scratch.run(&format!("run . {MODEL} -f junit {more}")).exits(2).stdout;
        let document = roxmltree::Document::parse(&xml).unwrap();
        let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
        let mark = |case: roxmltree::Node| {
            let mut children = case.children().map(|child| child.tag_name().name());
            let mark =
                children.find(|name| ["failure", "error", "skipped"].contains(name)).unwrap_or("passed");
            format!("{} {mark}", case.attribute("name").unwrap())
        };
        cases.map(mark).collect::<Vec<_>>()
    };
    assert_eq!(
        marks(""),
        ["always skipped", "fenced passed", "long-loop error", "unfenced failure", "./bad.yaml error"]
    );
    assert_eq!(marks("--strict")[0], "always failure");
}

#[test]
fn an_annotation_points_at_the_file() {
    let scratch = with_samples();
    scratch.write("bad.yaml", UNFENCED.replace("read(data)", "raed(data)"));
    let ran = scratch.run(&format!("run . {MODEL} -f github")).exits(2);
    let ran =
        ran.prints("::error file=bad.yaml,line=6,").prints("::error file=unfenced.yaml,").prints("Summary");
    assert!(!ran.stdout.contains("file=fenced.yaml"));
}

#[test]
fn one_run_writes_several_formats() {
    let scratch = with_samples();
    let run = format!("run unfenced.yaml {MODEL}");
    scratch
        .run(&format!("{run} -f junit=out/a,b.xml,markdown=a.md -o a.html -o a.json -f github"))
        .exits(1)
        .prints("::error");
    assert!(scratch.read("out/a,b.xml").contains("<failure") && scratch.read("a.html").contains("<svg"));
    assert!(scratch.read("a.md").contains("| unfenced | broken | broken | broken |"));
    scratch.run(&format!("{run} -f herd")).exits(1).prints("States 4").prints("\nNo\n");
    scratch.run(&format!("{run} -f json,junit")).exits(2).complains("standard output");
    scratch.run(&format!("{run} -f json=x -f junit=x")).exits(2).complains("two formats");
    scratch.run(&format!("{run} -o results.what")).exits(2).complains("--format");
}

#[test]
fn a_report_that_cannot_be_written_is_an_error_and_the_others_are_kept() {
    if missing(&["/dev/full"]) {
        return;
    }
    let scratch = with_samples();
    scratch
        .run(&format!("run fenced.yaml {MODEL} -f json=/dev/full -o kept.md"))
        .exits(4)
        .complains("/dev/full");
    assert!(scratch.read("kept.md").contains("fenced"));
}

fn with_hostile_test() -> impl Fn(&str) -> crate::common::Ran {
    let scratch = Scratch::new();
    scratch.write("tests/-it's $(touch owned),a:b.yaml", hostile(UNFENCED));
    move |format| scratch.run(&format!("run tests {MODEL} -f {format}")).exits(1)
}

#[test]
fn a_hostile_name_stays_text_in_json_and_junit() {
    let run = with_hostile_test();
    assert_eq!(each(&run("json"), "test"), [HOSTILE]);
    let xml = run("junit").stdout;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let case = document.descendants().find(|node| node.has_tag_name("testcase")).unwrap();
    assert!(case.attribute("name").unwrap().starts_with(HOSTILE.lines().next().unwrap()));
    assert!(!document.descendants().any(|node| node.has_tag_name("img")));
}

#[test]
fn a_hostile_name_starts_no_command_and_no_markup() {
    let run = with_hostile_test();
    for (format, annotations) in [("human", 0), ("herd", 0), ("github", 1)] {
        let text = run(format).stdout;
        assert_eq!(
            text.lines().filter(|line| line.trim_start().starts_with("::")).count(),
            annotations,
            "{text}"
        );
        assert!(!text.contains('\u{1b}'), "{format}");
    }
    run("github").prints("file=tests/-it's $(touch owned)%2Ca%3Ab.yaml,").prints("%250A");

    let markdown = run("markdown").stdout;
    let prose: String = markdown.split("\n```").step_by(2).collect();
    assert!(!prose.contains("<img") && !prose.contains("</script"), "{markdown}");
    let row = markdown.lines().filter(|line| line.starts_with('|')).nth(2).unwrap();
    assert_eq!(row.replace("\\|", "").matches('|').count(), 5, "{row}");
    assert!(row.contains(r"\[a\](b)") && row.contains(r"\`touch owned\`"), "{row}");
}

#[test]
fn a_printed_command_survives_the_shell() {
    let human = with_hostile_test()("human").stdout;
    let command = human.lines().find_map(|line| line.trim_start().strip_prefix("explain")).unwrap();
    assert_eq!(
        shlex::split(command).unwrap()[..3],
        ["litmus", "explain", "tests/-it's $(touch owned),a:b.yaml"]
    );
}

#[test]
fn a_hostile_name_stays_text_in_a_graph() {
    let scratch = Scratch::new();
    scratch.write("test.yaml", hostile(UNFENCED));
    scratch.run("explain test.yaml -a riscv64 --svg graph.svg").exits(1);
    let svg = scratch.read("graph.svg");
    let graph = roxmltree::Document::parse(&svg).unwrap();
    assert!(graph.descendants().any(|node| node.text().is_some_and(|text| text.contains("</script><img"))));
}

#[test]
fn a_hostile_name_stays_text_in_c_and_in_the_commands_that_run_it() {
    if missing(&["cc", "objdump"]) {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("test.yaml", hostile(ALWAYS));
    scratch.write("backend.yaml", format!("name: {}\nextends: stdatomic\n", serde_json::json!(HOSTILE)));
    let run =
        "run test.yaml -b backend.yaml -e compiled,hardware --runner env --runs 1 --iterations 5 -f json";
    let ran = scratch.run(run).exits(1);
    assert_eq!(["compiled", "hardware"].map(|name| engine(&ran, name)["status"].clone()), ["broken"; 2]);

    scratch.run("export test.yaml -b backend.yaml --to c -o test.c").exits(0);
    assert!(scratch.command("cc").args(["-pthread", "-fsyntax-only", "test.c"]).status().unwrap().success());
    assert!(!scratch.path().join("owned").exists());
}

#[test]
fn github_gets_no_more_annotations_than_it_keeps_and_the_worst_first() {
    let scratch = crate::common::Scratch::new();
    for number in 0..30 {
        scratch.write(
            &format!("{number}.yaml"),
            crate::samples::renamed(crate::samples::LONG_LOOP, &format!("t{number}")),
        );
    }
    scratch.write("last.yaml", crate::samples::ALWAYS);
    let ran = scratch.run("run . -e isa -a riscv64 -f github").exits(1).prints("30 inconclusive");
    let annotations: Vec<&str> = ran.stdout.lines().filter(|line| line.starts_with("::")).collect();
    assert_eq!(annotations.len(), 10);
    assert!(
        annotations[0].contains("always is broken") && annotations[9].contains("and 22 more"),
        "{annotations:?}"
    );
}
