//! What herd7's users bring with them: lists, flags, and ways to write a value.

use crate::answers::log;
use crate::common::{Ran, Scratch, repository};
use crate::refusals::refuses;

/// One of the files that litmus once got wrong.
pub fn report(name: &str) -> Ran {
    let path = repository(&format!("tests/herd/reports/{name}.litmus"));
    Scratch::new().run(&format!("run '{}' --format herd", path.display())).exits(0)
}

fn named(name: &str) -> String {
    format!("AArch64 {name}\n{{}}\nP0;\nMOV W0,#-1;\nMOV W1,#26;\nlocations [0:X0]\nexists 0:X1=26")
}

fn tests(ran: &Ran) -> Vec<&str> {
    ran.stdout.lines().filter_map(|line| line.strip_prefix("Test ")?.split(' ').next()).collect()
}

#[test]
fn a_list_names_tests_and_other_lists_from_its_own_directory() {
    let scratch = Scratch::new();
    for (path, name) in [("s/a", "a"), ("s/in/b", "b"), ("s/c d", "c"), ("s/unlisted", "u"), ("@e", "e")] {
        scratch.write(&format!("{path}.litmus"), named(name));
    }
    scratch.write("s/@all", "# unlisted.litmus\r\nc d.litmus\r\n\r\nin/@more\r\na.litmus\r\nc d.litmus");
    scratch.write("s/in/@more", "b.litmus\n../@all\n");
    scratch.write("plain.txt", "s/a.litmus\n");
    assert_eq!(tests(&scratch.run("run s/@all -f herd").exits(0)), ["c", "b", "a"]);
    assert_eq!(tests(&scratch.run("run @plain.txt @e.litmus -f herd").exits(0)), ["a", "e"]);
}

#[test]
fn a_wrong_line_of_a_list_is_an_error_and_the_others_still_run() {
    let scratch = Scratch::new();
    scratch.write("a.litmus", named("a"));
    scratch.write("@some", "a.litmus\nmessage-passing\n");
    scratch.write("@none", "# a.litmus\n");
    assert_eq!(tests(&scratch.run("run @some -f herd").exits(2).complains("@some:2:1")), ["a"]);
    scratch.run("run @none").exits(2).complains("names no tests");
    scratch.run("run @missing").exits(2).complains("@missing");
}

#[test]
fn hexa_prints_numbers_without_a_sign_in_either_spelling() {
    let scratch = Scratch::new();
    scratch.write("a.litmus", named("a"));
    for flag in ["--hexa", "-hexa", "-hexa true"] {
        let ran = scratch.run(&format!("run {flag} a.litmus -f herd")).exits(0);
        ran.prints("\n0:X0=0xffffffff; 0:X1=0x1a;\n").prints("exists (0:X1=0x1a)");
    }
    scratch.run("run -hexa false a.litmus -f herd").exits(0).prints("\n0:X0=-1; 0:X1=26;\n");
}

#[test]
fn an_index_in_an_address_counts_elements_wherever_the_array_is_declared() {
    report("element-address").prints("States 1\n0:X0=9;\nOk\n");
    log("RISCV t\n{ 0:a0=&t[1]; uint64_t *p=t[2]; uint64_t t[3]={4,5,6}; }\nP0;\nld a1,0(a0);\n\
         locations [0:a1]\nforall p=t[2] /\\ 0:a0=t[1]")
    .prints("0:x10=t+8; 0:x11=5; [p]=t+16;\nOk\n");
    refuses("AArch64 t\n{ 0:X1=t[4]; int t[3]; }\nP0;", "no such element", "2:8");
}

