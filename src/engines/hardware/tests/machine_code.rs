//! The harness adds no ordering, as its machine code shows.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use tempfile::TempDir;

use crate::base::arch::Arch;
use crate::engines::compiled::{self, Compiled, Image};
use crate::engines::explore::Options;
use crate::engines::hardware::build::{Builder, source};
use crate::engines::hardware::source::slot;
use crate::engines::unfold::{Threads, Watch};
use crate::program::{Location, Op, Program, Width};
use crate::read::backend::Backend;
use crate::read::lang::{FinalValue, SharedKind, Test};
use crate::read::suite;
use crate::translate::emit::Layer;
use crate::translate::toolchain::{Link, Mnemonics, Toolchain};

const ARCHES: [Arch; 3] = [Arch::X86_64, Arch::Aarch64, Arch::Riscv64];
/// The bytes that each location has.
const ROOM: u64 = 4096;

fn toolchains(cache: &TempDir) -> impl Iterator<Item = Toolchain> {
    ARCHES.into_iter().filter_map(|arch| super::gcc(arch, &["-fno-pie", "-no-pie"], cache))
}

/// The harness's program for these tests, and for each `lit_thread_N` a `call_lit_thread_N` that gives it memory.
fn build(tests: &[&Test], backend: &Backend, toolchain: &Toolchain) -> (Arc<Image>, String) {
    let layer = Layer::new(backend, toolchain.arch);
    let mut source = source(&layer, tests.iter().copied());
    let most = tests.iter().map(|test| test.shared.len()).max().unwrap_or(1);
    let table = (0..most).map(|location| format!("memory[{location}]")).join(", ");
    writeln!(source, "_Alignas(64) char memory[{most}][{ROOM}];\nuint64_t out[512];").unwrap();
    writeln!(source, "void *const table[] = {{{table}}};").unwrap();
    let lists = source.split("_threads[] = {").skip(1).filter_map(|rest| rest.split_once('}'));
    for name in lists.flat_map(|(list, _)| list.split(", ")).unique().map(str::to_owned).collect_vec() {
        writeln!(source, "void call_{name}(void) {{ lit_body *volatile body = {name}; body(table, out); }}")
            .unwrap();
    }
    let executable = Builder::new(&layer, toolchain, Link::Dynamic).executable(&source).unwrap();
    (Arc::new(Image::open(toolchain, &executable, Mnemonics::Exact).unwrap()), source)
}

/// The functions of the threads of `lit_test_N` or `lit_control_N`, if there is one.
fn functions(source: &str, program: &str) -> Option<Vec<String>> {
    let (list, _) = source.split_once(&format!("{program}_threads[] = {{"))?.1.split_once('}')?;
    Some(list.split(", ").map(str::to_owned).collect())
}

/// What the harness calls, with the locations of `twin`, and observing what that does.
fn called(image: &Arc<Image>, test: &Test, functions: &[String], twin: &Compiled) -> Compiled {
    let [memory, results] = ["memory", "out"].map(|name| image.symbol(name).unwrap());
    let place = |(location, address): (&Location, u64)| Location { address, ..location.clone() };
    let locations = twin.frame.locations.iter().zip(memory.step_by(ROOM as usize)).map(place).collect_vec();
    let watch = |index: usize| match test.observed[index].what {
        FinalValue::Local { thread, .. } => {
            Watch::Result { thread, address: results.start + 8 * slot(test, index).1 as u64 }
        }
        FinalValue::Element { location, index } => {
            let Location { address, width, .. } = locations[location.index()];
            let address = address + index as u64 * width.bytes();
            match test.shared[location.index()].kind {
                SharedKind::Flag => Watch::Changed { address, width },
                _ => Watch::Memory { address, width },
            }
        }
    };
    let observed = (0..test.observed.len()).map(watch).collect();
    let functions = functions.iter().map(|name| image.symbol(&format!("call_{name}")).unwrap()).collect();
    let frame = Program { locations, ..twin.frame.clone() };
    Compiled::new(Arc::clone(image), frame, functions, Threads { results, observed, ..Threads::default() })
}

fn outcomes(test: &Test, code: &Compiled, arch: Arch) -> Vec<Vec<u64>> {
    let found = code.search(code.model(), &Options::default());
    assert!(!found.is_cut_short(), "{} on {arch}: {:?}", test.name, found.report.cut_short);
    found.report.outcomes.into_iter().map(|outcome| outcome.values).collect()
}

/// Whether it may be a fence or an access with an order. x86 has no read-modify-write without one.
fn orders(op: &Op, arch: Arch) -> bool {
    match *op {
        Op::Fence(_) | Op::Unsupported => true,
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
        let ((image, source), arch) = (build(tests, &backend, &toolchain), toolchain.arch);
        check_loops(&toolchain, &image.executable.path);
        let twins = compiled::build(tests, &backend, &toolchain);
        for (number, (test, twin)) in tests.iter().zip(twins).enumerate() {
            let [threads, control] =
                ["test", "control"].map(|role| functions(&source, &format!("lit_{role}_{number}")));
            let twin = twin.unwrap();
            let own = outcomes(test, &called(&image, test, &threads.unwrap(), &twin), arch);
            assert_eq!(own, outcomes(test, &twin, arch), "{} on {arch}", test.name);
            // gcc 12 leaves these to libatomic, which has fences whatever the order is.
            let small = twin.frame.locations.iter().any(|location| location.width < Width::U32);
            if let Some(control) = control.filter(|_| !(small && arch == Arch::Riscv64)) {
                let control = called(&image, test, &control, &twin);
                let outlines = (0..test.threads.len()).flat_map(|thread| control.outlines(thread));
                let mut steps = outlines.flat_map(|outline| outline.steps);
                assert!(!steps.any(|step| orders(&step.op, arch)), "the control of {} on {arch}", test.name);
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
    let listing = toolchain.disassemble(executable, 0, Mnemonics::Usual).unwrap();
    let hot = instructions(&listing, "lit_hot_loop");
    assert!(hot.len() > 20 && !hot.iter().any(|line| is_ordering(line)), "{}", hot.join("\n"));
    let calls = hot.iter().filter(|line| ["call", "bl\t", "jal\t"].iter().any(|call| line.starts_with(call)));
    let mut named = calls.filter(|line| line.contains('<'));
    assert!(named.all(|line| line.contains("<lit_give_way")), "{}", hot.join("\n"));
    assert!(instructions(&listing, "lit_shared_loop").into_iter().any(is_ordering));
}
