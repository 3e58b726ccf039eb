//! The answers to herd files.

use crate::common::{Scratch, repository};

pub fn log(file: &str) -> crate::common::Ran {
    let scratch = Scratch::new();
    scratch.write("t.litmus", file);
    scratch.run("run t.litmus --format herd")
}

/// `expected.log` is from herd7 7.58, with `-model rc11.cat` for C, less its `Time` and `Hash` lines.
#[test]
fn the_log_is_herd7s() {
    let cases = repository("tests/herd/cases");
    let ran = Scratch::new().run(&format!("run '{}' --format herd", cases.display())).exits(0);
    let expected = std::fs::read_to_string(cases.join("expected.log")).unwrap();
    assert!(
        ran.stdout.lines().eq(expected.lines()),
        "{}",
        similar::TextDiff::from_lines(&expected, &ran.stdout).unified_diff()
    );
}

#[test]
fn an_exchange_never_reads_a_write_that_overwrites_its_own() {
    log("X86 t\n{ 1:EAX=2; }\nP0 | P1;\nMOV [y],$1 | XCHG [y],EAX;\nexists (1:EAX=1 /\\ y=1)")
        .exits(0)
        .prints("States 2\n1:EAX=0; [y]=1;\n1:EAX=1; [y]=2;\nNo\n");
}

#[test]
fn an_aligned_access_does_not_tear_and_sizes_mix_without_a_flag() {
    log("RISCV t\n{ uint16_t x; 0:a0=x; 0:t0=1; 1:a0=x; }\nP0 | P1;\n\
         sb t0,0(a0) | lh a1,0(a0);\nfence w,w | ;\nsb t0,1(a0) | ;\nexists 1:a1=256")
    .exits(0)
    .prints("States 3\n1:x11=0;\n1:x11=1;\n1:x11=257;\nNo\n");
}

/// The first read overlaps the second in its low byte, and the write is to the high one.
#[test]
fn on_arm_a_read_stays_before_a_write_that_a_later_overlapping_read_misses() {
    let second_read = |load: &str| {
        log(&format!(
            "AArch64 t\n{{ uint16_t x; 0:X1=x; 0:X2=y; 1:X1=x; 1:X2=y; }}\nP0 | P1;\n\
             MOV W0,#1 | LDR W0,[X2];\nSTRB W0,[X1,#1] | EOR W3,W0,W0;\nDMB ISH | LDRB W4,[X1,W3,SXTW];\n\
             STR W0,[X2] | {load};\nexists (1:X0=1 /\\ 1:X5=0)"
        ))
    };
    second_read("LDRH W5,[X1]").prints("Observation t Never");
    second_read("LDRB W5,[X1,#1]").prints("Observation t Sometimes");
}

/// A narrow read sees a wide write, and then a wide read misses it in the bytes that its thread left alone.
#[test]
fn on_arm_that_holds_across_an_update_and_is_not_assumed_across_a_store() {
    let narrow = |first: &str, second: &str| {
        log(&format!(
            "AArch64 t\n{{ uint32_t x; 0:X0=x; 0:X2=7; 1:X0=x; 1:X2=0x10001; }}\nP0 | P1;\n\
             {first} | STR W2,[X0];\n{second} | ;\nLDR W3,[X0] | ;\nexists (0:X1=1 /\\ 0:X3=7)"
        ))
    };
    narrow("SWPH W2,W1,[X0]", "").prints("Observation t Never");
    narrow("LDXRH W1,[X0]", "STXRH W4,W2,[X0]").prints("Observation t Never");
    narrow("LDRH W1,[X0]", "STRH W2,[X0]").prints("Observation t Sometimes");
}

#[test]
fn half_an_annotation_on_lr_or_sc_orders_nothing() {
    let message_passing = |load: &str, store: &str| {
        log(&format!(
            "RISCV t\n{{ 0:a0=x; 0:a1=y; 0:t0=1; 1:a0=x; 1:a1=y; }}\nP0 | P1;\n\
             sw t0,0(a0) | lw.aq a2,0(a1);\n{load} a2,0(a1) | lw a3,0(a0);\n{store} a3,t0,0(a1) | ;\n\
             exists (1:a2=1 /\\ 1:a3=0)"
        ))
    };
    message_passing("lr.w.rl", "sc.w.aq").prints("Observation t Sometimes");
    message_passing("lr.w", "sc.w.rl").prints("Observation t Never");
    message_passing("lr.w.aqrl", "sc.w").prints("Observation t Never");
}

#[test]
fn a_wait_is_explored_completely() {
    log("C t\n{}\nP0 (int* x, atomic_int* y) { *x = 1; atomic_store(y, 1); }\n\
         P1 (int* x, atomic_int* y) { while (!atomic_load(y)) {} int r0 = *x; }\nforall 1:r0=1")
    .exits(0)
    .prints("States 1\n1:r0=1;\nOk\n");
}

#[test]
fn c_has_its_usual_statements_and_operators() {
    log("C t\n{ uint8_t t[3]={1,2,250}; }\nP0 (uint8_t* t) {\n\
         int i = 0, sum = 0; unsigned e = 0;\n\
         do { i = i + 1; if (i == 1 || 1 / (i - 1) > 1) continue; sum = sum + t[i - 1]; } while (i < 3);\n\
         while (1) { if (atomic_compare_exchange_strong(t, &e, 300)) break; }\n\
         int mixed = -7 / 2 * 10 + -7 % 2 + (1 << 3 >> 1) + (~0 < 0 && !0) + (uint8_t)257;\n\
         return; sum = 0; }\nlocations [0:sum; 0:e; 0:mixed; t]")
    .exits(0)
    .prints("0:e=1; 0:mixed=-25; 0:sum=252; t={44,2,250};\n");
}

#[test]
fn a_bound_or_a_fault_leaves_the_question_open() {
    let counting =
        "AArch64 t\n{ 0:X1=x; }\nP0;\nAgain:;\nADD W0,W0,#1;\nCMP W0,#100;\nB.NE Again;\n~exists 0:X0=100";
    log(counting).exits(3).prints("\nLoop Ok\n");
    let stray = "AArch64 t\n{}\nP0;\nLDR W0,[X1];\n~exists 0:X0=1";
    log(stray).exits(3).prints("\nUnknown\n").prints("Observation t Unknown");
}

#[test]
fn comments_and_line_ends_change_nothing() {
    let clean = log("AArch64 t\n{ 0:X1=x; }\nP0;\nMOV W0,#1;\nSTR W0,[X1];\nexists x=1").exits(0).stdout;
    let dressed = "\u{feff}AArch64 t (tex) \"a { brace\"\r\nKey={value}\r\n(* left open\r\n\
        {0:x1 = &x (* a (* nested *) one *)};\r\n\tP0\t; // a row\r\n L: mov w0, (* ; *) #1 ;\r\n\
        /* | */ str w0, [x1];\r\nexists\r\n([x] == 0x1);\r\n<<\r\nshow 0\r\n>>";
    assert_eq!(log(dressed).exits(0).stdout, clean);
}

#[test]
fn a_name_keeps_its_letters_in_any_script() {
    log("AArch64 тест=1\n{}\nP0;\nMOV W0,#1;\nexists 0:X0=1").exits(0).prints("Test тест_1 Allowed");
}
