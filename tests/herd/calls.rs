//! Calls, labels as values, and code as data.

use crate::answers::log;
use crate::refusals::refuses;

/// A file with these columns, whose cells are parted by `;`.
fn file(head: &str, columns: &[&str], question: &str) -> String {
    let cells: Vec<Vec<&str>> = columns.iter().map(|column| column.split(';').collect()).collect();
    let names: Vec<String> = (0..cells.len()).map(|thread| format!("P{thread}")).collect();
    let mut text = format!("{head}\n{};\n", names.join(" | "));
    for row in 0..cells.iter().map(Vec::len).max().unwrap() {
        let row: Vec<&str> = cells.iter().map(|column| column.get(row).copied().unwrap_or("")).collect();
        text += &format!("{};\n", row.join(" | "));
    }
    text + question
}

#[test]
fn a_function_returns_to_each_of_its_callers() {
    let arm = "MOV W0,#3; BL Twice; ADD W0,W0,#1; ADR X1,Outer; BLR X1; B End;\
               Outer: MOV X9,X30; BL Twice; BL Twice; RET X9; Twice: ADD W0,W0,W0; RET; End:";
    log(&file("AArch64 t\n{}", &[arm], "forall 0:X0=28")).exits(0).prints("States 1\n0:X0=28;\nOk\n");
    let riscv = "li a0,3; jal Twice; addi a0,a0,1; la t0,Twice; jalr t0; call Twice; j End; Twice: add a0,a0,a0; ret; End:";
    log(&file("RISCV t\n{}", &[riscv], "forall 0:a0=28")).exits(0).prints("States 1\n0:x10=28;\nOk\n");
    let x86 = "movl $3,%eax; call Twice; incl %eax; leaq Outer(%rip),%rbx; call *%rbx; jmp End;\
               Outer: call Twice; Twice: addl %eax,%eax; ret; End:";
    log(&file("X86_64 t\n{}", &[x86], "forall 0:rax=28")).exits(0).prints("States 1\n0:rax=28;\nOk\n");
}

/// The functions hold a wait, and make the code look like a loop around it.
#[test]
fn a_test_with_calls_has_the_answer_of_its_twin_without() {
    let head = "AArch64 t\n{ 0:X1=lock; 0:X2=n; 0:X7=1; 1:X1=lock; 1:X2=n; 1:X7=1; }";
    for (unlock, observation) in [("STLR", "Never"), ("STR", "Sometimes")] {
        let body = |label| {
            format!(
                "{label}: SWPA W7,W3,[X1]; CBNZ W3,{label}; LDR W0,[X2]; ADD W0,W0,#1; STR W0,[X2]; {unlock} WZR,[X1]"
            )
        };
        let states = |code: &str| {
            let ran = log(&file(head, &[code, &body("L")], "locations [0:X0; 1:X0]\nexists n!=3")).exits(0);
            let ran = ran.prints(&format!("Observation t {observation}"));
            ran.stdout.split("Witnesses").next().unwrap().to_owned()
        };
        let called = states(&format!("BL F; BL F; B End; {}; RET; End:", body("F")));
        assert_eq!(called, states(&format!("{}; {}", body("A"), body("B"))));
    }
}

#[test]
fn an_indirect_jump_orders_later_stores_and_not_later_loads() {
    let head = "AArch64 t\n{ uint64_t *go=P1:Skip; 0:X1=x; 0:X2=go; 0:X3=P1:Body; 0:X7=1; 1:X1=x; 1:X2=go; 1:X7=1; }";
    let reader = |body: &str| format!("LDR X3,[X2]; BR X3; Body: {body}; Skip:");
    let took = "1:X3=label:\"P1:Body\"";
    let buffering = file(head, &["LDR W0,[X1]; STLR X3,[X2]", &reader("STR W7,[X1]")], "exists 0:X0=1");
    log(&buffering).exits(0).prints("t Never");
    for (body, observation) in [("LDR W0,[X1]", "t Sometimes"), ("ISB; LDR W0,[X1]", "t Never")] {
        let passing =
            file(head, &["STR W7,[X1]; STLR X3,[X2]", &reader(body)], &format!("exists {took} /\\ 1:X0=0"));
        log(&passing).exits(0).prints(observation).prints("1:X0=0; 1:X3=label:\"P1:Skip\";");
    }
}

