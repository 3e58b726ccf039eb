//! Outlines of written-out listings, which need no compiler.

use itertools::Itertools;

use crate::base::arch::Isa;
use crate::engines::compiled::{Image, Locking, Outline, effects, outline};
use crate::translate::executable::Executable;

const WORD: u64 = 0x8000;

/// Each calls a function that spins on the word that its first argument points to.
pub(crate) const FUZZ_SEEDS: &[(Isa, &str)] = &[
    (
        Isa::Riscv64,
        "0000000000001000 <t>:\n 1000:\tc.addi\tsp,-16\n 1002:\tc.sdsp\tra,8(sp)\n\
         1004:\tjal\tra,1010 <spin>\n 1008:\tc.ldsp\tra,8(sp)\n 100a:\tc.addi\tsp,16\n 100c:\tc.jr\tra\n\
         0000000000001010 <spin>:\n 1010:\tlr.w.aq\ta5,(a0)\n 1014:\tsw\ta5,-4(sp)\n 1018:\tlbu\ta4,-4(sp)\n\
         101c:\tc.beqz\ta4,1010 <spin>\n 101e:\tfence\trw,rw\n 1022:\tc.jr\tra\n",
    ),
    (
        Isa::Aarch64,
        "0000000000001000 <t>:\n 1000:\tstp\tx29, x30, [sp, #-16]!\n 1004:\tbl\t1010 <spin>\n\
         1008:\tldp\tx29, x30, [sp], #16\n 100c:\tret\n\
         0000000000001010 <spin>:\n 1010:\tldar\tw1, [x0]\n 1014:\tstur\tw1, [sp, #-4]\n\
         1018:\tldurb\tw2, [sp, #-4]\n 101c:\tsubs\twzr, w2, #0x0\n 1020:\tb.eq\t1010 <spin>  // b.none\n\
         1024:\tdmb\tish\n 1028:\tret\n",
    ),
    (
        Isa::X86_64,
        "0000000000001000 <t>:\n 1000:\tpush   %rbp\n 1001:\tcall   1010 <spin>\n\
         1006:\tpop    %rbp\n 1007:\tret\n\
         0000000000001010 <spin>:\n 1010:\tmov    (%rdi),%eax\n 1012:\tmov    %eax,-0x4(%rsp)\n\
         1016:\tcmpb   $0x0,-0x4(%rsp)\n 101b:\tje     1010 <spin>\n 101d:\tlock orq $0x0,(%rsp)\n 1023:\tret\n",
    ),
];

/// How many instructions the first function of any text at all reaches, if all of them are followed.
pub(crate) fn fuzz(text: &str, isa: Isa) -> Result<usize, String> {
    let (_, outline) = outlined(text, isa).ok_or("no instruction")?;
    let is_followed = !outline.ops().any(|op| op == crate::program::Op::Unsupported);
    is_followed.then_some(outline.reached.len()).ok_or_else(|| "not followed".to_owned())
}

fn outlined(text: &str, isa: Isa) -> Option<(Image, Outline)> {
    let image = Image { executable: Executable::of_listing(isa, text)? };
    let outline = outline::of(&image, image.executable.main, &[WORD]).into_iter().exactly_one().ok()?;
    Some((image, outline))
}

fn locking(text: &str, isa: Isa) -> Locking {
    let (image, outline) = outlined(text, isa).unwrap();
    Locking::of(&image, &outline, WORD..WORD + 8)
}

#[test]
fn calls_are_followed_and_the_stack_is_left_out() {
    for (&(isa, text), access) in FUZZ_SEEDS.iter().zip(["read-modify-write", "acquire load", "load"]) {
        let text = text.replace("lr.w.aq\ta5,(a0)", "amoswap.w\ta5,a5,(a0)");
        let (_, outline) = outlined(&text, isa).unwrap();
        assert_eq!(effects::summary(&outline), [access, "full fence"]);
        assert_eq!(outline.reached.len(), text.matches(":\t").count());
        assert_eq!(locking(&text, isa), Locking::Free);
    }
}

#[test]
fn what_is_not_followed_is_named_and_never_skipped() {
    let (isa, text) = FUZZ_SEEDS[0];
    let unknown = |text: &str| Locking::Unknown(text.to_owned());
    for (instruction, shown) in [
        ("vsetvli\tt0,a0,e32", "vsetvli t0,a0,e32"),
        ("c.jr\ta5", "c.jr a5"),
        ("lw\ta5,0(a5)", "lw a5,0(a5)"),
        ("lw\ta5,64(a0)", "lw a5,64(a0)"),
        ("jal\tra,1010 <spin@plt>", "jal ra,<spin@plt>"),
    ] {
        assert_eq!(locking(&text.replace("fence\trw,rw", instruction), isa), unknown(shown));
    }
    let recursive = locking(&text.replace("fence\trw,rw", "jal\tra,1000 <t>"), isa);
    assert!(matches!(recursive, Locking::Unknown(text) if text.starts_with("jal ra,")));
    let locks = locking(&text.replace("fence\trw,rw", "jal\tra,1010 <pthread_mutex_lock@plt>"), isa);
    assert!(matches!(locks, Locking::Locked(_)));
}
