//! The C file that holds a batch of tests, and where each test is in its executable.
//!
//! A thread is a function without arguments, and a test's locations are the members of one struct.
//! Threads store their results and the conditions that they check in volatile arrays, which the lifter
//! turns into registers and checks, so neither is an access that could order anything.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::lift::{Entry, Layout};
use super::{Error, Image};
use crate::program::{Fault, Location, Observable, Observed, Reg, Width};
use crate::read::backend::Flag;
use crate::read::lang::{FinalValue, Shared, SharedKind, Test, Watched};
use crate::translate::emit::{self, Harness, Layer};
use crate::translate::toolchain::{Build, Link, Toolchain};

/// How the name of every thread's function starts.
pub(super) const THREAD: &str = "lit_thread";
const FAULTS: [Fault; 5] =
    [Fault::Assertion, Fault::IndexOutOfRange, Fault::DivisionByZero, Fault::ShiftTooFar, Fault::ReadOnly];
/// Locations of a word or more are this far apart, so that a compiler treats them as it would
/// unrelated variables. Smaller ones are packed beside the location before them, unless one of the two
/// is read-only, and so on another page.
const SPACING: u64 = 32;

/// C under construction.
pub(super) struct Unit<'a> {
    layer: &'a Layer,
    code: String,
    functions: Vec<String>,
    results: usize,
    /// The name of each struct and thread function by its C, so that tests share those that are equal.
    names: FxHashMap<String, String>,
}

/// The symbols of one test.
pub(super) struct Placed {
    memory: String,
    threads: Vec<String>,
    flag: Flag,
}

