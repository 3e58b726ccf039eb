//! A bundle runs without litmus, and its record comes back as results.

use crate::{Bench, engine};

const ALWAYS_BROKEN: &str =
    "name: always\nshared: {x: atomic u32}\nthreads: {t: 'write(x, 1)'}\nforbid: x == 1\n";
const BUNDLE: &str = "-a 'bundle'";

fn pack(bench: &Bench, arguments: &str) {
    bench.scratch.run(&format!("pack {arguments} --runs 3 --iterations 50 --output=\"{BUNDLE}\"")).exits(0);
}

/// Runs the bundle after some shell commands, and renames its record. Returns its status and output.
fn run_bundle(bench: &Bench, before: &str, record: &str) -> (Option<i32>, String) {
    let script = format!("({before} \"./$0/run.sh\"); status=$?; mv results-*.txt {record}; exit $status");
    let output = bench.scratch.command("sh").args(["-c", "--", &script, BUNDLE]).output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn records_are_reported_and_merged_once_each() {
    let Some(bench) = Bench::new(&[]) else { return };
    bench.scratch.write("always.yaml", ALWAYS_BROKEN);
    pack(&bench, "always.yaml fetch-add-values");
    let (status, output) = run_bundle(&bench, "", "one.txt");
    assert!(status == Some(1) && output.contains("3/3 broken") && output.contains("0/3 broken"), "{output}");
    run_bundle(&bench, "", "two.txt");
    bench.scratch.run("report one.txt --format human").prints("3/3 broken");
    let ran = bench.scratch.run("merge one.txt two.txt one.txt --format json").exits(1);
    assert_eq!(
        [&engine(&ran, 0)["broken_runs"], &engine(&ran, 1)["runs"], &engine(&ran, 1)["iterations"]],
        [6, 6, 300]
    );

    bench.scratch.write("own.json", bench.run("always.yaml --runs 1 --iterations 1").stdout);
    bench.scratch.run("merge one.txt own.json").exits(1);
    bench.scratch.run(&format!("pack always.yaml --output=\"{BUNDLE}\"")).exits(2).complains("exists");
}

#[test]
fn sources_are_compiled_on_the_machine() {
    let Some(bench) = Bench::new(&[]) else { return };
    pack(&bench, "fetch-add-values --source-only");
    assert_eq!(run_bundle(&bench, "CFLAGS='-O1 -Wall -Wextra -Werror'", "record.txt").0, Some(0));
    let result = engine(&bench.scratch.run("merge record.txt --format json").exits(0), 0);
    assert!(result["iterations"] == 150 && result["compiler"]["flags"][0] == "-O1", "{result}");
}

#[test]
fn a_full_disk_keeps_the_finished_runs_and_is_no_pass() {
    let Some(bench) = Bench::new(&[]) else { return };
    let arguments = format!("pack {} --runs 1000 --iterations 50 --output=\"{BUNDLE}\"", crate::UNFENCED);
    bench.scratch.run(&arguments).exits(0);
    assert_eq!(run_bundle(&bench, "trap '' XFSZ; ulimit -f 8;", "record.txt").0, Some(4));
    let result = engine(&bench.scratch.run("merge record.txt --format json").exits(4), 0);
    assert!(result["status"] == "inconclusive" && crate::number(&result["runs"]) > 0, "{result}");
}

#[test]
fn a_bundle_for_another_architecture_says_when_it_is_emulated() {
    let Some(bench) = Bench::new(&["riscv64-linux-gnu-gcc", "qemu-riscv64"]) else { return };
    pack(&bench, "fetch-add-values --arch riscv64");
    assert_eq!(run_bundle(&bench, "RUNNER=qemu-riscv64", "record.txt").0, Some(0));
    let ran = bench.scratch.run("merge record.txt --format json").exits(0);
    assert!(ran.json()["results"][0]["arch"] == "riscv64" && engine(&ran, 0)["emulated"] == true);
}
