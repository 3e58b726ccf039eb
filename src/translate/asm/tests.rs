//! Control flow and errors in objdump's text. tests/herd checks what instructions compute and order.

use super::Syntax::{Aarch64, Riscv64, X86Att};
use super::*;
use crate::program::{Address, Order};

fn decoded(syntax: Syntax, text: &str) -> (Result<Flow<'_>, DecodeError>, Vec<Op>) {
    let mut ops = Vec::new();
    (decode(syntax, text, Site::Binary { address: 0x1000, next: 0x1004 }, &mut ops), ops)
}

#[test]
fn targets_are_addresses_without_their_symbols() {
    let there = Target::Address(0x4a0);
    for (syntax, text) in
        [(Aarch64, "b\t4a0 <f+0x8>"), (Riscv64, "jal\tzero,4a0 <f>"), (X86Att, "jmp    4a0 <f>")]
    {
        assert_eq!(decoded(syntax, text).0, Ok(Flow::Jump(there)), "{text}");
    }
    let branches =
        [(Aarch64, "b.ne\t4a0 <f>  // b.any"), (Riscv64, "c.beqz\ta0,4a0 <f>"), (X86Att, "jbe    4a0 <f>")];
    for (syntax, text) in branches {
        assert!(
            matches!(decoded(syntax, text).0, Ok(Flow::Branch { target, .. }) if target == there),
            "{text}"
        );
    }
}

#[test]
fn a_call_through_the_link_register_reads_it_before_it_links() {
    for (syntax, text, link) in [(Aarch64, "blr\tx30", Reg(30)), (Riscv64, "jalr\tra,0(ra)", Reg(1))] {
        let (Ok(Flow::Call(Target::Indirect(Operand::Reg(saved)))), ops) = decoded(syntax, text) else {
            panic!("{text}")
        };
        let linked = Op::Move { dst: link, src: Operand::Const(0x1004) };
        assert_eq!(ops, [Op::Move { dst: saved, src: link.into() }, linked]);
    }
}

#[test]
fn an_address_relative_to_the_instruction_is_a_constant() {
    let address = Address::Pointer { base: Operand::Const(0x1004), offset: 0x20 };
    let load = Op::Load { dst: Reg(0), address, width: Width::U64, order: Order::Relaxed };
    assert_eq!(decoded(X86Att, "mov    0x20(%rip),%rax        # 1024 <x>").1, [load]);
    assert_eq!(decoded(Riscv64, "auipc\ta0,0xfffff").1, [Op::Move { dst: Reg(10), src: Operand::Const(0) }]);
}

#[test]
fn an_error_names_the_instruction_and_leaves_no_op() {
    for (syntax, text) in
        [(Aarch64, "ldp\tx0, q1, [x2, x3]"), (Riscv64, "fadd.d\tfa0,fa0,fa1"), (X86Att, "divsd  %xmm1,%xmm0")]
    {
        let (flow, ops) = decoded(syntax, text);
        assert!(flow.unwrap_err().to_string().contains(text.split_whitespace().next().unwrap()));
        assert_eq!(ops, []);
    }
}

#[test]
fn a_hint_is_the_same_by_name_and_by_number() {
    let marker = [Op::Fence(crate::program::Fence::Compiler)];
    for (name, number, meaning) in
        [("wfe", 2, Signal::Wait), ("sev", 4, Signal::Send), ("sevl", 5, Signal::SendLocal)]
    {
        for text in [name.to_owned(), format!("hint\t#{number:#x}")] {
            assert_eq!(
                (signal(Isa::Aarch64, &text), decoded(Aarch64, &text).1),
                (Some(meaning), marker.into())
            );
        }
    }
    for text in ["nop", "yield", "hint\t#0x1", "hint\t#0x22"] {
        assert_eq!((signal(Isa::Aarch64, text), decoded(Aarch64, text)), (None, (Ok(Flow::Next), vec![])));
    }
    for text in ["wfi", "hint\t#0x3"] {
        assert!(matches!(decoded(Aarch64, text).0, Err(DecodeError::System { .. })), "{text}");
    }
}