#[test]
fn a_thread_runs_another_columns_function_with_its_own_registers() {
    let columns =
        ["MOV W0,#1; BLR X1; ADD W0,W0,#100", "MOV W0,#2; BL Add; B End; Add: ADD W0,W0,#10; RET; End:"];
    log(&file("AArch64 t\n{ 0:X1=P1:Add; }", &columns, "locations [0:X0; 1:X0; 0:X30]"))
        .exits(0)
        .prints("States 1\n0:X0=111; 0:X30=P0+8; 1:X0=12;\n");
    refuses(&file("AArch64 t\n{}", &["BL Add", "Add: RET"], ""), "no label `Add`", "4:1");
    refuses(&file("AArch64 t\n{ 0:X1=P0:Add; }", &["NOP", "Add: RET"], ""), "P0 has no label `Add`", "2:8");
    refuses(&file("AArch64 t\n{ x=1; }", &["ADR X0,x"], ""), "a label of its thread", "4:1");
}

#[test]
fn a_jump_to_no_known_label_leaves_the_question_open() {
    for code in ["RET", "ADR X1,L; ADD X1,X1,#4; BR X1; L: NOP; MOV W0,#1"] {
        log(&file("AArch64 t\n{}", &[code], "~exists 0:X0=1")).exits(3).prints("\nUnknown\n");
    }
}

#[test]
fn a_target_may_be_a_distance() {
    let code = "B .+8; MOV W0,#50; ADD W0,W0,#1; CMP W0,#3; B.NE .-8";
    log(&file("AArch64 t\n{}", &[code], "forall 0:X0=3")).exits(0).prints("\nOk\n");
    for wrong in ["B .+8", "B .-4", "B .+2"] {
        refuses(&file("AArch64 t\n{}", &[wrong], ""), "no instruction of this thread", "4:1");
    }
}

#[test]
fn under_telechat_a_return_ends_the_thread() {
    for (arch, code) in [
        ("AArch64", "MOV W0,#1; STR W0,[X%p]; RET; STR WZR,[X%p]"),
        ("RISCV", "li t0,1; sw t0,0(%p); ret; sw x0,0(%p)"),
        ("X86_64", "movl $1,(x); ret; movl $0,(x)"),
    ] {
        let initial = if arch == "X86_64" { "" } else { "%p=x" };
        let head = format!("{arch} t\nVariant=telechat\n{{ {initial} }}");
        log(&file(&head, &[code], "forall x=1")).exits(0).prints("States 1\n[x]=1;\nOk\n");
    }
}

#[test]
fn code_can_be_read_as_instructions_and_never_written() {
    let head =
        "AArch64 t\n{ ins_t 0:X2; ins_t 0:X3; 0:X1=P0:L; 0:X5=instr:\"add w0, w0, #0x10\"; 0:X6=NOP; }";
    let reading = "L: CBZ W0,End; ADD W0,W0,16; End: LDR W2,[X1]; LDR W3,[X1,#4]; CMP W3,W5; CSET W4,EQ";
    log(&file(head, &[reading], "locations [0:X3; 0:X4; 0:X6]\nforall 0:X2=instr:\"CBZ W0,.+8\""))
        .exits(0)
        .prints("0:X2=instr:\"CBZ W0,.+8\"; 0:X3=instr:\"ADD W0,W0,#16\"; 0:X4=1; 0:X6=NOP;\nOk\n");
    log(&file(head, &["STR W6,[X1]; L: MOV W0,#1"], "exists 0:X0=0")).exits(3).prints("\nUnknown\n");
    // As a number it would be no real encoding.
    log(&file("AArch64 t\n{}", &["L: ADR X1,L; LDR W0,[X1]"], "exists 0:X0=0"))
        .exits(3)
        .prints("\nUnknown\n");
}
