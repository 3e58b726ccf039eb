//! What each instruction computes, against the instruction itself: the same lines are run as a herd
//! file, and assembled and run on this machine or under qemu.
//!
//! A line of `instructions/*.txt` works on three registers, and on two 64-bit words of memory. One of
//! `*-vector.txt` has those in vector or floating-point registers too, of which the first ends in memory.

use std::fmt::Write;

use itertools::Itertools;

use crate::common::{Scratch, missing, repository};

const EDGES: [u64; 5] = [0, 0x21, 0x8000_0080, 0x8765_4321_7fff_ffff, u64::MAX];

/// As doubles, and as pairs of floats: zeros, halves, infinities, NaNs of both kinds, a subnormal number, the
/// limits of the integers, and bytes that all differ.
const NUMBERS: [u64; 13] = [
    0,
    0x8000_0000_8000_0000,
    0x4004_0000_c060_0000,
    0xbff8_0000_3f00_0000,
    0x7ff0_0000_0000_0000,
    0xff80_0000_7fc0_1234,
    0xfff4_5678_7f80_0001,
    0x7ff8_9abc_0000_0003,
    0x41e0_0000_4f00_0000,
    0xc3e0_0000_5f80_0000,
    0x3fd5_5555_3eaa_aaab,
    0x0102_fd04_05fa_0708,
    0x0000_0000_0000_0005,
];

struct Machine {
    triple: &'static str,
    herd_name: &'static str,
    directive: &'static str,
    /// The three registers and the pointer to memory, as herd7 prints them.
    registers: [&'static str; 4],
    /// A function takes five words: the registers' values, and the memory.
    enter: &'static str,
    leave: &'static str,
    /// What goes before and after a line that works on vectors.
    around_vectors: [&'static str; 2],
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
        around_vectors: [
            "ldr q0,[x3]; dup v1.2d,x0; ins v1.d[1],x1; dup v2.2d,x1; ins v2.d[1],x2",
            "str q0,[x3]",
        ],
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
        around_vectors: [
            "fld fa0,0(a3); flw ft0,8(a3); fmv.d.x fa1,a0; fmv.d.x fa2,a1; fmv.w.x ft1,a0; fmv.w.x ft2,a1",
            "fsd fa0,0(a3); fsd ft0,8(a3)",
        ],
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
        around_vectors: [
            "movups (%rsi),%xmm0; movq %rax,%xmm1; pinsrq $1,%rcx,%xmm1; movq %rdx,%xmm2",
            "movups %xmm0,(%rsi)",
        ],
    });
}

type Input = [u64; 5];

/// Every pair of edges, with the other three words varied so that they are equal to those in some.
fn edges() -> Vec<Input> {
    let edge = |index: usize| EDGES[index % EDGES.len()];
    (0..5).cartesian_product(0..5).map(|(a, b)| [a, b, a + b, a + b % 2, 2 * b].map(edge)).collect()
}

/// Other numbers for each line.
fn numbers(line: usize) -> Vec<Input> {
    let mut random = fastrand::Rng::with_seed(line as u64);
    NUMBERS
        .iter()
        .map(|&first| [first, 0, 0, 0, 0])
        .update(|words| words[1..].fill_with(|| random.choice(NUMBERS).unwrap()))
        .collect()
}

fn check(machine: &Machine) {
    let compiler = format!("{}-linux-gnu-gcc", machine.triple);
    let emulator = (machine.triple != std::env::consts::ARCH).then(|| format!("qemu-{}", machine.triple));
    if missing(&[compiler.as_str()].into_iter().chain(emulator.as_deref()).collect_vec()) {
        return;
    }
    let read = |kind| {
        std::fs::read_to_string(repository(&format!("tests/herd/instructions/{}{kind}.txt", machine.triple)))
            .unwrap()
    };
    let [before, after] = machine.around_vectors;
    let mut lines = read("").lines().map(|line| (line.to_owned(), edges())).collect_vec();
    lines.extend(
        read("-vector")
            .lines()
            .enumerate()
            .map(|(at, line)| (format!("{before}; {line}; {after}"), numbers(at))),
    );
    let scratch = Scratch::new();
    scratch.write("lines.s", assembly(machine, &lines));
    scratch.write("main.c", driver(&lines));
    assert!(scratch.command(&compiler).args(["-static", "main.c", "lines.s"]).status().unwrap().success());
    let ran = scratch.command(emulator.as_deref().unwrap_or("env")).arg("./a.out").output().unwrap();
    let printed = String::from_utf8(ran.stdout).unwrap();
    let mut real = printed.split_whitespace().map(|word| word.parse::<u64>().unwrap());

    for (index, (line, inputs)) in lines.iter().enumerate() {
        scratch.write(&format!("herd/{index:03}.litmus"), herd_file(machine, line, inputs));
    }
    let json = scratch.run("run herd --format json").exits(0).json();
    let mut wrong = Vec::new();
    for (index, (line, inputs)) in lines.iter().enumerate() {
        let values = &json["results"][index]["engines"][0]["outcomes"][0]["values"];
        for (thread, input) in inputs.iter().enumerate() {
            let ours = observed(machine, thread).map(|name| values[name].as_u64().unwrap());
            let real = real.by_ref().take(5).collect_vec();
            if ours[..] != real {
                wrong.push(format!("`{line}` on {input:x?} gives {ours:x?}, not {real:x?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn assembly(machine: &Machine, lines: &[(String, Vec<Input>)]) -> String {
    let Machine { directive, enter, leave, .. } = machine;
    let mut text = format!("{directive}\n.section .note.GNU-stack,\"\",%progbits\n.text\n");
    for (index, (line, _)) in lines.iter().enumerate() {
        let line = line.replace("done", &format!(".Ldone{index}"));
        writeln!(text, ".globl line{index}\nline{index}: {enter}; {line}; {leave}").unwrap();
    }
    text
}

fn driver(lines: &[(String, Vec<Input>)]) -> String {
    let declarations = (0..lines.len()).map(|index| format!("void line{index}(unsigned long *);")).join("\n");
    let cases = lines.iter().enumerate().flat_map(|(index, (_, inputs))| {
        inputs.iter().map(move |input| format!("{{line{index}, {{{:#x}}}}}", input.iter().format(",")))
    });
    format!(
        "#include <stdio.h>\n{declarations}
        struct {{ void (*line)(unsigned long *); unsigned long words[5]; }} cases[] = {{{}, {{0}}}}, *it;
        int main(void) {{
            for (it = cases; it->line; it++) {{
                it->line(it->words);
                for (int i = 0; i < 5; i++) printf(\"%lu \", it->words[i]);
            }}
        }}\n",
        cases.format(",\n")
    )
}

fn observed(machine: &Machine, thread: usize) -> [String; 5] {
    let [a, b, c, _] = machine.registers.map(|register| format!("{thread}:{register}"));
    [a, b, c, format!("m{thread}[0]"), format!("m{thread}[1]")]
}

/// One thread for each input.
fn herd_file(machine: &Machine, line: &str, inputs: &[Input]) -> String {
    let threads = inputs.len();
    let mut text = format!("{} line\n{{\n", machine.herd_name);
    for (thread, [a, b, c, low, high]) in inputs.iter().enumerate() {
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