#[test]
fn an_annotated_load_or_store_is_zalasrs_unless_diy7_wrote_it() {
    report("zalasr-sb").prints("Observation SB+zalasr Never");
    let after = |remarks: &str, load: &str| {
        log(&format!(
            "RISCV t\n{remarks}\n{{ 0:a0=x; 0:a1=y; 1:a0=y; 1:a1=x; 0:t0=1; 1:t0=1; }}\nP0 | P1;\n\
             sw.rl t0,0(a0) | sw.rl t0,0(a0);\n{load} a2,0(a1) | {load} a2,0(a1);\nexists 0:a2=0 /\\ 1:a2=0"
        ))
    };
    for load in ["lw.aq", "lr.w.aq"] {
        after("", load).prints("t Never");
        after("Variant=rcpc", load).prints("t Sometimes");
        after("Generator=diy7 (version 7.58)", load).prints("t Sometimes");
        after("Generator=diy7 (version 7.58)\nVariant=zalasr", load).prints("t Never");
    }
    after("", "lw").prints("t Sometimes");
}

#[test]
fn the_flags_start_clear_and_move_to_and_from_a_register() {
    log("AArch64 t\n{ 0:X2=0xd0000000; }\nP0;\nMRS X0,NZCV;\nCMP W1,#1;\nMRS X1,NZCV;\nMSR NZCV,X2;\nMRS X3,NZCV;\n\
         CSET W4,GE;\nCSET W5,CS;\nlocations [0:X0; 0:X1 uint64_t; 0:X3 uint64_t; 0:X4; 0:X5]")
    .prints("0:X0=0; 0:X1=2147483648; 0:X3=3489660928; 0:X4=1; 0:X5=0;\n");
}

#[test]
fn the_halves_of_ldap_and_stlp_order_other_accesses_and_not_each_other() {
    let test = |writer: [&str; 3], reader: [&str; 2], question: &str| {
        let ([a, b, c], [d, e]) = (writer, reader);
        log(&format!(
            "AArch64 t\n{{ uint64_t p[2]; uint64_t x; 0:X0=p; 0:X1=x; 0:X2=1; 0:X3=2; 1:X0=p; 1:X1=x; }}\n\
             P0 | P1;\n{a} | {d};\n{b} | {e};\n{c} | ;\nexists {question}"
        ))
    };
    let (pair, both) = ("STLP X2,X3,[X0]", "LDAP X2,X3,[X0]");
    test(["STR X2,[X1]", pair, ""], [both, "LDR X4,[X1]"], "(1:X2=1 \\/ 1:X3=2) /\\ 1:X4=0")
        .prints("t Never");
    test(["STR X3,[X0,#8]", "DMB ISH", "STR X2,[X0]"], [both, ""], "1:X2=1 /\\ 1:X3=0").prints("t Sometimes");
    test([pair, "", ""], ["LDR X3,[X0,#8]", "DMB ISH; | LDR X2,[X0]"], "1:X3=2 /\\ 1:X2=0")
        .prints("t Sometimes");
}

#[test]
fn a_register_that_nothing_shows_may_have_any_type() {
    let file = |shown| format!("AArch64 t\n{{ word_t 0:X1=2; }}\nP0;\nADD W0,W1,#1;\nexists 0:{shown}=3");
    log(&file("X0")).exits(0).prints("\nOk\n");
    refuses(&file("X1"), "an integer type", "2:3");
}

#[test]
fn rip_and_cs_keep_what_they_are_given() {
    log("X86_64 t\n{ 0:cs=3; }\nP0;\nmovl $1,%eax;\nlocations [0:rax; 0:cs; 0:rip]")
        .prints("0:rip=0; 0:cs=3; 0:rax=1;\n");
}

#[test]
fn a_location_that_only_the_question_names_gets_a_warning() {
    let file = |name| format!("X86_64 t\n{{}}\nP0;\nmovl $1,(flag);\nexists {name}=1");
    log(&file("flga"))
        .exits(0)
        .prints("\nNo\n")
        .complains("only the question names `flga`")
        .complains("t.litmus:5:8");
    assert_eq!(log(&file("flag")).exits(0).stderr, "");
}
