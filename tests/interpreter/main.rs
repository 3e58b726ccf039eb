//! The interpreter of machine code against the machine: a seeded random program must reach the same checksum
//! under `compiled` as it does natively or under qemu-user. The seed also chooses the compiler and its flags.
//!
//! `LITMUS_TEST_SEEDS=FIRST..END` makes a longer or another run. The files of a program that differs are kept.

#[path = "../common/mod.rs"]
pub mod common;
mod expression;
mod extensions;
mod generate;

use std::ops::Range;

use common::{Scratch, missing};

/// What prelude.c has in place of the checksum.
const PLACEHOLDER: [u8; 8] = 0x8d1f_5ac3_e7b2_9406_u64.to_le_bytes();
const LEVELS: [&str; 7] = ["-O3", "-O2", "-O0", "-O3", "-Os", "-O1", "-O2"];

#[test]
fn x86_64_programs_compute_what_the_machine_does() {
    check_all("x86_64");
}

#[test]
fn aarch64_programs_compute_what_qemu_does() {
    check_all("aarch64");
}

#[test]
fn riscv64_programs_compute_what_qemu_does() {
    check_all("riscv64");
}

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("LITMUS_TEST_SEEDS") else { return 0..3 };
    let (first, end) = text.split_once("..").expect("LITMUS_TEST_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn check_all(isa: &str) {
    let (gcc, qemu) = (format!("{isa}-linux-gnu-gcc"), format!("qemu-{isa}"));
    let is_native = isa == std::env::consts::ARCH;
    if missing(&[&gcc, if is_native { "env" } else { &qemu }]) {
        return;
    }
    let runner = if is_native { "env".to_owned() } else { format!("{qemu} -L /usr/{isa}-linux-gnu") };
    let clangs: Vec<_> =
        ["clang-19", "clang-16", "clang-14"].into_iter().filter(|it| which::which(it).is_ok()).collect();
    let differ = seeds().filter_map(|seed| {
        let compiler = match clangs.get(seed as usize / 2 % clangs.len().max(1)).filter(|_| seed % 2 == 1) {
            Some(clang) => format!("{clang} --target={isa}-linux-gnu"),
            None => gcc.clone(),
        };
        let placement = ["", "-fno-pie -no-pie", "-fPIC -fstack-protector-all", "", ""][seed as usize % 5];
        let build =
            format!("{compiler} {} {placement} -w -fno-math-errno", LEVELS[seed as usize % LEVELS.len()]);
        check(seed, &build, &runner).err().map(|why| format!("seed {seed}, {build}: {why}"))
    });
    let differ: Vec<String> = differ.collect();
    assert!(
        differ.is_empty(),
        "{} of {} programs differ:\n{}",
        differ.len(),
        seeds().count(),
        differ.join("\n")
    );
}

fn check(seed: u64, build: &str, runner: &str) -> Result<(), String> {
    let scratch = Scratch::new();
    let run = |line: String| {
        let mut words = line.split_whitespace();
        scratch.command(words.next().unwrap()).args(words).output().unwrap()
    };
    scratch.write("random.c", generate::program(seed));
    let built = run(format!("{build} random.c -o random -lm"));
    assert!(built.status.success(), "seed {seed}: {}", String::from_utf8_lossy(&built.stderr));
    let printed = String::from_utf8(run(format!("{runner} ./random")).stdout).unwrap();
    let checksum: u64 = printed.trim().parse().unwrap_or_else(|_| panic!("seed {seed} printed {printed:?}"));

    // The same machine code is checked, with the checksum in its data.
    let mut bytes = std::fs::read(scratch.path().join("random")).unwrap();
    let at = bytes.windows(8).position(|window| window == PLACEHOLDER).unwrap();
    // That a wrong one is noticed takes as long to show, so it is not shown every time.
    let cases = [("right", checksum, 0), ("wrong", checksum ^ 1, 1)];
    for (name, expected, code) in cases.into_iter().take(if seed.is_multiple_of(16) { 2 } else { 1 }) {
        bytes[at..at + 8].copy_from_slice(&expected.to_le_bytes());
        scratch.write(name, &bytes);
        let ran = scratch.run(&format!("run {name} -e compiled --timeout 60s"));
        if ran.code != Some(code) {
            let why = format!("{}\n{}{}", scratch.path().join(name).display(), ran.stdout, ran.stderr);
            std::mem::forget(scratch);
            return Err(why);
        }
    }
    Ok(())
}
