//! `litmus export`: what it writes is read back, compiled and run.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::common::{Scratch, leave_out, missing, repository};

const TARGETS: [&str; 7] = [
    "--engine c11",
    "--engine isa --arch aarch64",
    "--engine isa --arch aarch64-lse",
    "--engine isa --arch aarch64-rcpc",
    "--engine isa --arch riscv64",
    "--engine isa --arch riscv64-llsc",
    "--engine isa --arch x86_64",
];

/// Arithmetic, every width, a computed index, names that herd7 reserves, and both kinds of loop.
const EVERYTHING: &str = "
name: everything
about: '\"quoted\" (* {braces} *)'
shared:
  lock: atomic u8 = 250
  r0: atomic u16[3] = {5, 6, 7}
  wide: atomic u64 = 0xffffffffffffffff
threads:
  first: |
    a = fetch_add(lock, 10); b = fetch_sub(r0[a % 3], 9); c = fetch_and(wide, 0xf0f0f0f0f0f0f0f0);
    while (!compare_exchange(r0[0], e, e * 3 / 2)) {}
    d = (c > a) + (a <= b) * 2 + (b << a % 4) + (c >> 60) + (c >> b) + (a != b) - (a >= 250);
  second: |
    a = exchange(lock, 3); fetch_or(wide, 1);
    while (read(r0[0]) == 5) {}
    if (a < 250) { b = 1; } else { b = 2; }
observe: [first.d, second.b, lock, 'r0[0]', 'r0[1]', wide]
";

/// Only the dependency through a comparison keeps both threads from reading 1.
const DEPENDENCY: &str = "
name: dependency
shared: {x: atomic u32, y: atomic u32}
threads:
  left: a = atomic_load(x, relaxed); atomic_store(y, a < 5, relaxed);
  right: a = atomic_load(y, relaxed); atomic_store(x, a != 5, relaxed);
forbid: left.a + right.a > 1
";

/// A weak compare-and-swap that is tried once, and one in a loop, at a computed index.
const WEAK: &str = "
name: weak
shared: {x: atomic u32, y: 'atomic u8[2]'}
threads:
  once: e = 0; won = atomic_compare_exchange_weak(x, e, 1, acq_rel, acquire);
  again: |
    i = atomic_load(x, relaxed);
    while (!atomic_compare_exchange_weak(y[i], e, e + 7, relaxed, relaxed)) {}
observe: [once.e, once.won, x, 'y[0]', 'y[1]']
";

const ASSERTION: &str = "
name: assertion
shared: {x: atomic u32, y: atomic u32}
threads:
  writer: write(x, 1); write(y, 1);
  reader: a = atomic_load(y, relaxed); assert(atomic_load(x, relaxed) >= a);
";

/// The outcomes of the first result, each as the values of `names`.
fn outcomes(json: &Value, names: &[String]) -> BTreeSet<Vec<u64>> {
    let value = |outcome: &Value, name: &String| {
        let values = &outcome["values"];
        values.get(name).unwrap_or(&values[format!("[{name}]")]).as_u64().unwrap()
    };
    let all = json["results"][0]["engines"][0]["outcomes"].as_array().unwrap();
    all.iter().map(|outcome| names.iter().map(|name| value(outcome, name)).collect()).collect()
}

/// The herd file has the test's outcomes, and its condition holds exactly when the test is not broken.
fn reads_back(scratch: &Scratch, test: &str, flags: &str) {
    let original = scratch.run(&format!("run {test} {flags} --format json")).json();
    scratch.run(&format!("export {test} {flags} --to herd -o t.litmus")).exits(0);
    let (file, copy) = (scratch.read("t.litmus"), scratch.run("run t.litmus --format json").exits(0).json());
    let names: Vec<String> = serde_json::from_value(original["results"][0]["observed"].clone()).unwrap();
    let renamed = |name: &String| {
        let remark = file.lines().find_map(|line| line.strip_suffix(&format!(" is {name} *)")));
        remark.map_or(name.clone(), |remark| remark["(* ".len()..].to_owned())
    };
    let renamed: Vec<String> = names.iter().map(renamed).collect();
    assert_eq!(outcomes(&copy, &renamed), outcomes(&original, &names), "{test} {flags}\n{file}");
    if file.contains("~exists") {
        let (status, reply) =
            (&original["results"][0]["engines"][0]["status"], &copy["results"][0]["answer"]["reply"]);
        assert_eq!(status == "ok", reply == "Ok", "{test} {flags}\n{file}");
    }
}

