//! The harness adds no ordering, as its machine code shows.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tempfile::TempDir;

use crate::base::arch::Arch;
use crate::engines::compiled::{self, Entry, Image, Layout};
use crate::engines::explore::Options;
use crate::engines::hardware::build::{Builder, source};
use crate::engines::hardware::source::slot;
use crate::program::{Location, Observable, Observed, Op, Program, Reg, Width};
use crate::read::backend::Backend;
use crate::read::lang::{FinalValue, Test};
use crate::read::suite;
use crate::translate::emit::Layer;
use crate::translate::toolchain::{Link, Mnemonics, Toolchain};

const ARCHES: [Arch; 3] = [Arch::X86_64, Arch::Aarch64, Arch::Riscv64];
const OUT: u64 = 0x2000_0000;

fn address(location: usize) -> u64 {
    0x1000_0000 + 0x1_0000 * location as u64
}

fn toolchains(cache: &TempDir) -> impl Iterator<Item = Toolchain> {
    ARCHES.into_iter().filter_map(|arch| super::gcc(arch, &["-fno-pie", "-no-pie"], cache))
}

/// The harness's program for these tests, with a table of each one's addresses for the lifter.
fn build(tests: &[&Test], backend: &Backend, toolchain: &Toolchain) -> (PathBuf, String) {
    let layer = Layer::new(backend, toolchain.arch);
    let mut source = source(&layer, tests.iter().copied());
    let most = tests.iter().map(|test| test.shared.len()).max().unwrap_or(1);
    let table = (0..most).map(|location| format!("(void *){}", address(location))).join(", ");
    writeln!(source, "void *const table[] = {{{table}}};").unwrap();
    (Builder::new(&layer, toolchain, Link::Dynamic).executable(&source).unwrap(), source)
}

/// The functions of the threads of `lit_test_N` or `lit_control_N`, if there is one.
fn functions(source: &str, program: &str) -> Option<Vec<String>> {
    let (list, _) = source.split_once(&format!("{program}_threads[] = {{"))?.1.split_once('}')?;
    Some(list.split(", ").map(str::to_owned).collect())
}

/// What the harness calls, as a program that observes what `twin` does.
fn lift(image: &Image, test: &Test, functions: &[String], twin: &Program) -> Program {
    let place = |(l, location): (usize, &Location)| Location { address: address(l), ..location.clone() };
    let entry = |function: &String| Entry {
        arguments: vec![image.symbol("table").unwrap().start, OUT],
        results: (0..=test.observed.len() as u64).map(|slot| (OUT + 8 * slot, Width::U64)).collect(),
        ..Entry::new("thread", function)
    };
    let layout = Layout {
        locations: twin.locations.iter().take(test.shared.len()).enumerate().map(place).collect(),
        threads: functions.iter().map(entry).collect(),
        private: std::iter::once(OUT..OUT + 4096).collect(),
        checks: Vec::new(),
    };
    let observed =
        test.observed.iter().zip(&twin.observed).enumerate().map(|(index, (watched, observed))| {
            let FinalValue::Local { thread, .. } = watched.what else { return observed.clone() };
            Observed {
                what: Observable::Register { thread, reg: Reg(slot(test, index).1 as u32) },
                ..observed.clone()
            }
        });
    let program = compiled::lift(image, &layout).unwrap().remove(0).program;
    Program { observed: observed.collect(), forbid: twin.forbid.clone(), ..program }
}

fn outcomes(test: &Test, program: &Program, arch: Arch) -> Vec<Vec<u64>> {
    let exploration = compiled::explore(program, arch.isa().model(), &Options::default());
    assert_eq!(exploration.cut_short, None, "{} on {arch}", test.name);
    exploration.outcomes.into_iter().map(|outcome| outcome.values).collect()
}

/// Whether it is a fence or an access with an order. x86 has no read-modify-write without one.
fn orders(op: &Op, arch: Arch) -> bool {
    match *op {
        Op::Fence(_) => true,
        Op::Rmw { .. } | Op::Cas { .. } if arch == Arch::X86_64 => false,
        Op::Load { order, .. }
        | Op::Store { order, .. }
        | Op::Rmw { order, .. }
        | Op::Cas { order, .. }
        | Op::LoadExclusive { order, .. }
        | Op::StoreExclusive { order, .. } => order.acquires() || order.releases(),
        _ => false,
    }
}

