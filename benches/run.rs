//! The whole of `litmus run`: start-up, the built-in suite, and how it grows with tests and outcomes.
//!
//! `cargo bench --bench run`

pub mod common;

use std::path::Path;
use std::process::Command;

use common::{litmus, median, on_cores, peak_mib, seconds};

const RUNS: usize = 5;

fn main() {
    let scratch = tempfile::tempdir().expect("a scratch directory");
    let run = |arguments: &str| {
        let mut command = on_cores(2, litmus());
        command.args(["run", "--no-config"]).args(arguments.split(' '));
        command
    };
    measure("one small test, c11 and isa", run("message-passing --engine c11,isa --arch riscv64"), "");
    for arch in
        ["x86_64", "aarch64", "aarch64-lse", "aarch64-outline", "riscv64", "aarch64-rcpc", "riscv64-llsc"]
    {
        let command = run(&format!("--engine c11,isa --arch {arch}"));
        measure(&format!("the suite on {arch}, c11 and isa"), command, "under 1 s and 100 MiB");
    }
    measure("the suite on riscv64, default engines", run("--backend stdatomic --arch riscv64"), "under 3 s");

    let ring = scratch.path().join("ring.yaml");
    std::fs::write(&ring, ring_of(18)).expect("the test is written");
    let mut outcomes = run("--backend traditional --engine c11,isa --arch riscv64 --format json");
    outcomes.arg(ring);
    println!(
        "{:44}{:>18.0} MiB  target: under 100 MiB",
        "262,143 outcomes, cut to the cap, as JSON",
        peak_mib(&outcomes)
    );

    for format in ["human", "html"] {
        let [few, many] = [1_000, 10_000].map(|count| {
            let mut command = run(&format!("--arch riscv64 --format {format}"));
            command.arg(directory_of(count, scratch.path()));
            measure(&format!("{count} tests, default engines, {format}"), command, "")
        });
        println!("{:44}{:>8.1} times{:10}target: at most 12", "10,000 against 1,000", many / few, "");
    }
}

/// Prints the median time and the peak memory, and returns the time.
fn measure(what: &str, mut command: Command, target: &str) -> f64 {
    let time = median(RUNS, || seconds(&mut command));
    let target = if target.is_empty() { String::new() } else { format!("  target: {target}") };
    println!("{what:44}{time:>8.3} s{:>8.0} MiB{target}", peak_mib(&command));
    time
}

/// Store buffering around `threads` threads, with its barriers.
fn ring_of(threads: usize) -> String {
    let each =
        |line: &dyn Fn(usize) -> String, between| (0..threads).map(line).collect::<Vec<_>>().join(between);
    format!(
        "name: ring\nshared:\n{}\nthreads:\n{}\nforbid: {}\n",
        each(&|n| format!("  x{n}: atomic u32"), "\n"),
        each(
            &|n| format!("  t{n}: write(x{n}, 1); memory_barrier(); r = read(x{});", (n + 1) % threads),
            "\n"
        ),
        each(&|n| format!("t{n}.r == 0"), " && "),
    )
}

/// Message passing with `count` different names and values.
fn directory_of(count: usize, under: &Path) -> std::path::PathBuf {
    let directory = under.join(count.to_string());
    std::fs::create_dir_all(&directory).expect("the directory is made");
    for n in 1..=count {
        let test = format!(
            "name: test-{n}\nshared: {{data: atomic u32, ready: atomic u32}}\nthreads:\n  \
             a: write(data, {n}); write_release(ready, 1);\n  b: seen = read(ready); value = read(data);\n\
             forbid: b.seen == 1 && b.value != {n}\n"
        );
        std::fs::write(directory.join(format!("{n}.yaml")), test).expect("the test is written");
    }
    directory
}
