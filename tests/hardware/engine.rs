//! What runs on this machine, and under qemu-user, report.

use serde_json::{Value, json};

use crate::{Bench, UNFENCED, common, engine, number};

fn has_two_x86_cores() -> bool {
    let has = cfg!(target_arch = "x86_64") && std::thread::available_parallelism().is_ok_and(|n| n.get() > 1);
    if !has {
        common::leave_out("it needs two x86-64 cores");
    }
    has
}

fn messages(result: &Value) -> Vec<&str> {
    result["failures"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|found| found["message"].as_str())
        .collect()
}

#[test]
fn a_seq_cst_load_is_seen_to_be_no_full_barrier() {
    let Some(bench) = Bench::new(&[]).filter(|_| has_two_x86_cores()) else { return };
    let ran =
        bench.run("read-membarrier-before --strict -b stdatomic,traditional --iterations 50000").exits(1);
    let [stdatomic, traditional] = [0, 1].map(|index| engine(&ran, index));
    assert!(number(&stdatomic["broken_runs"]) > 0 && stdatomic["provoked_by"].is_string(), "{stdatomic}");
    assert_eq!([&traditional["broken_runs"], &traditional["runs"]], [0, 20]);
    assert!(number(&traditional["control"]["broken_iterations"]) > 0, "{traditional}");
    assert_eq!(traditional["statistics"]["evidence"], true);
}

#[test]
fn a_control_that_cannot_fail_here_is_no_evidence() {
    let Some(bench) = Bench::new(&[]).filter(|_| has_two_x86_cores()) else { return };
    let ran =
        bench.scratch.run("run message-passing --engine hardware --runs 2 --iterations 1000 --seed 4711");
    ran.exits(0).prints("0/2 broken").prints("no evidence on this machine").prints("4711");
}

#[test]
fn every_iteration_is_counted_and_the_setup_is_recorded() {
    let Some(bench) = Bench::new(&[]) else { return };
    let result = engine(&bench.run(&format!("{UNFENCED} --runs 3 --iterations 1234")).exits(0), 0);
    let counted: u64 = result["outcomes"].as_array().unwrap().iter().map(|row| number(&row["count"])).sum();
    assert_eq!([number(&result["runs"]), number(&result["iterations"]), counted], [3, 3702, 3702]);
    assert_eq!((&result["emulated"], &result["seeds"]), (&json!(false), &json!([bench.seed])));
    for text in [&result["machine"]["cpu"], &result["machine"]["kernel"], &result["compiler"]["version"]] {
        assert!(!text.as_str().unwrap().is_empty());
    }
    let timed = engine(&bench.run(&format!("{UNFENCED} --runs 2 --time 100ms")).exits(0), 0);
    assert!(timed["seconds"].as_f64().unwrap() >= 0.1);
}

#[test]
fn values_and_conditions_agree_with_the_model() {
    let Some(bench) = Bench::new(&[]) else { return };
    let test = |name: &str, forbid: &str| {
        let text = format!(
            "name: {name}\nshared:\n  small: atomic u8 = 255\n  wide: plain u64[3] = {{1, 2, 18446744073709551615}}\n  \
             lock: flag\n  idle: flag\nthreads:\n  t: |\n    old = fetch_add(small, 3); zero = 0\n    \
             wide[1] = wide[2] - old; took = test_set_flag(lock)\nobserve: [small, 'wide[1]', lock, idle, t.took]\n\
             forbid: {forbid}\n"
        );
        bench.scratch.write(&format!("{name}.yaml"), text);
    };
    let holds = "t.old / t.zero == 0 && t.old % t.zero == 255 && (1 << t.old) >> 63 && t.zero - 1 > 5 \
                 && ((t.old * 2 + 1 ^ 3 | 1) & 255) == 253 && t.old <= 255 && t.old >= 255 && !(t.old < 255)";
    test("holds", holds);
    test("fails", &format!("t.zero || !({holds})"));
    let json = bench.run("holds.yaml fails.yaml --engine isa --runs 1 --iterations 1").exits(1).json();
    for result in json["results"].as_array().unwrap() {
        assert_eq!(result["engines"][0]["outcomes"], result["engines"][1]["outcomes"]);
        assert_eq!(result["engines"][1]["status"], if result["test"] == "holds" { "broken" } else { "ok" });
    }
}

#[test]
fn each_fault_is_a_failure() {
    let Some(bench) = Bench::new(&[]) else { return };
    let faults = [
        ("assert(read(x) == 1)", "false assertion in t"),
        ("list[read(x) + 2] = 1", "index out of range in t"),
        ("r = 1 / read(x)", "division by zero in t"),
        ("r = 1 << read(x) + 64", "shift by 64 or more in t"),
        ("r = fetch_add(fixed, 0)", "write to read-only memory"),
        ("while (!read(x)) {}", "hang: every unfinished thread kept spinning"),
        ("e = 5; r = compare_exchange(fixed, e, 6)", "write to read-only memory"),
    ];
    for (index, (code, _)) in faults.iter().enumerate() {
        let shared = "shared: {x: atomic u32, list: 'plain u32[2]', fixed: readonly atomic u32 = 2}";
        let threads = format!("threads:\n  reader: assert(read(fixed) == 2)\n  t: |\n    {code}");
        bench
            .scratch
            .write(&format!("{index}.yaml"), format!("name: t{index}\n{shared}\n{threads}\nobserve: [x]\n"));
    }
    let ran = bench.run(". --runs 2 --iterations 10 --hang-time 50ms").exits(1);
    for (index, (_, message)) in faults.iter().enumerate() {
        let result = engine(&ran, index);
        assert_eq!((messages(&result), number(&result["broken_runs"])), (vec![*message], 2));
    }
    bench.assert_nothing_is_left();
}

