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
    for (syntax, text) in [
        (Aarch64, "ldp\tx0, q1, [x2, x3]"),
        (Riscv64, "fadd.q\tfa0,fa0,fa1"),
        (X86Att, "aesenc (%rax),%xmm0"),
    ] {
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

/// The registers, besides scratch ones, that `reg` depends on after an instruction.
fn dependencies(syntax: Syntax, text: &str, reg: Reg) -> Vec<u32> {
    let (flow, ops) = decoded(syntax, text);
    assert_eq!(flow, Ok(Flow::Next));
    let mut needed = std::collections::BTreeSet::from([reg]);
    for op in ops.iter().rev() {
        if op.destination().is_some_and(|dst| needed.remove(&dst)) {
            needed.extend(op.sources());
        }
    }
    needed.into_iter().map(|reg| reg.0).collect()
}

#[test]
fn a_half_of_a_vector_depends_only_on_the_halves_that_it_is_made_from() {
    let [low, high] = lanes::register(0);
    for (text, of_low, of_high) in [
        ("ins\tv0.s[3], w1", &[64][..], &[1, 65][..]),
        ("ld1\t{v0.d}[1], [x2]", &[64], &[2]),
        ("add\tv0.4s, v1.4s, v2.4s", &[66, 68], &[67, 69]),
        ("zip2\tv0.2d, v1.2d, v2.2d", &[67], &[69]),
        ("xtn2\tv0.4s, v1.2d", &[64], &[66, 67]),
        ("eor\tv0.16b, v1.16b, v1.16b", &[66], &[67]),
        ("fadd\td0, d1, d2", &[66, 68], &[]),
    ] {
        assert_eq!([low, high].map(|half| dependencies(Aarch64, text, half)), [of_low, of_high], "{text}");
    }
}

#[test]
fn common_instructions_take_few_ops() {
    for (syntax, text, count) in [
        (X86Att, "mov    (%rax),%eax", 1),
        (X86Att, "movzbl 0x1(%rax),%eax", 1),
        (X86Att, "cmp    %rax,%rdx", 4),
        (X86Att, "mov    %fs:0xfffffffffffffff8,%rax", 1),
        (Aarch64, "ldp\tx29, x30, [sp], #16", 3),
        (Aarch64, "ldp\tx0, x1, [x0]", 3),
        (Riscv64, "lbu\ta0,0(a0)", 1),
    ] {
        assert_eq!(decoded(syntax, text).1.len(), count, "{text}");
    }
}

#[test]
fn a_number_is_spelt_whichever_way_objdump_prints_it() {
    let spelt = |isa, text| Raw::parse(text).and_then(|raw| raw.spell(isa));
    for (isa, number, name) in [
        (Isa::Riscv64, ".4byte\t0x100000f", "pause"),
        (Isa::Riscv64, ".insn\t4, 0x0eb55533", "czero.eqz\ta0,a0,a1"),
        (Isa::Riscv64, ".word\t0x06b6052f", "amoadd.b.aqrl\ta0,a1,(a2)"),
        (Isa::Riscv64, "0x9c61", "c.zext.b\ts0"),
        (Isa::Aarch64, ".inst\t0x19e18100 ; undefined", "swppal\tx0, x1, [x8]"),
    ] {
        assert_eq!(spelt(isa, number).as_deref(), Some(name));
    }
    assert_eq!(spelt(Isa::Riscv64, ".4byte\t0xb"), None);
}

#[test]
fn a_vector_setting_is_known_only_if_every_way_to_the_instruction_agrees() {
    let setting = |code: &str| {
        let function: Vec<(u64, &str)> = (0..).zip(code.split("; ")).collect();
        vector_setting(&function, function.len() as u64 - 1).map(|it| (it.lane.bits(), it.count))
    };
    let with = |between| setting(&format!("vsetivli zero,2,e64,m1,ta,ma; {between}; vid.v v8"));
    assert_eq!(with("c.beqz a0,3; c.addi a0,1"), Some((64, 2)));
    assert_eq!(with("vsetvli zero,zero,e32,mf2,ta,ma"), Some((32, 2)));
    assert_eq!(with("vsetvli a0,zero,e8,m2,ta,ma"), Some((8, 32)));
    assert_eq!(with("c.j 4; vsetivli zero,4,e64,m2,ta,ma; c.jr ra"), Some((64, 2)));
    for unknown in ["c.beqz a0,3; vsetivli zero,4,e64,m2,ta,ma", "jal ra,40", "vsetvli a0,a1,e8,m1,ta,ma"] {
        assert_eq!(with(unknown), None, "{unknown}");
    }
    assert_eq!(setting("c.nop; vid.v v8"), None);
}