impl<'a> Unit<'a> {
    pub(super) fn new(layer: &'a Layer) -> Unit<'a> {
        Unit { layer, code: String::new(), functions: Vec::new(), results: 1, names: FxHashMap::default() }
    }

    pub(super) fn variable(&mut self, c_type: &str, name: &str) {
        let _ = writeln!(self.code, "__attribute__((used)) {c_type} {name};");
    }

    /// `body` is a block.
    pub(super) fn function(&mut self, name: &str, prototype: &str, body: &str) {
        let _ = writeln!(self.code, "LIT_KEEP {prototype}\n{body}");
        self.functions.push(name.to_owned());
    }

    pub(super) fn add_test(&mut self, test: &Test, flag: Flag) -> Result<Placed, Error> {
        let mut members = String::new();
        for (shared, alignment) in aligned(test, flag) {
            let length = if shared.array { format!("[{}]", shared.initial.len()) } else { String::new() };
            let c_type = emit::location_type(shared);
            let _ = writeln!(members, "    _Alignas({alignment}) {c_type} m_{}{length};", shared.name);
        }
        let c_type = format!("struct {{\n{members}    _Alignas({SPACING}) char end;\n}}");
        let memory = self.once("lit_memory", c_type, |unit, name, c_type| unit.variable(c_type, name));
        let mut threads = Vec::new();
        for thread in 0..test.threads.len() {
            let body = emit::thread_body(test, thread, self.layer, &Globals { memory: &memory, test })?;
            let body = body + "#line 1 \"litmus-batch\"\n";
            threads.push(self.once(THREAD, body, |unit, name, body| {
                unit.function(name, &format!("void {name}(void)"), body)
            }));
        }
        self.results = self.results.max(test.observed.len());
        Ok(Placed { memory, threads, flag })
    }

    /// The name for this C, which `define` adds unless an earlier test had the same.
    fn once(&mut self, prefix: &str, c: String, define: impl FnOnce(&mut Self, &str, &str)) -> String {
        if let Some(name) = self.names.get(&c) {
            return name.clone();
        }
        let name = format!("{prefix}{}", self.names.len());
        define(self, &name, &c);
        self.names.insert(c, name.clone());
        name
    }

    pub(super) fn build(&self, toolchain: &Toolchain) -> Result<Image, Error> {
        // Line tables change no instruction. The C library stays out, so that there is little to read.
        let mut flags = self.layer.cflags();
        flags.extend(["-gdwarf-4", "-g1", "-no-pie"].map(str::to_owned));
        let executable =
            toolchain.build(&Build { source: &self.source(), flags: &flags, link: Link::Dynamic })?;
        Image::open(toolchain, &executable)
    }

    fn source(&self) -> String {
        let mut source = "#define LIT_CHECK(holds, fault) (lit_checks[fault] = (holds))\n".to_owned();
        let _ = writeln!(
            source,
            "volatile __UINT64_TYPE__ lit_checks[{}], lit_results[{}];",
            FAULTS.len(),
            self.results
        );
        source = source + &self.layer.header() + KEEP + &self.code;
        source += "int main(void)\n{\n    static void (*volatile kept)(void);\n    lit_checks[0] = lit_results[0];\n";
        for name in &self.functions {
            let _ = writeln!(source, "    kept = (void (*)(void)){name};");
        }
        source + "    return kept == 0;\n}\n"
    }
}

/// Without `no_icf`, two threads with the same code would have the lines of only one. The stack
/// protector's canary is defined here so that it has an address.
const KEEP: &str = "
#ifdef __clang__
#define LIT_KEEP __attribute__((used))
#else
#define LIT_KEEP __attribute__((used, no_icf))
#endif
#pragma GCC diagnostic ignored \"-Wmissing-prototypes\"
__attribute__((used, visibility(\"hidden\"))) uintptr_t __stack_chk_guard;
";

struct Globals<'a> {
    memory: &'a str,
    test: &'a Test,
}

impl Harness for Globals<'_> {
    fn place(&self, location: usize, index: Option<&str>) -> String {
        let index = index.map(|index| format!("[{index}]")).unwrap_or_default();
        format!("{}.m_{}{index}", self.memory, self.test.shared[location].name)
    }

    fn check(&self, holds: &str, fault: Fault) -> String {
        format!("LIT_CHECK({holds}, {});", fault as u8)
    }

    fn record(&self, observed: usize, value: &str) -> String {
        let owner = |watched: &Watched| match watched.what {
            FinalValue::Local { thread, .. } => Some(thread),
            FinalValue::Element { .. } => None,
        };
        let thread = owner(&self.test.observed[observed]);
        let slot = self.test.observed[..observed].iter().filter(|earlier| owner(earlier) == thread).count();
        format!("lit_results[{slot}] = {value};")
    }

    fn traces_lines(&self) -> bool {
        true
    }
}

/// The layout without any test: only what every function of a unit may touch.
pub(super) fn empty_layout(image: &Image) -> Result<Layout, Error> {
    let checks = image.symbol("lit_checks")?.start;
    let checks = FAULTS.map(|fault| (checks + 8 * fault as u64, fault)).to_vec();
    Ok(Layout { private: vec![image.symbol("lit_results")?], checks, ..Layout::default() })
}

/// Where a test is, and what its lifted program observes.
pub(super) fn layout(image: &Image, test: &Test, placed: &Placed) -> Result<(Layout, Vec<Observed>), Error> {
    let (mut layout, flag) = (empty_layout(image)?, placed.flag);
    // The linker may drop the memory of a test that touches none of it.
    let mut address = image.symbol(&placed.memory).map_or(SPACING, |memory| memory.start);
    for (shared, alignment) in aligned(test, flag) {
        let width = width(shared, flag);
        address = address.next_multiple_of(alignment);
        let free = || vec![flag.free; shared.initial.len()];
        let initial = if shared.kind == SharedKind::Flag { free() } else { shared.initial.clone() };
        let location =
            Location { name: shared.name.clone(), address, width, initial, read_only: shared.read_only };
        address += location.bytes();
        layout.locations.push(location);
    }
    for (thread, function) in test.threads.iter().zip(&placed.threads) {
        layout.threads.push(Entry::new(&thread.name, function));
    }
    let results = layout.private[0].start;
    let observed = test.observed.iter().map(|watched| {
        let what = match watched.what {
            FinalValue::Local { thread, .. } => {
                let own = &mut layout.threads[thread].results;
                own.push((results + 8 * own.len() as u64, Width::U64));
                Observable::Register { thread, reg: Reg(own.len() as u32 - 1) }
            }
            FinalValue::Element { location, index } => match test.shared[location.index()].kind {
                SharedKind::Flag => Observable::Changed { location, index },
                SharedKind::Atomic(_) | SharedKind::Plain(_) => Observable::Memory { location, index },
            },
        };
        Observed { name: watched.name.clone(), what }
    });
    let observed = observed.collect();
    Ok((layout, observed))
}

fn width(shared: &Shared, flag: Flag) -> Width {
    match shared.kind {
        SharedKind::Atomic(width) | SharedKind::Plain(width) => width,
        SharedKind::Flag => flag.width,
    }
}

fn aligned(test: &Test, flag: Flag) -> impl Iterator<Item = (&Shared, u64)> {
    let mut read_only = false;
    test.shared.iter().map(move |shared| {
        let width = width(shared, flag);
        let apart = std::mem::replace(&mut read_only, shared.read_only) || shared.read_only;
        (shared, if apart || width >= Width::U32 { SPACING } else { width.bytes() })
    })
}
