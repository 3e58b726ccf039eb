//! `litmus bench`, end to end. No test here depends on how fast anything really is: where timings
//! matter, a runner rewrites them.

pub mod common;

use common::Scratch;
use serde_json::Value;

/// The shortest benchmark of one cell.
const QUICK: &str = "--op write --width 32 --threads 1 --sample-time 100us --no-verdicts";

fn cells(report: &Value) -> Vec<String> {
    let name = |cell: &Value| {
        format!("{} {} {} {}", cell["name"], cell["width"], cell["sharing"], cell["threads"]).replace('"', "")
    };
    report["cells"].as_array().unwrap().iter().map(name).collect()
}

fn warnings(report: &Value) -> Vec<&str> {
    report["warnings"].as_array().unwrap().iter().map(|warning| warning["kind"].as_str().unwrap()).collect()
}

/// A runner that logs each sampling process and replaces its timings: 10 ns for the program that it saw
/// first, and `other` for any other, plus a thousandth for each process so far. From process number
/// `cut_at` on, it drops the last line.
fn rigged(scratch: &Scratch, other: f64, cut_at: u32) -> &'static str {
    let script = format!(
        r#"[ $# -gt 1 ] || exec "$@"
echo "$1" >>log
n=$(wc -l <log)
[ "$1" = "$(head -n 1 log)" ] && cost=10 || cost={other}
"$@" | awk -F'\t' -v OFS='\t' -v cost=$cost -v n=$n \
    '$1 == "sample" {{ $2 = cost + n / 1000 }} $1 != "end" || n < {cut_at}'
"#
    );
    scratch.write("rig.sh", script);
    scratch.write("log", "");
    "--runner 'sh rig.sh'"
}

#[test]
fn every_kernel_builds_without_warnings_and_survives_the_optimiser() {
    if common::missing(&["gcc", "clang-19"]) {
        return;
    }
    let flags = "--cc gcc,clang-19 --cflags '-O3 -Wall -Wextra -Werror'";
    let command =
        format!("bench {flags} --threads 1 --runs 1 --sample-time 200us --no-verdicts --format json");
    let report = Scratch::new().run(&command).exits(0).json();
    // 17 operations at two widths, 4 on flags, 5 barriers and 5 workloads.
    assert_eq!(cells(&report).len(), 48);
    for cell in report["cells"].as_array().unwrap() {
        // No core does fifty a nanosecond, and a loop that was removed seems to do thousands.
        let least = |index: usize| cell["costs"][index]["min"].as_f64().unwrap();
        assert!(least(0) > 0.02 && least(1) > 0.02, "{cell}");
    }
}

#[test]
fn threads_sweep_each_sharing_and_too_many_are_warned_of() {
    if common::missing(&["gcc", "taskset"]) {
        return;
    }
    let cpu = rustix::thread::sched_getcpu();
    let command = format!(
        "bench traditional --op fetch_add,workloads --width 64 --threads 1,2 --runs 1 --sample-time 100us \
         --no-verdicts --placement spread --runner 'taskset -c {cpu}' --format json"
    );
    let report = Scratch::new().run(&command).exits(0).complains("use --threads 1 or fewer").json();
    let first = ["fetch_add 64 uncontended 1", "fetch_add 64 contended 2", "fetch_add 64 separate 2"];
    assert_eq!(cells(&report)[..3], first);
    assert!(cells(&report).contains(&"hash_probe null contended 2".to_owned()));
    assert_eq!(report["method"]["cpus"], serde_json::json!([cpu]));
    assert!(warnings(&report).contains(&"one_node"));
}

