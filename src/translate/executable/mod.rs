//! A linked ELF executable, as the loader and the dynamic linker would leave it in memory.
//!
//! No shared library is loaded. A function that one would supply is an import: an address in no segment,
//! which stands for its name.

mod debug;
mod entries;
mod error;
mod header;
mod link;
mod listing;
mod load;
mod newer;
mod symbols;
#[cfg(test)]
mod tests;
mod types;
mod variables;

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use rustc_hash::FxHashMap;

use crate::base::arch::{Arch, Isa};
use crate::base::files;
use crate::program::Op;
use crate::translate::asm::{self, DecodeError, Site, Syntax};
use crate::translate::toolchain::{Compiler, Mnemonics, Promise, Toolchain};
use debug::Lines;
pub(crate) use error::Error;
use error::Problem;
use header::Elf;
use link::Imports;
use listing::Listing;
use symbols::Symbols;
pub(crate) use symbols::demangle;
pub(crate) use types::Type;
pub(crate) use variables::{Frame, Variable, Variables};

/// The largest file, debugging information included.
const LARGEST_FILE: u64 = 256 << 20;

/// Everything in it is below `1 << 40`.
pub(crate) struct Executable {
    pub isa: Isa,
    /// The most general target that it runs on, which gives its memory model.
    pub arch: Arch,
    has_lse2: bool,
    pub path: PathBuf,
    /// Loaded and relocated, in the order of their addresses. Imported variables have zeroed room in one.
    pub segments: Vec<Segment>,
    pub main: u64,
    /// `.preinit_array` and `.init_array`, in order.
    pub constructors: Vec<u64>,
    /// `.fini_array`, in the order of running.
    pub destructors: Vec<u64>,
    pub thread_local: ThreadLocal,
    /// A word, perhaps a read-only one, and the function whose result it must hold before the constructors run.
    pub indirect: Vec<(u64, u64)>,
    is_static: bool,
    imports: Imports,
    stubs: Vec<Range<u64>>,
    symbols: Symbols,
    listing: Listing,
    lines: Lines,
    /// By the start of each function that has been asked about, its store-exclusives without a promise.
    breaches: Mutex<FxHashMap<u64, Vec<(u64, asm::Breach)>>>,
}

/// It is zero past the end of `bytes`.
#[derive(Clone, Debug)]
pub(crate) struct Segment {
    pub addresses: Range<u64>,
    pub bytes: Vec<u8>,
    pub writable: bool,
}

/// Each thread's block has `size` bytes, starts as `image` and then zeros, and lies at `offset` from the
/// thread pointer, which must be a multiple of 4096.
#[derive(Clone, Debug, Default)]
pub(crate) struct ThreadLocal {
    pub image: Vec<u8>,
    pub size: u64,
    pub offset: i64,
}

/// A function and a line, as far as they are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// Demangled.
    pub function: Option<String>,
    pub file: Option<PathBuf>,
    pub line: Option<u32>,
}

impl Executable {
    /// The `compiler` that made it may have come with a disassembler.
    pub(crate) fn open(
        path: &Path,
        compiler: Option<&Compiler>,
        deadline: Option<Instant>,
    ) -> Result<Executable, Error> {
        let open = || {
            let (mut executable, base) = Executable::load(path, read(path, LARGEST_FILE + 1)?)?;
            executable.listing = Listing::of(executable.isa, path, executable.lines.file(), base, deadline)?;
            newer::name(
                executable.isa,
                &mut executable.listing,
                executable.lines.file(),
                base,
                compiler,
                deadline,
            )?;
            Ok(executable)
        };
        open().map_err(|problem| Error::new(path, problem))
    }

    /// One from [`Toolchain::build`], whose listing is kept in the cache. Only exact mnemonics are for decoding.
    pub(crate) fn built(
        toolchain: &Toolchain,
        path: &Path,
        mnemonics: Mnemonics,
    ) -> Result<Executable, Error> {
        let open = || {
            let (mut executable, base) = Executable::load(path, toolchain.cache.read(path)?)?;
            executable.listing =
                Listing::parse(executable.isa, toolchain.disassemble(path, base, mnemonics)?);
            let (image, compiler) = (executable.lines.file(), Some(&*toolchain.compiler));
            newer::name(executable.isa, &mut executable.listing, image, base, compiler, toolchain.deadline)?;
            Ok(executable)
        };
        open().map_err(|problem| Error::new(path, problem))
    }

