//! The C file that holds a batch of tests, and where each test is in its executable.
//!
//! A thread is a function without arguments, and a test's locations are the members of one struct.
//! Threads store their results and the conditions that they check in volatile arrays, which the search
//! is told of, so neither is an access that could order anything.

use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Compiled, Error, Image};
use crate::engines::unfold::{Threads, Watch};
use crate::program::{Fault, Location, Observable, Observed, Program, Reg, Thread, Width};
use crate::read::backend::Flag;
use crate::read::lang::{FinalValue, Shared, SharedKind, Test, Watched};
use crate::translate::emit::{self, Harness, Layer};
use crate::translate::toolchain::{Build, Link, Mnemonics, Toolchain};

/// How the name of every thread's function starts.
pub(super) const THREAD: &str = "lit_thread";
/// How the name of the variable that holds a test's locations starts.
pub(crate) const MEMORY: &str = "lit_memory";
pub(super) const CHECKS: &str = "lit_checks";
pub(super) const RESULTS: &str = "lit_results";
/// The stack protector's secret, whose value does not matter.
pub(super) const CANARY: &str = "__stack_chk_guard";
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
    pub threads: Vec<String>,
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
            let length = if shared.array { format!("[{}]", shared.length()) } else { String::new() };
            let c_type = emit::location_type(shared);
            let _ = writeln!(members, "    _Alignas({alignment}) {c_type} m_{}{length};", shared.name);
        }
        let c_type = format!("struct {{\n{members}    _Alignas({SPACING}) char end;\n}}");
        let memory = self.once(MEMORY, c_type, |unit, name, c_type| unit.variable(c_type, name));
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

    pub(super) fn build(&self, toolchain: &Toolchain) -> Result<Arc<Image>, Error> {
        // Line tables change no instruction. The C library stays out, so that there is little to read.
        let mut flags = self.layer.cflags();
        // A user's own C is explained in its own names, which takes its types and variables too.
        let backend = self.layer.backend();
        let level = if backend.has_own_c(toolchain.arch) && !backend.built_in { "-g2" } else { "-g1" };
        flags.extend(["-gdwarf-4", level, "-no-pie"].map(str::to_owned));
        let executable =
            toolchain.build(&Build { source: &self.source(), flags: &flags, link: Link::Dynamic })?;
        Image::open(toolchain, &executable, Mnemonics::Exact).map(Arc::new)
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

/// What every function of a unit may touch, and no more.
pub(super) fn marks(image: &Image) -> Result<Threads, Error> {
    let checks = image.symbol(CHECKS)?.start;
    let checks = FAULTS.map(|fault| (checks + 8 * fault as u64, fault)).to_vec();
    Ok(Threads { results: image.symbol(RESULTS)?, checks, ..Threads::default() })
}

/// Finds a test in its executable.
pub(super) fn compiled(image: &Arc<Image>, test: &Test, placed: &Placed) -> Result<Compiled, Error> {
    let mut marked = marks(image)?;
    let mut frame = Program {
        locations: locations(image, test, placed),
        threads: test
            .threads
            .iter()
            .map(|it| Thread { name: it.name.clone(), ..Thread::default() })
            .collect(),
        forbid: test.forbid.as_ref().map(|clause| clause.condition.clone()),
        ..Program::default()
    };
    for watched in &test.observed {
        let (what, watch) = match watched.what {
            FinalValue::Local { thread, .. } => {
                let slot = frame.observed_registers(thread).count();
                let address = marked.results.start + 8 * slot as u64;
                (Observable::Register { thread, reg: Reg(slot as u32) }, Watch::Result { thread, address })
            }
            FinalValue::Element { location, index } => {
                let Location { address, width, .. } = frame.locations[location.index()];
                let address = address + index as u64 * width.bytes();
                match test.shared[location.index()].kind {
                    SharedKind::Flag => {
                        (Observable::Changed { location, index }, Watch::Changed { address, width })
                    }
                    _ => (Observable::Memory { location, index }, Watch::Memory { address, width }),
                }
            }
        };
        frame.observed.push(Observed { name: watched.name.clone(), what });
        marked.observed.push(watch);
    }
    let functions = placed.threads.iter().map(|name| image.symbol(name)).collect::<Result<_, _>>()?;
    Ok(Compiled::new(Arc::clone(image), frame, functions, marked))
}

fn locations(image: &Image, test: &Test, &Placed { ref memory, flag, .. }: &Placed) -> Vec<Location> {
    // The linker may drop the memory of a test that touches none of it.
    let mut end = image.symbol(memory).map_or(SPACING, |memory| memory.start);
    let place = |(shared, alignment): (&Shared, u64)| {
        let (address, width) = (end.next_multiple_of(alignment), width(shared, flag).word());
        let free = || vec![flag.free; shared.initial.len()];
        let initial = if shared.kind == SharedKind::Flag { free() } else { shared.initial.clone() };
        let location = Location {
            name: shared.name.clone(),
            address,
            width,
            initial,
            read_only: shared.read_only,
            paired: shared.is_wide(),
        };
        end = address + location.bytes();
        location
    };
    aligned(test, flag).map(place).collect()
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
