//! What each instruction computes, against the instruction itself: the same lines are run as a herd
//! file, and assembled and run on this machine or under qemu.
//!
//! A line of `instructions/*.txt` works on three registers, and on two 64-bit words of memory.

use std::fmt::Write;

use itertools::Itertools;

use crate::common::{Scratch, missing, repository};

const EDGES: [u64; 5] = [0, 0x21, 0x8000_0080, 0x8765_4321_7fff_ffff, u64::MAX];

struct Machine {
    triple: &'static str,
    herd_name: &'static str,
    directive: &'static str,
    /// The three registers and the pointer to memory, as herd7 prints them.
    registers: [&'static str; 4],
    /// A function takes five words: the registers' values, and the memory.
    enter: &'static str,
    leave: &'static str,
}

#[test]
fn aarch64_computes_what_qemu_does() {
    check(&Machine {
        triple: "aarch64",
        herd_name: "AArch64",
        directive: ".arch armv8.1-a",
        registers: ["X0", "X1", "X2", "X3"],
        enter: "mov x9,x0; ldp x0,x1,[x9]; ldr x2,[x9,#16]; add x3,x9,#24",
        leave: "stp x0,x1,[x9]; str x2,[x9,#16]; ret",
    });
}

#[test]
fn riscv64_computes_what_qemu_does() {
    check(&Machine {
        triple: "riscv64",
        herd_name: "RISCV",
        directive: ".option arch, +zba, +zbb, +zbs",
        registers: ["x10", "x11", "x12", "x13"],
        enter: "mv t0,a0; ld a0,0(t0); ld a1,8(t0); ld a2,16(t0); addi a3,t0,24",
        leave: "sd a0,0(t0); sd a1,8(t0); sd a2,16(t0); ret",
    });
}

#[test]
fn x86_64_computes_what_the_machine_does() {
    check(&Machine {
        triple: "x86_64",
        herd_name: "X86_64",
        directive: "",
        registers: ["rax", "rcx", "rdx", "rsi"],
        enter: "movq (%rdi),%rax; movq 8(%rdi),%rcx; movq 16(%rdi),%rdx; leaq 24(%rdi),%rsi",
        leave: "movq %rax,(%rdi); movq %rcx,8(%rdi); movq %rdx,16(%rdi); ret",
    });
}

/// Every pair of edges, with the other three words varied so that they are equal to those in some.
fn inputs() -> Vec<[u64; 5]> {
    let edge = |index: usize| EDGES[index % EDGES.len()];
    (0..5).cartesian_product(0..5).map(|(a, b)| [a, b, a + b, a + b % 2, 2 * b].map(edge)).collect()
}

fn check(machine: &Machine) {
    let compiler = format!("{}-linux-gnu-gcc", machine.triple);
    let emulator = (machine.triple != std::env::consts::ARCH).then(|| format!("qemu-{}", machine.triple));
    if missing(&[compiler.as_str()].into_iter().chain(emulator.as_deref()).collect_vec()) {
        return;
    }
    let text =
        std::fs::read_to_string(repository(&format!("tests/herd/instructions/{}.txt", machine.triple)));
    let (scratch, lines) = (Scratch::new(), text.as_ref().unwrap().lines().collect_vec());
    scratch.write("lines.s", assembly(machine, &lines));
    scratch.write("main.c", driver(lines.len()));
    assert!(scratch.command(&compiler).args(["-static", "main.c", "lines.s"]).status().unwrap().success());
    let ran = scratch.command(emulator.as_deref().unwrap_or("env")).arg("./a.out").output().unwrap();
    let printed = String::from_utf8(ran.stdout).unwrap();
    let mut real = printed.split_whitespace().map(|word| word.parse::<u64>().unwrap());

    for (index, line) in lines.iter().enumerate() {
        scratch.write(&format!("herd/{index:03}.litmus"), herd_file(machine, line));
    }
    let json = scratch.run("run herd --format json").exits(0).json();
    for (index, line) in lines.iter().enumerate() {
        let values = &json["results"][index]["engines"][0]["outcomes"][0]["values"];
        for (thread, input) in inputs().into_iter().enumerate() {
            let ours = observed(machine, thread).map(|name| values[name].as_u64().unwrap());
            assert_eq!(ours[..], real.by_ref().take(5).collect_vec(), "`{line}` on {input:#x?}");
        }
    }
}

fn assembly(machine: &Machine, lines: &[&str]) -> String {
    let Machine { directive, enter, leave, .. } = machine;
    let mut text = format!("{directive}\n.section .note.GNU-stack,\"\",%progbits\n.text\n");
    for (index, line) in lines.iter().enumerate() {
        let line = line.replace("done", &format!(".Ldone{index}"));
        writeln!(text, ".globl line{index}\nline{index}: {enter}; {line}; {leave}").unwrap();
    }
    text
}

fn driver(lines: usize) -> String {
    let mut text = "#include <stdio.h>\n\
        static void try(void (*line)(unsigned long *), unsigned long *w) {\n\
        line(w); for (int i = 0; i < 5; i++) printf(\"%lu \", w[i]); }\n\
        int main(void) {\n"
        .to_owned();
    for (index, input) in (0..lines).cartesian_product(inputs()) {
        let words = input.map(|word| format!("{word:#x}")).join(",");
        writeln!(text, "void line{index}(unsigned long *); try(line{index}, (unsigned long[]){{{words}}});")
            .unwrap();
    }
    text + "}\n"
}

fn observed(machine: &Machine, thread: usize) -> [String; 5] {
    let [a, b, c, _] = machine.registers.map(|register| format!("{thread}:{register}"));
    [a, b, c, format!("m{thread}[0]"), format!("m{thread}[1]")]
}

/// One thread for each input.
fn herd_file(machine: &Machine, line: &str) -> String {
    let threads = inputs().len();
    let mut text = format!("{} line\n{{\n", machine.herd_name);
    for (thread, [a, b, c, low, high]) in inputs().into_iter().enumerate() {
        let [first, second, third, pointer] =
            machine.registers.map(|register| format!("{thread}:{register}"));
        writeln!(text, "uint64_t {first}={a}; uint64_t {second}={b}; uint64_t {third}={c};").unwrap();
        writeln!(text, "uint64_t m{thread}[2]={{{low},{high}}}; {pointer}=m{thread};").unwrap();
    }
    writeln!(text, "}}\n{};", (0..threads).map(|thread| format!("P{thread}")).join("|")).unwrap();
    for instruction in line.split("; ") {
        writeln!(text, "{};", vec![instruction; threads].join("|")).unwrap();
    }
    text + &format!("locations [{}]\n", (0..threads).flat_map(|thread| observed(machine, thread)).join(";"))
}