    /// Code without data or symbols, whose first instruction is `main`.
    #[cfg(test)]
    pub(crate) fn of_listing(isa: Isa, text: &str) -> Option<Executable> {
        let listing = Listing::parse(isa, text.to_owned());
        let main = listing.addresses().next()?;
        Some(Executable {
            isa,
            arch: isa.arch(),
            has_lse2: false,
            path: PathBuf::new(),
            segments: Vec::new(),
            main,
            constructors: Vec::new(),
            destructors: Vec::new(),
            thread_local: ThreadLocal::default(),
            indirect: Vec::new(),
            is_static: false,
            imports: Imports::default(),
            stubs: Default::default(),
            symbols: Symbols::default(),
            listing,
            lines: Lines::new(Vec::new(), 0),
            breaches: Mutex::default(),
        })
    }

    /// All but the instructions, and what was added to the file's addresses.
    fn load(path: &Path, bytes: Vec<u8>) -> Result<(Executable, u64), Problem> {
        if bytes.len() as u64 > LARGEST_FILE {
            return Err(Problem::TooLarge { what: "file", limit: LARGEST_FILE });
        }
        let elf = Elf::parse(&bytes)?;
        let (isa, base, is_static) = (elf.isa, elf.base, elf.is_static);
        let mut symbols = Symbols::read(&elf)?;
        let main = symbols.main()?;
        let mut memory = load::Memory::of(&elf)?;
        let link::Linked { imports, indirect, mut thread_local } =
            link::link(&elf, &mut memory, &mut symbols)?;
        thread_local.image = memory.thread_local_image(&elf)?;
        let (constructors, destructors) = memory.constructors_and_destructors(&elf)?;
        let segments = memory.protect(&elf);
        let has = |promise: Promise| symbols.named(promise.symbol()).is_some();
        let is_tso = isa == Isa::Riscv64 && (elf.needs_ztso || has(Promise::Ztso));
        let executable = Executable {
            isa,
            arch: if is_tso { Arch::Riscv64Ztso } else { isa.arch() },
            has_lse2: has(Promise::Lse2),
            path: path.to_owned(),
            segments,
            main,
            constructors,
            destructors,
            thread_local,
            indirect,
            is_static,
            imports,
            stubs: elf.stubs(),
            symbols,
            listing: Listing::default(),
            lines: Lines::new(bytes, base),
            breaches: Mutex::default(),
        };
        Ok((executable, base))
    }

    /// As it runs on `target`, whose model may be stronger than the one that it was built for.
    pub(crate) fn on(self, target: Arch) -> Executable {
        if target == Arch::Riscv64Ztso && self.isa == target.isa() {
            Executable { arch: target, ..self }
        } else {
            self
        }
    }

    /// From the header alone, without any tool.
    pub(crate) fn isa_of(path: &Path) -> Result<Isa, Error> {
        read(path, header::SIZE).and_then(|start| header::isa(&start)).map_err(|it| Error::new(path, it))
    }

    /// Appends the ops of one instruction, and gives its flow (never a label) and the next address. The
    /// error is a sentence. None if no instruction starts at `address`.
    pub(crate) fn decode(
        &self,
        address: u64,
        ops: &mut Vec<Op>,
    ) -> Option<Result<(asm::Flow<'_>, u64), String>> {
        let Some((text, next)) = self.listing.at(address) else {
            let (text, next) = self.repeated(address)?;
            return asm::decode_turn(text, Site::Binary { address, next }, ops).map(|flow| Ok((flow, next)));
        };
        let is_vector = self.isa == Isa::Riscv64 && text.starts_with('v');
        let vectors = is_vector.then(|| asm::vector_setting(&self.listing.function_around(address), address));
        let context = asm::Context { has_lse2: self.has_lse2, vectors: vectors.flatten() };
        let flow = asm::decode_in(context, Syntax::of(self.isa), text, Site::Binary { address, next }, ops);
        Some(flow.map(|flow| (flow, next)).map_err(|error| {
            let text = asm::readable(text);
            match error {
                _ if let Some(advice) = newer::advice(self.isa, &text) => {
                    format!("`{text}` is not modelled: {advice}")
                }
                DecodeError::NotModelled { why, .. } => format!("`{text}` is not modelled: {why}"),
                DecodeError::System { .. } => {
                    format!("`{text}` is not modelled: it is a system-level instruction")
                }
                DecodeError::Unknown { .. } | DecodeError::Operand { .. } => {
                    format!("`{text}` is not modelled")
                }
            }
        }))
    }

    /// The instruction as objdump prints it. [`asm::readable`] tidies that.
    pub(crate) fn text(&self, address: u64) -> Option<&str> {
        self.listing.at(address).or_else(|| self.repeated(address)).map(|(text, _)| text)
    }

    /// The instruction whose turns have this address: see [`asm::decode_turn`].
    fn repeated(&self, address: u64) -> Option<(&str, u64)> {
        self.listing.at(address.checked_sub(1)?).filter(|(text, _)| text.starts_with("rep"))
    }

