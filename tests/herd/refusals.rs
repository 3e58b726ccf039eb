//! Herd files that get an error, and no answer.

use crate::common::Scratch;

#[track_caller]
pub fn refuses(file: &str, message: &str, place: &str) {
    let scratch = Scratch::new();
    scratch.write("t.litmus", file);
    let ran = scratch.run("run t.litmus --format herd").exits(2);
    assert_eq!(ran.complains(message).complains(&format!("t.litmus:{place}")).complains("help:").stdout, "");
}

fn arm(code: &str) -> String {
    format!("AArch64 t\n{{ 0:X1=x; }}\nP0;\n{code}")
}

#[test]
fn a_system_level_test_names_its_instruction() {
    let paged =
        "AArch64 t\nVariant=vmsa\n{ [PTE(x)]=(valid:0); }\nP0 | P0.F;\nDSB SY | ;\nTLBI VAAE1IS,X4 | ERET;\n";
    refuses(paged, "`TLBI` is a system-level instruction", "6:1");
    refuses(&arm("DC CVAU,X1;"), "`DC` is a system-level", "4:1");
    refuses(&arm("L0: SVC #0;"), "`SVC` is a system-level", "4:5");
    refuses("RISCV t\n{}\nP0;\nsfence.vma;", "`sfence.vma` is a system-level", "4:1");
    refuses("X86_64 t\n{}\nP0;\nclflush (x);", "`clflush` is a system-level", "4:1");
}

#[test]
fn so_does_one_with_only_ordinary_instructions_name_what_it_needs() {
    refuses("AArch64 t\nVariant=vmsa\n{}\nP0;\nNOP;", "the variant `vmsa`", "2:1");
    refuses("AArch64 t\n{ pte_x=(af:0); }\nP0;\nNOP;", "a page-table entry", "2:9");
    refuses("AArch64 t\n{ 0:X1=x:red; }\nP0;\nNOP;", "a tag", "2:8");
    refuses(&arm("NOP;\nexists fault(P0,x)"), "`fault` is for system-level tests", "5:8");
}

#[test]
fn an_instruction_that_is_not_modelled_is_named() {
    refuses(&arm("FROB W0;"), "unknown instruction `FROB`", "4:1");
    refuses(&arm("ADRP X2,x;"), "`ADRP` is not modelled", "4:1");
    refuses(&arm("LDR W0,X1;"), "`LDR` needs an address", "4:1");
    refuses("X86_64 t\n{}\nP0;\nmovnti %eax,(x);", "non-temporal", "4:1");
    refuses("X86_64 t\n{}\nP0;\nlock movl $1,(x);", "no `lock`", "4:1");
    refuses("C t\n{}\nP0 (int* x) { WRITE_ONCE(*x, 1); }", "unknown function `WRITE_ONCE`", "3:15");
    refuses("C t\n{ atomic_t x; }\nP0 () {}", "the Linux kernel's", "2:3");
}

#[test]
fn a_slip_is_never_read_as_another_test() {
    refuses("PPC t\n{}", "expected an architecture", "1:1");
    refuses("AArch64 t\n{}\nP0 | P1;\nNOP;\n", "expected `|`", "4:4");
    refuses(&arm("B Nowhere;"), "no label `Nowhere`", "4:1");
    refuses(&arm("L:;\nL:;"), "already has a label", "5:1");
    refuses(&arm("NOP;\nexists 1:X0=0"), "no such thread", "5:8");
    refuses(&arm("NOP;\nexists 0:X99=0"), "not a general register", "5:10");
    refuses(&arm("NOP;\nexists (x=1) (x=2)"), "the end of the file", "5:14");
    refuses(&arm("NOP;\nexists x=1 (* y=1"), "never ends", "5:12");
    refuses("AArch64 t\n{ x=1; x=2; }\nP0;", "another initial value", "2:8");
    refuses("AArch64 t\n{ 3:X1=x; }\nP0;", "no such thread", "2:3");
    refuses("AArch64 t\n{ unit64_t x; }\nP0;", "an integer type", "2:3");
    refuses("C t\n{}\nP0 (int* flag) { int r0 = *flga; }", "`flag`", "3:28");
}

#[test]
fn a_file_past_a_limit_is_refused() {
    refuses(&arm(&format!("NOP;\nexists {}", "(".repeat(100_000))), "levels of nesting", "5:");
    refuses(&format!("C t\n{{}}\nP0 () {{ int r = {}1; }}", "-".repeat(100_000)), "levels of nesting", "3:");
    refuses("AArch64 t\n{ int t[99999999999]; }\nP0;", "elements", "2:9");
    refuses(&format!("AArch64 t\n{}", "(*\n".repeat(100_000)), "never ends", "10:1");
}

#[test]
fn a_command_for_yaml_tests_says_that_it_was_given_a_herd_file() {
    let scratch = Scratch::new();
    scratch.write("t.litmus", "AArch64 t\n{}\nP0;\nMOV W0,#1;\nexists 0:X0=1");
    for command in ["show", "export --to c", "fix"] {
        let ran = scratch.run(&format!("{command} t.litmus")).exits(2);
        assert!(ran.stderr.contains("herd file"), "{command}: {}", ran.stderr);
    }
}
