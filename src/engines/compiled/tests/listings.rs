//! The lifter on written-out listings, which need no compiler.

use crate::base::arch::Isa;
use crate::engines::compiled::{Entry, Image, Layout, lift};
use crate::engines::explore::{Limit, Options};
use crate::program::{Fence, Location, Op, Program, Width};

/// Each calls a function that spins on the word that its first argument points to.
pub(crate) const FUZZ_SEEDS: &[(Isa, &str)] = &[
    (
        Isa::Riscv64,
        "0000000000001000 <t>:\n/x/litmus-test:7\n 1000:\tc.addi\tsp,-16\n 1002:\tc.sdsp\tra,8(sp)\n\
         1004:\tjal\tra,1010 <spin>\n 1008:\tc.ldsp\tra,8(sp)\n 100a:\tc.addi\tsp,16\n 100c:\tc.jr\tra\n\
         0000000000001010 <spin>:\n 1010:\tlr.w.aq\ta5,(a0)\n 1014:\tsw\ta5,-4(sp)\n 1018:\tlbu\ta4,-4(sp)\n\
         101c:\tc.beqz\ta4,1010 <spin>\n 101e:\tfence\trw,rw\n 1022:\tc.jr\tra\n",
    ),
    (
        Isa::Aarch64,
        "0000000000001000 <t>:\n/x/litmus-test:7\n 1000:\tstp\tx29, x30, [sp, #-16]!\n 1004:\tbl\t1010 <spin>\n\
         1008:\tldp\tx29, x30, [sp], #16\n 100c:\tret\n\
         0000000000001010 <spin>:\n 1010:\tldar\tw1, [x0]\n 1014:\tstur\tw1, [sp, #-4]\n\
         1018:\tldurb\tw2, [sp, #-4]\n 101c:\tsubs\twzr, w2, #0x0\n 1020:\tb.eq\t1010 <spin>  // b.none\n\
         1024:\tdmb\tish\n 1028:\tret\n",
    ),
    (
        Isa::X86_64,
        "0000000000001000 <t>:\n/x/litmus-test:7\n 1000:\tpush   %rbp\n 1001:\tcall   1010 <spin>\n\
         1006:\tpop    %rbp\n 1007:\tret\n\
         0000000000001010 <spin>:\n 1010:\tmov    (%rdi),%eax\n 1012:\tmov    %eax,-0x4(%rsp)\n\
         1016:\tcmpb   $0x0,-0x4(%rsp)\n 101b:\tje     1010 <spin>\n 101d:\tlock orq $0x0,(%rsp)\n 1023:\tret\n",
    ),
];

/// How many instructions the first function of any text at all is lifted to.
pub(crate) fn fuzz(text: &str, isa: Isa) -> Result<usize, String> {
    lifted(text, isa).map(|program| program.threads[0].code.len())
}

fn lifted(text: &str, isa: Isa) -> Result<Program, String> {
    let (name, address) = ("x".to_owned(), 0x8000);
    let layout = Layout {
        locations: vec![Location { name, address, width: Width::U32, initial: vec![1, 0], read_only: false }],
        threads: vec![Entry { arguments: vec![address], ..Entry::new("t", "start") }],
        ..Layout::default()
    };
    let mut variants = lift(&Image::of_text(isa, text), &layout).map_err(|error| error.to_string())?;
    Ok(variants.swap_remove(0).program)
}

/// The text of the instruction at which exploring stops.
fn unsupported(text: &str, isa: Isa) -> Option<String> {
    let program = lifted(text, isa).unwrap();
    let found = crate::engines::compiled::explore(&program, isa.model(), &Options::default());
    assert!(found.failures.is_empty(), "{found:?}");
    let Limit::Unsupported { thread, pc } = found.cut_short? else { panic!("{found:?}") };
    Some(program.listing[program.threads[thread].code[pc as usize].origin.listing? as usize].clone())
}

#[test]
fn calls_are_inlined_and_the_stack_becomes_registers() {
    for &(isa, text) in FUZZ_SEEDS {
        let code = &lifted(text, isa).unwrap().threads[0].code;
        let accesses: Vec<_> = code.iter().filter(|instruction| instruction.op.access().is_some()).collect();
        assert!(matches!(accesses[..], [only] if only.origin.line == 7 && !only.op.may_write()), "{code:?}");
        assert_eq!(code.iter().filter(|instruction| instruction.op == Op::Fence(Fence::FULL)).count(), 1);
        assert_eq!(unsupported(text, isa), None);
    }
}

#[test]
fn what_is_not_modelled_is_named_and_never_skipped() {
    let (isa, text) = FUZZ_SEEDS[0];
    let with = |instruction| unsupported(&text.replace("fence\trw,rw", instruction), isa);
    assert_eq!(with("vsetvli\tt0,a0,e32").as_deref(), Some("vsetvli t0,a0,e32"));
    assert!(with("jal\tra,1000 <t>").is_some_and(|text| text.starts_with("jal ra,")));
    assert_eq!(with("c.jr\ta5").as_deref(), Some("c.jr a5"));
    assert_eq!(with("lw\ta5,0(a5)").as_deref(), Some("lw a5,0(a5)"));
    assert!(with("lw\ta5,64(a0)").is_some_and(|text| text.contains("address 0x8040")));
    assert_eq!(unsupported(&text.replace("<spin>:", "<spin@plt>:"), isa).as_deref(), Some("jal ra,<spin>"));
}