    /// Why this store-exclusive may fail for ever, if the architecture lets it.
    pub(crate) fn unpromised(&self, store_exclusive: u64) -> Option<String> {
        let function = self.listing.function_around(store_exclusive);
        let mut known = self.breaches.lock().unwrap_or_else(PoisonError::into_inner);
        let breaches =
            known.entry(function.first()?.0).or_insert_with(|| asm::unpromised(self.isa, &function));
        let (_, breach) = breaches.iter().find(|(store, _)| *store == store_exclusive)?;
        Some(breach.describe(store_exclusive, |at| self.text(at).map(asm::readable).unwrap_or_default()))
    }

    pub(crate) fn signal(&self, address: u64) -> Option<asm::Signal> {
        asm::signal(self.isa, self.text(address)?)
    }

    /// The mangled name, without a version, of the imported function that has this address.
    pub(crate) fn import(&self, address: u64) -> Option<&str> {
        self.imports.name(address)
    }

    /// Whether the code at `address` is the linker's, and only leads to a function of another library.
    pub(crate) fn is_stub(&self, address: u64) -> bool {
        self.stubs.iter().any(|stubs| stubs.contains(&address))
    }

    /// The mangled names of the functions that the executable itself defines at exactly this address.
    pub(crate) fn functions_at(&self, address: u64) -> impl Iterator<Item = &str> {
        self.symbols.functions_at(address)
    }

    /// The demangled name of the function around `address`.
    pub(crate) fn function_at(&self, address: u64) -> Option<String> {
        self.symbols.function_around(address)
    }

    /// The address of each instruction of the function around the one at `address`.
    pub(crate) fn instructions_around(&self, address: u64) -> impl Iterator<Item = u64> {
        self.listing.function_around(address).into_iter().map(|(address, _)| address)
    }

    /// Whether the C library is linked in.
    pub(crate) fn is_static(&self) -> bool {
        self.is_static
    }

    /// The addresses of a function or variable that is defined here, or of an imported variable.
    pub(crate) fn symbol(&self, name: &str) -> Option<Range<u64>> {
        self.symbols.named(name)
    }

    /// The demangled name and the addresses of the variable that holds `address`.
    pub(crate) fn variable_at(&self, address: u64) -> Option<(String, Range<u64>)> {
        self.symbols.variable_at(address)
    }

    /// The same for an offset in a thread's block.
    pub(crate) fn thread_local_at(&self, offset: u64) -> Option<(String, Range<u64>)> {
        self.symbols.thread_local_at(offset)
    }

    pub(crate) fn variables(&self) -> Option<&Variables> {
        self.lines.variables(self.isa)
    }

    /// Innermost first: more than one where code was inlined, and none outside every function.
    pub(crate) fn places(&self, address: u64) -> Vec<Place> {
        let mut places = self.lines.places(address);
        let function = self.symbols.function_around(address);
        match places.last_mut() {
            Some(outermost) => outermost.function = outermost.function.take().or(function),
            None if function.is_some() => places.push(Place { function, file: None, line: None }),
            None => {}
        }
        places
    }
}

/// At most the first `limit` bytes of a file.
fn read(path: &Path, limit: u64) -> Result<Vec<u8>, Problem> {
    let unreadable = |error: std::io::Error| Problem::Unreadable(error.to_string());
    // Opening a pipe could wait for ever.
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Problem::NotElf);
    }
    if limit > LARGEST_FILE && metadata.len() > LARGEST_FILE {
        return Err(Problem::TooLarge { what: "file", limit: LARGEST_FILE });
    }
    let mut bytes = Vec::with_capacity(metadata.len().min(limit) as usize);
    files::open_input(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)).map_err(unreadable)?;
    Ok(bytes)
}

/// Reads all that does not need objdump, and gives the numbers of segments and of constructors.
#[cfg(test)]
pub(crate) fn fuzz(bytes: &[u8]) -> Result<u64, String> {
    let (it, _) =
        Executable::load(Path::new("input"), bytes.to_vec()).map_err(|problem| problem.to_string())?;
    assert!(it.segments.iter().all(
        |it| it.addresses.end < 1 << 40 && it.bytes.len() as u64 <= it.addresses.end - it.addresses.start
    ));
    for address in it.segments.iter().map(|segment| segment.addresses.start).chain([it.main, 0, u64::MAX]) {
        let _ = (it.places(address), it.variable_at(address), it.import(address));
        let variable = it.variables().and_then(|all| {
            all.global(address).or(all.local(&Frame { at: it.main, ..Frame::default() }, address))
        });
        let _ = variable.map(|variable| variable.kind.field(0, 4).kind.name());
    }
    Ok((it.segments.len().min(8) << 8 | it.constructors.len().min(8)) as u64)
}