#[test]
fn a_herd_file_has_the_outcomes_and_the_verdict_of_its_test() {
    let scratch = Scratch::new();
    for test in [EVERYTHING, DEPENDENCY, WEAK, ASSERTION] {
        scratch.write("t.yaml", test);
        TARGETS.iter().for_each(|flags| reads_back(&scratch, "t.yaml", flags));
    }
    for (test, backend) in
        [("compare-exchange-across", "stdatomic"), ("compare-exchange-across", "traditional")]
    {
        TARGETS.iter().for_each(|flags| reads_back(&scratch, test, &format!("{flags} --backend {backend}")));
    }
}

#[test]
fn herd7_gives_a_herd_file_our_answer() {
    // herd7 is no Debian package, so it is never required.
    if which::which("herd7").is_err() {
        return leave_out("it needs herd7");
    }
    let scratch = Scratch::new();
    scratch.write("dependency.yaml", DEPENDENCY);
    scratch.write("assertion.yaml", ASSERTION);
    let answer = |log: &str| {
        let kept = log.lines().take_while(|&line| line != "Witnesses");
        kept.map(|line| line.trim_start_matches("Loop ").to_owned()).collect::<Vec<_>>()
    };
    for test in ["dependency.yaml", "assertion.yaml", "message-passing"] {
        for flags in TARGETS {
            scratch.run(&format!("export {test} {flags} --to herd -o t.litmus")).exits(0);
            let model = if flags.contains("c11") { &["-model", "rc11.cat"][..] } else { &[] };
            let theirs = scratch.command("herd7").args(model).arg("t.litmus").output().unwrap();
            let ours = scratch.run("run t.litmus --format herd").stdout;
            assert_eq!(
                answer(&String::from_utf8_lossy(&theirs.stdout)),
                answer(&ours),
                "{test} {flags}: {theirs:?}"
            );
        }
    }
}

#[test]
fn the_c_program_stands_alone() {
    if missing(&["cc"]) {
        return;
    }
    let scratch = Scratch::new();
    for (forbidden, code) in [(1, 0), (2, 1)] {
        let threads = "threads: {a: 'fetch_add(n, 1)', b: 'fetch_add(n, 1)'}";
        scratch.write(
            "t.yaml",
            format!("name: count\nshared: {{n: atomic u32}}\n{threads}\nforbid: n == {forbidden}"),
        );
        scratch.run("export t.yaml --to c -o t.c").exits(0);
        assert!(scratch.command("cc").args(["-O1", "-pthread", "t.c"]).status().unwrap().success());
        let ran = scratch.command("env").arg("./a.out").output().unwrap();
        assert_eq!(ran.status.code(), Some(code), "{ran:?}");
    }
}

#[test]
fn what_cannot_be_exported_says_why() {
    let scratch = Scratch::new();
    let export = |flags: &str| scratch.run(&format!("export {flags} -o out")).exits(2);
    export("message-passing --to herd --arch aarch64-outline").complains("`aarch64-lse`");
    export("message-passing --to herd --arch all").complains("one architecture");
    export("message-passing --to herd --backend postgres").complains("postgres");
    export("message-passing --to c --engine c11").complains("--to herd");
    export("message-pasing --to loom").complains("message-passing");
    export(&format!("'{}' --to c", repository("tests/herd/cases/c-race.litmus").display())).complains("YAML");
    let locals: Vec<String> = (0..20).map(|local| format!("t.v{local}")).collect();
    let body = locals.iter().map(|local| format!("{} = read(x);", &local[2..])).collect::<String>();
    scratch.write(
        "t.yaml",
        format!("name: t\nshared: {{x: atomic u32}}\nthreads: {{t: '{body}'}}\nobserve: {locals:?}"),
    );
    export("t.yaml --to herd --arch x86_64").complains("more registers");
    assert!(!scratch.path().join("out").exists());
}
