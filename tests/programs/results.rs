//! Programs in reports, `known` entries, shards and the gate.

use crate::{RISCV_GCC, project, results, verdicts};

const BROKEN: &str = "-a riscv64 --cflags -DBROKEN";

#[test]
fn every_format_points_at_the_line_that_fails() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    scratch.write("t.yaml", "name: <b>\nprogram:\n  sources: client.c\n");
    scratch.write("client.c", "#include \"publish.c\"\n");
    let formats = ["json", "html", "junit", "markdown", "github", "herd"]
        .map(|it| format!("-f {it}={it}.out"))
        .join(" ");
    let ran = scratch.run(&format!("run t.yaml {BROKEN} {formats}")).exits(1);
    let command = ran.stdout.lines().find_map(|line| line.trim().strip_prefix("explain")).unwrap().trim();
    scratch
        .run(command.strip_prefix("litmus ").unwrap())
        .exits(1)
        .prints("<b> on riscv64 is broken")
        .prints("value == 42");

    assert!(
        scratch.read("github.out").starts_with("::error file=publish.c,line=29,"),
        "{}",
        scratch.read("github.out")
    );
    let html = scratch.read("html.out");
    assert!(html.contains("<mark>        assert(value == 42);") && !html.contains("<b> "));
    let junit = scratch.read("junit.out");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    assert!(
        junit
            .descendants()
            .any(|node| node.has_tag_name("failure") && node.text().unwrap().contains("value == 42"))
    );
    assert!(scratch.read("markdown.out").contains("broken") && scratch.read("herd.out").contains("\nNo\n"));
    scratch.run("report json.out -f github").exits(0).prints("file=publish.c,line=29,");
}

#[test]
fn a_known_failure_passes_the_gate_until_it_is_stale() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    let config = |flags: &str, known: &str| {
        scratch.write(
            "litmus.yaml",
            format!("tests: [publish.c]\narch: riscv64\n{flags}\nknown:\n- {known}\n  why: a ticket\n"),
        )
    };
    config("cflags: -DBROKEN", "test: publish");
    scratch.run("run --gate models").exits(0).prints("broken (known)");
    scratch.run("run --gate models --strict").exits(1);
    config("cflags: -DBROKEN", "backend: stdatomic");
    scratch.run("run --gate models").exits(1);
    config("", "test: publish");
    let ran = scratch.run("run --gate models --deny warnings -f json").exits(1).prints("is stale");
    assert_eq!(verdicts(&ran), ["publish riscv64 ok: c11 ok, compiled ok"]);
}

#[test]
fn shards_add_up_and_other_sources_do_not() {
    let Some(scratch) = project(&[]) else { return };
    let run =
        |more: &str| scratch.run(&format!("run publish.c portable.c -e compiled,hardware --runs 3 {more}"));
    run("--shard 1/2 -f json=1.json");
    run("--shard 2/2 -f json=2.json");
    run("-f json=all.json").exits(0);
    let merged = scratch.run("merge 1.json 2.json all.json -f json").exits(0);
    assert_eq!(
        results(&merged).iter().map(|result| result["engines"][1]["runs"].as_u64()).collect::<Vec<_>>(),
        [Some(6); 2]
    );
    scratch.write("publish.c", "int main(void) { return 0; }\n");
    run("-f json=other.json").exits(0);
    scratch.run("merge all.json other.json").exits(2).complains("`publish`");
}