#[test]
fn the_governor_and_turbo_come_with_remedies() {
    if common::missing(&["gcc"]) {
        return;
    }
    let scratch = Scratch::new();
    let flags = format!(r#"--cflags '-DBENCH_CPU_FILES=\"cpus\"' {QUICK} --runs 1 --format json"#);
    let set = |governor: &str, no_turbo: &str| {
        scratch
            .write(&format!("cpus/cpu{}/cpufreq/scaling_governor", rustix::thread::sched_getcpu()), governor);
        scratch.write("cpus/intel_pstate/no_turbo", no_turbo);
        scratch.run(&format!("bench traditional {flags}")).exits(0)
    };
    let steady = set("performance\n", "1\n").json();
    assert!(!warnings(&steady).contains(&"governor") && !warnings(&steady).contains(&"turbo"));
    set("powersave\n", "0\n")
        .complains("cpupower frequency-set --governor performance")
        .complains("echo 1 | sudo tee cpus/intel_pstate/no_turbo");
}

#[test]
fn contenders_alternate_and_the_gate_fails_only_past_its_limit() {
    if common::missing(&["gcc"]) {
        return;
    }
    let scratch = Scratch::new();
    let gate = |other: f64, limit: &str| {
        let runner = rigged(&scratch, other, u32::MAX);
        scratch.run(&format!(
            "bench stdatomic stdatomic-seq-cst {QUICK} --runs 4 {runner} --fail-slower {limit}"
        ))
    };
    gate(11.0, "5%").exits(1).prints("1.10").complains("10.0% slower on write_u32-uncontended-1");
    let log = scratch.read("log");
    let order: String = log.lines().map(|line| if log.starts_with(line) { 'A' } else { 'B' }).collect();
    assert_eq!(order, "ABBAABBA");
    gate(11.0, "15%").exits(0).prints("1 slower");
    gate(5.0, "0%").exits(0).prints("1 faster");
    gate(10.0, "0%").exits(0).prints("no measurable difference in 1 cell");
}

#[test]
fn a_gate_that_could_never_fail_is_refused() {
    if common::missing(&["gcc"]) {
        return;
    }
    let scratch = Scratch::new();
    scratch.run(&format!("bench {QUICK} --runs 3 --fail-slower 5%")).exits(2).complains("--runs 4 or more");
    scratch
        .run(&format!("bench traditional {QUICK} --fail-slower 5%"))
        .exits(2)
        .complains("nothing to compare");
    scratch.run(&format!("bench {QUICK} --fail-slower 0.05")).exits(2).complains("as in 5%");
}

#[test]
fn truncated_output_keeps_the_finished_rounds_and_is_no_pass() {
    if common::missing(&["gcc"]) {
        return;
    }
    let scratch = Scratch::new();
    let ran = scratch.run(&format!("bench {QUICK} {} --save out", rigged(&scratch, 10.0, 6)));
    ran.exits(4).complains("cut short").prints("too few runs to tell");
    let report: Value = serde_json::from_str(&scratch.read("out/bench.json")).unwrap();
    assert_eq!(report["cells"][0]["costs"][0]["samples"], serde_json::json!([10.001, 10.004]));
    assert!(warnings(&report).contains(&"cut_short"));
}

#[test]
fn ctrl_c_keeps_the_finished_rounds_and_is_no_pass() {
    if common::missing(&["gcc"]) {
        return;
    }
    let scratch = Scratch::new();
    // The runner's parent is litmus. The probe and one round are three processes.
    scratch.write(
        "stop.sh",
        "echo >>log\n[ $(wc -l <log) -le 3 ] && exec \"$@\"\nkill -INT $PPID\nexec sleep 60\n",
    );
    let report = scratch.run(&format!("bench {QUICK} --runner 'sh stop.sh' --format json")).exits(3).json();
    assert_eq!(report["method"]["runs"], 1);
}

#[test]
fn every_output_is_saved_and_a_hostile_name_stays_text() {
    if common::missing(&["gcc", "ministat"]) {
        return;
    }
    let scratch = Scratch::new();
    let name = "=cmd \"</script>*/$(x)/../\n'";
    scratch.write("odd.yaml", format!("name: {}\nextends: stdatomic-seq-cst\n", Value::from(name)));
    let runner = rigged(&scratch, 20.0, u32::MAX);
    scratch.run(&format!("bench stdatomic odd.yaml {QUICK} --runs 4 {runner} --save out")).exits(0);

    let report: Value = serde_json::from_str(&scratch.read("out/bench.json")).unwrap();
    assert_eq!(report["contenders"][1]["backend"], name);

    let csv = scratch.read("out/samples.csv");
    let rows: Vec<_> = csv::Reader::from_reader(csv.as_bytes()).records().map(Result::unwrap).collect();
    assert_eq!((rows.len(), &rows[4][0], &rows[4][8]), (8, "'=cmd \"</script>*/$(x)/../\\n'", "20.002"));

    let svg = scratch.read("out/plots/write_u32.svg");
    let plot = roxmltree::Document::parse(&svg).unwrap();
    assert!(plot.descendants().any(|node| node.text() == Some("=cmd \"</script>*/$(x)/../\\n'")));

    let files = ["01-stdatomic", "02-cmd-script-x-n"]
        .map(|file| format!("out/ministat/write_u32-uncontended-1/{file}.txt"));
    let ministat = scratch.command("ministat").args(&files).output().unwrap();
    assert!(String::from_utf8_lossy(&ministat.stdout).contains("Difference at 95.0% confidence"));
    scratch
        .run(&format!("bench compare {} {}", files[0], files[1]))
        .exits(0)
        .prints("Ratio of medians: 2.00");
    scratch.run("report out/bench.json --format html=page.html").exits(0);
    assert!(scratch.read("page.html").contains("write_u32: cost against threads"));
}

#[test]
fn an_emulator_is_refused_unless_forced_and_is_then_labelled() {
    if common::missing(&["aarch64-linux-gnu-gcc", "qemu-aarch64"]) {
        return;
    }
    let scratch = Scratch::new();
    let command =
        format!("bench --arch aarch64,aarch64-lse,aarch64-outline {QUICK} --runs 1 --runner qemu-aarch64");
    assert_eq!(scratch.run(&command).exits(4).complains("--force").stdout, "");
    scratch
        .run(&format!("{command} --force --save out"))
        .exits(0)
        .prints("EMULATED")
        .prints("aarch64-outline against aarch64");
    for file in ["plots/write_u32.svg", "ministat/write_u32-uncontended-1/02-aarch64-lse.txt"] {
        assert!(scratch.read(&format!("out/{file}")).contains("emulated"), "{file}");
    }
    assert!(scratch.read("out/samples.csv").ends_with(",true\n"));
    assert!(scratch.read("out/bench.json").contains(r#""emulated": true"#));
}

#[test]
fn a_fast_broken_backend_has_its_verdict_beside_it() {
    if common::missing(&["gcc"]) {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("fast.yaml", "name: fast\nextends: traditional\nops:\n  memory_barrier(): return\n");
    let command = "bench traditional fast.yaml --op memory_barrier --threads 1 --runs 1 --sample-time 100us";
    scratch.run(&format!("{command} --save out")).exits(0).prints("ok on ").prints("broken on ");
    let report: Value = serde_json::from_str(&scratch.read("out/bench.json")).unwrap();
    assert_eq!([0, 1].map(|index| &report["contenders"][index]["suite"]["verdict"]), ["ok", "broken"]);
}

#[test]
fn a_real_header_is_measured_where_it_has_the_operation() {
    if common::missing(&["gcc", "/usr/include/postgresql/15/server/port/atomics.h"]) {
        return;
    }
    let command =
        "bench traditional postgres --threads 1 --runs 1 --sample-time 100us --no-verdicts --format json";
    let report = Scratch::new().run(command).exits(0).complains("postgres lacks operations").json();
    let cost = |cell: &str| {
        &report["cells"][cells(&report).iter().position(|name| name == cell).unwrap()]["costs"][1]
    };
    assert!(cost("fetch_add 64 uncontended 1")["median"].is_f64());
    assert!(cost("read_membarrier 64 uncontended 1").is_null());
}

#[test]
fn compare_gives_the_published_figures() {
    let scratch = Scratch::new();
    // Twenty numbers with exactly this mean and deviation.
    let numbers = |mean: f64, deviation: f64| {
        let step = deviation * (19.0_f64 / 20.0).sqrt();
        format!("{}\n{}\n", mean - step, mean + step).repeat(10)
    };
    scratch.write("a", numbers(12_190_982.0, 629_380.16));
    scratch.write("b", numbers(53_791_945.0, 322_012.74));
    scratch.run("bench compare a b").exits(0).prints("Difference at 95.0%").prints("341.244% +/- 2.625%");
    scratch
        .run("bench compare a a")
        .exits(0)
        .prints("no measurable difference")
        .prints("No difference proven");

    scratch.write("c", "1\n2\n3\n4\n6\n");
    scratch.write("d", "\u{feff}5\r\n7\r\n8\r\n9\r\n10\r\n");
    let compared = scratch.run("bench compare c d --format json").exits(0).json();
    assert!((compared["p"].as_f64().unwrap() - 4.0 / 252.0).abs() < 1e-12);
}

#[test]
fn compare_says_how_it_read_a_file_or_why_it_cannot() {
    let scratch = Scratch::new();
    scratch.write("a.csv", "run,tps\n1,9412.5\n2,9388.25\n3,9460.1\n");
    scratch.write("b.txt", "9412,5\n9388,25\n9460,1\n");
    scratch.write("c.txt", "9 412\n9 388\n9 460\n");
    let ran = scratch.run("bench compare a.csv b.txt").exits(0).prints("Ratio of medians: 1.00");
    ran.complains("in a.csv, the numbers are column `tps`").complains("`9412,5` is read as 9412.5");
    scratch.run("bench compare b.txt c.txt").exits(2).complains("c.txt:1").complains("--delimiter none");
    let compared = scratch.run("bench compare b.txt c.txt --delimiter none --format json").exits(0).json();
    assert_eq!([&compared["a"]["median"], &compared["b"]["median"]], [9412.5, 9412.0]);
}

#[test]
fn bad_input_says_what_to_do() {
    let scratch = Scratch::new();
    scratch.write("a", "1\n2\ntps\n");
    scratch.run("bench compare a a").exits(2).complains("a:3:1").complains("--column");
    scratch.run("bench compare absent a").exits(2).complains("absent");
    scratch.run("bench --op fetch_ad").exits(2).complains("fetch_add");
    scratch.run("bench --arch aarch64,riscv64").exits(2).complains("one instruction set");
    scratch.run("bench --sample-time 1h").exits(2).complains("100us to 10s");
}
