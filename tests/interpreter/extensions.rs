//! What the newer extensions' instructions compute. Each case of `extensions/` holds some against plain C, here and on
//! this machine or under qemu-user. One that those lack is held against the C alone, and is named as left out.

use std::os::unix::process::ExitStatusExt;

use crate::common::{self, Scratch, missing, repository};

const ILLEGAL_INSTRUCTION: i32 = 4;

#[test]
fn x86_64_computes_what_the_machine_does() {
    check("x86_64", "x86_64-linux-gnu-gcc", "-fno-strict-aliasing");
}

#[test]
fn aarch64_computes_what_qemu_does() {
    if let Some(clang) = common::clang_22() {
        check("aarch64", &format!("{clang} --target=aarch64-linux-gnu"), "-march=armv8.4-a+lse128+rcpc3");
    }
}

#[test]
fn riscv64_computes_what_qemu_does() {
    if let Some(clang) = common::clang_22() {
        check("riscv64", &format!("{clang} --target=riscv64-linux-gnu"), "-march=rv64gc");
    }
}

fn check(isa: &str, compiler: &str, flags: &str) {
    let (qemu, is_native) = (format!("qemu-{isa}"), isa == std::env::consts::ARCH);
    if missing(&[&format!("{isa}-linux-gnu-gcc"), if is_native { "env" } else { &qemu }]) {
        return;
    }
    let (scratch, folder) = (Scratch::new(), repository("tests/interpreter/extensions"));
    let source = std::fs::read_to_string(folder.join(format!("{isa}.c"))).unwrap();
    scratch.write("cases.c", &source);
    scratch.write("cases.h", std::fs::read(folder.join("cases.h")).unwrap());
    let status = |line: String| {
        let mut words = line.split_whitespace();
        scratch.command(words.next().unwrap()).args(words).output().unwrap().status
    };
    assert!(status(format!("{compiler} -O1 {flags} -static cases.c -o cases")).success());
    let runner = match isa {
        _ if is_native => "env".to_owned(),
        // qemu 7 has no CPU called `max` for it.
        "riscv64" if !status(format!("{qemu} -cpu max cases none")).success() => {
            format!("{qemu} -cpu rv64,v=true")
        }
        _ => format!("{qemu} -cpu max"),
    };
    for case in source.lines().filter_map(|line| line.strip_prefix("CASE(")?.strip_suffix(')')) {
        match status(format!("{runner} ./cases {case}")) {
            ended if ended.signal() == Some(ILLEGAL_INSTRUCTION) => {
                common::leave_out(&format!("`{runner}` lacks {case}"))
            }
            ended => assert!(ended.success(), "`{runner}` disagrees with the C of {case}"),
        }
    }
    let run =
        |more| format!("run cases.c -a {isa} -e compiled --cc '{compiler}' --cflags '-O1 {flags} {more}'");
    scratch.run(&run("")).exits(0);
    scratch.run(&run("-DSPOILT")).exits(1);
}