#[test]
fn threads_that_wait_for_each_other_take_turns_on_one_core() {
    let Some(bench) = Bench::new(&["taskset"]) else { return };
    let turn = |n: usize| format!("  t{n}: |\n    while (read(x) != {n}) {{}}\n    write(x, {n} + 1)\n");
    let threads: String = (0..5).rev().map(turn).collect();
    bench.scratch.write(
        "relay.yaml",
        format!("name: relay\nshared: {{x: atomic u32}}\nthreads:\n{threads}forbid: x != 5"),
    );
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap();
    let cpu = allowed.trim().split([',', '-']).next().unwrap();
    let runner = format!("--runner 'taskset -c {cpu}'");
    let ran =
        bench.run(&format!("relay.yaml iriw {runner} --runs 1 --iterations 20 --hang-time 200ms")).exits(0);
    for result in [engine(&ran, 0), engine(&ran, 1)] {
        assert_eq!([&result["iterations"], &result["broken_runs"], &result["machine"]["cores"]], [20, 0, 1]);
        assert!(result["notes"][0].as_str().unwrap().contains("than cores (1)"));
    }
}

#[test]
fn a_backend_that_only_wraps_a_header_runs() {
    let Some(bench) = Bench::new(&["/usr/include/ck_pr.h"]) else { return };
    let result = engine(&bench.run("store-buffering -b ck --runs 2 --iterations 1000").exits(0), 0);
    assert_eq!([&result["iterations"], &result["control"]["iterations"]], [2000, 2000]);
}

#[test]
fn other_architectures_run_under_qemu_and_say_so() {
    let needs = ["aarch64-linux-gnu-gcc", "riscv64-linux-gnu-gcc", "qemu-aarch64", "qemu-riscv64"];
    let Some(bench) = Bench::new(&needs).filter(|_| has_two_x86_cores()) else { return };
    let budget = "fetch-add-values --runs 2 --iterations 100";
    let ran = bench.run(&format!("{budget} --arch aarch64,riscv64 --emulate")).exits(0);
    // Nothing but the program itself tells litmus what this runner is.
    let unannounced = bench.run(&format!("{budget} --arch riscv64 --runner 'env qemu-riscv64'")).exits(0);
    for (result, arch) in
        [(engine(&ran, 0), "aarch64"), (engine(&ran, 1), "riscv64"), (engine(&unannounced, 0), "riscv64")]
    {
        assert_eq!((&result["emulated"], &result["iterations"]), (&json!(true), &json!(200)));
        assert!(result["machine"]["kernel"].as_str().unwrap().ends_with(arch));
        assert_eq!(result["statistics"]["evidence"], false);
    }
    bench.run(&format!("{budget} --arch riscv64 --emulate --require-hardware")).exits(4);
}

#[test]
fn names_and_paths_stay_text() {
    let Some(bench) = Bench::new(&[]) else { return };
    let name = "-n \"q\" 'q' */ %s%n ??/ $(touch made) \\\nlitmus-done 0 .";
    let text = format!(
        "name: {}\nshared: {{x: atomic u32}}\nthreads: {{t: 'write(x, 1)'}}\nforbid: x != 1",
        json!(name)
    );
    bench.scratch.write("-a 'b'.yaml", text);
    let ran = bench.run("--runs 1 --iterations 5 -- \"-a 'b'.yaml\"").exits(0);
    assert_eq!(
        (&ran.json()["results"][0]["test"], &engine(&ran, 0)["iterations"]),
        (&json!(name), &json!(5))
    );
    assert!(!bench.scratch.path().join("made").exists());
}

/// `cargo test --release --test hardware -- --ignored --nocapture billion`
#[test]
#[ignore = "takes minutes of two idle cores"]
fn a_billion_iterations_show_no_outcome_that_compiled_forbids() {
    let Some(bench) = Bench::new(&["objdump"]) else { return };
    let json = bench.run("--engine compiled -b stdatomic,traditional --iterations 200000").json();
    assert_eq!(json["errors"], Value::Null);
    let mut iterations = 0;
    for result in json["results"].as_array().unwrap() {
        let [model, hardware] = [&result["engines"][0], &result["engines"][1]];
        assert!(model["reason"].is_null() && hardware["reason"].is_null(), "{result}");
        let allowed: Vec<_> =
            model["outcomes"].as_array().unwrap().iter().map(|row| &row["values"]).collect();
        let mut seen = hardware["outcomes"].as_array().unwrap().iter();
        assert!(seen.all(|row| allowed.contains(&&row["values"])), "{result}");
        assert!(hardware["status"] == "ok" || model["status"] == "broken", "{result}");
        iterations += number(&hardware["iterations"]);
    }
    println!("{iterations} iterations");
    assert!(iterations >= 1_000_000_000);
}
