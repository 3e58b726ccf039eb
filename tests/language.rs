//! `litmus list`, `show` and `schema`, and what `run` says of a user's files.

pub mod common;

use common::Scratch;

const TEST: &str = "\
name: mine
shared:
  x: atomic u64 = 7
threads:
  a: |
    r = read(x);
    compare_exchange(x, r, 8);
forbid: a.r != 7 && a.r != 8
";

/// The words of the first line that has `text`, with single spaces between them.
fn row(output: &str, text: &str) -> String {
    let line =
        output.lines().find(|line| line.contains(text)).unwrap_or_else(|| panic!("no {text} in\n{output}"));
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn list_names_the_suite_the_scenarios_and_the_backends() {
    let scratch = Scratch::new();
    scratch
        .run("list")
        .exits(0)
        .prints("message-passing")
        .prints("Scenarios")
        .prints("stdatomic-relaxed-read");
    let tests = scratch.run("list tests --format names").exits(0).stdout;
    let broken = scratch.run("list --tag broken --format names").exits(0).stdout;
    assert!(tests.lines().any(|name| name == "iriw") && !broken.is_empty());
    assert!(broken.lines().all(|name| tests.lines().all(|test| test != name)));
    assert_eq!(scratch.run("list operations --format json").json()["operations"][1]["name"], "read(x)");
    scratch.run("list --tag clasic").exits(2).complains("did you mean `classic`?");
}

#[test]
fn show_gives_the_c_and_each_architectures_instructions() {
    let scratch = Scratch::new();
    scratch.write("mine.yml", TEST);
    let shown =
        scratch.run("show mine.yml").exits(0).prints("__atomic_load_n(x, __ATOMIC_SEQ_CST)").prints("x = 7;");
    assert_eq!(row(&shown.stdout, "r = read(x);"), "6 r = read(x); load x seq_cst mov ldar ldar fence rw,rw");
    let shown = scratch
        .run("show mine.yml --backend stdatomic-relaxed-read --arch rv64")
        .exits(0)
        .prints("lr.d.aqrl");
    assert_eq!(row(&shown.stdout, "r = read(x);"), "6 r = read(x); load x relaxed ld");
    scratch.run("show mine.yml -b traditional").exits(0).prints("C for x86_64\n").prints("C for aarch64,");
    scratch.run("show mesage-passing").exits(2).complains("did you mean `message-passing`?");
}

#[test]
fn show_gives_a_backends_operations_within_the_terminal() {
    let scratch = Scratch::new();
    let shown = scratch.run("show write_release -a arm64,amd64").exits(0);
    assert_eq!(row(&shown.stdout, "write_release"), "write_release store x release stlr mov");
    let narrow = scratch.litmus().arg("show").env("COLUMNS", "60").output().unwrap().stdout;
    let narrow = String::from_utf8(narrow).unwrap();
    assert!(narrow.contains("amoadd.w.aqrl") && narrow.lines().all(|line| line.len() <= 60), "{narrow}");
    scratch.run("show -b postgres").exits(2).complains("add --compiled");
}

#[test]
fn the_source_of_a_built_in_test_runs_as_a_file() {
    let scratch = Scratch::new();
    scratch.write("copy.yaml", scratch.run("show --source handoff").exits(0).stdout);
    scratch.run("run copy.yaml -b stdatomic-relaxed-read -a riscv64 -e isa").exits(1);
}

#[test]
fn a_schema_has_exactly_the_keys_that_the_parser_takes() {
    let scratch = Scratch::new();
    scratch.write("bad.yaml", "unheard-of: 1");
    scratch.write("program.yaml", "unheard-of: 1\nprogram: {}");
    let tests = ["show bad.yaml", "run program.yaml"];
    for (kind, commands) in [("test", &tests[..]), ("backend", &["show -b bad.yaml"])] {
        let complaints: Vec<_> =
            commands.iter().map(|command| scratch.run(command).exits(2).stderr).collect();
        let choices = complaints.iter().map(|complaint| complaint.split_once("choose from").unwrap().1);
        let mut taken: Vec<&str> = choices.flat_map(|keys| keys.split('`').skip(1).step_by(2)).collect();
        let schema = scratch.run(&format!("schema {kind}")).exits(0).json();
        let mut described: Vec<&str> =
            schema["properties"].as_object().unwrap().keys().map(String::as_str).collect();
        taken.sort_unstable();
        taken.dedup();
        described.sort_unstable();
        assert_eq!(described, taken);
    }
    assert!(scratch.run("schema config").json()["properties"]["known"].is_object());
    assert!(scratch.run("schema results").json()["properties"]["results"].is_object());
}

#[test]
fn run_warns_of_a_forbid_that_nothing_reaches() {
    let scratch = Scratch::new();
    scratch.write("mine.yaml", TEST);
    scratch.run("run mine.yaml -e c11").exits(0).complains("no ordering at all").complains("mine.yaml:8:9");
}

#[test]
fn a_test_at_the_limit_of_threads_gets_a_verdict() {
    let scratch = Scratch::new();
    let readers: String = (1..64).map(|n| format!("  t{n}: r = read(y)\n")).collect();
    let text = format!(
        "name: many\nshared: {{x: atomic u8, y: atomic u8}}\nthreads:\n{readers}  last: write(x, 1)\nforbid: x == 1"
    );
    scratch.write("many.yaml", text);
    scratch.run("run many.yaml -e c11,isa -a riscv64").exits(1);
}