fn check(tests: &[&Test], backend: &str) {
    let backend = Backend::find(backend).unwrap();
    for toolchain in toolchains(&tempfile::tempdir().unwrap()) {
        let (executable, source) = build(tests, &backend, &toolchain);
        let (image, arch) = (Image::open(&toolchain, &executable).unwrap(), toolchain.arch);
        check_loops(&toolchain, &executable);
        let twins = compiled::build(tests, &backend, &toolchain);
        for (number, (test, twin)) in tests.iter().zip(twins).enumerate() {
            let [threads, control] =
                ["test", "control"].map(|role| functions(&source, &format!("lit_{role}_{number}")));
            let twin = twin.unwrap().variants.remove(0).program;
            let own = outcomes(test, &lift(&image, test, &threads.unwrap(), &twin), arch);
            assert_eq!(own, outcomes(test, &twin, arch), "{} on {arch}", test.name);
            // gcc 12 leaves these to libatomic, which has fences whatever the order is.
            let small = twin.locations.iter().any(|location| location.width < Width::U32);
            if let Some(control) = control.filter(|_| !(small && arch == Arch::Riscv64)) {
                let control = lift(&image, test, &control, &twin);
                let mut code = control.threads.iter().flat_map(|thread| &thread.code);
                assert!(!code.any(|step| orders(&step.op, arch)), "the control of {} on {arch}", test.name);
            }
        }
    }
}

#[test]
fn threads_have_exactly_the_outcomes_of_the_compiled_engine_and_controls_have_no_ordering() {
    let names = ["store-buffering", "r", "message-passing", "load-buffering", "wrc"];
    let names = names.into_iter().flat_map(|name| [name.to_owned(), format!("{name}-unfenced")]);
    let names = names.chain(["handoff", "read-membarrier-before", "exchange-across"].map(str::to_owned));
    let tests = names.map(|name| suite::find(&name).unwrap()).collect_vec();
    check(&tests.iter().collect_vec(), "stdatomic-relaxed-read");
}

#[test]
#[ignore = "compiles and explores the suite, without its extras, twelve times"]
fn so_has_the_whole_suite() {
    let mut tests = suite::tests().unwrap();
    tests.retain(|test| !suite::is_extra(test));
    check(&tests.iter().collect_vec(), "stdatomic");
    check(&tests.iter().collect_vec(), "traditional");
}

/// The instructions of the function whose name starts with `name`.
fn instructions<'a>(listing: &'a str, name: &str) -> Vec<&'a str> {
    let start = |line: &&str| line.contains(&format!(" <{name}")) && line.ends_with(">:");
    let lines = listing.lines().skip_while(|line| !start(line)).skip(1).take_while(|line| !line.is_empty());
    lines.filter_map(|line| Some(line.split_once(":\t")?.1)).collect()
}

fn is_ordering(instruction: &str) -> bool {
    let mnemonics = "lock mfence sfence lfence cpuid syscall dmb dsb isb lda ldx stl stx cas swp svc fence amo lr. sc. ecall";
    mnemonics.split(' ').any(|mnemonic| instruction.starts_with(mnemonic))
        || (instruction.starts_with("xchg") && instruction.contains('('))
}

/// The loop around the threads has no fence and no atomic operation. The one that must have a fence
/// shows that this check can see one.
fn check_loops(toolchain: &Toolchain, executable: &Path) {
    let (_, listing) = toolchain.disassemble(executable, Mnemonics::Usual).unwrap();
    let hot = instructions(&listing, "lit_hot_loop");
    assert!(hot.len() > 20 && !hot.iter().any(|line| is_ordering(line)), "{}", hot.join("\n"));
    let calls = hot.iter().filter(|line| ["call", "bl\t", "jal\t"].iter().any(|call| line.starts_with(call)));
    let mut named = calls.filter(|line| line.contains('<'));
    assert!(named.all(|line| line.contains("<lit_give_way")), "{}", hot.join("\n"));
    assert!(instructions(&listing, "lit_shared_loop").into_iter().any(is_ordering));
}
