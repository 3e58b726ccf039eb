//! The names of functions and variables.

use std::ops::Range;

use cpp_demangle::DemangleOptions;
use object::LittleEndian as LE;
use object::elf;
use object::read::elf::Sym;

use super::error::Problem;
use super::header::Elf;

/// In the order of their addresses.
#[derive(Default)]
pub(super) struct Symbols {
    all: Vec<Symbol>,
    /// Their addresses are offsets in a thread's block.
    thread_locals: Vec<Symbol>,
    names: String,
}

struct Symbol {
    addresses: Range<u64>,
    name: Range<usize>,
    kind: Kind,
    local: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Function,
    /// Its address is that of a function which returns the real one.
    Indirect,
    Variable,
    Label,
}

/// Longer names are cut, so that symbols which share one cannot fill the memory.
const LONGEST_NAME: usize = 4096;
const MOST_NAMES: usize = 256 << 20;

impl Symbols {
    pub(super) fn read(elf: &Elf) -> Result<Symbols, Problem> {
        let table = elf.sections.symbols(LE, elf.bytes, elf::SHT_SYMTAB)?;
        if table.is_empty() {
            return Err(Problem::Stripped);
        }
        let mut symbols =
            Symbols { all: Vec::with_capacity(table.len()), thread_locals: Vec::new(), names: String::new() };
        for symbol in table.iter().filter(|symbol| !symbol.is_undefined(LE)) {
            let kind = match symbol.st_type() {
                elf::STT_FUNC => Kind::Function,
                elf::STT_GNU_IFUNC => Kind::Indirect,
                elf::STT_OBJECT | elf::STT_TLS => Kind::Variable,
                elf::STT_NOTYPE => Kind::Label,
                _ => continue,
            };
            let name = table.symbol_name(LE, symbol)?;
            let name = String::from_utf8_lossy(&name[..name.len().min(LONGEST_NAME)]);
            let name = name.split_once('@').map_or(&*name, |(unversioned, _)| unversioned);
            // GNU ld calls RISC-V's global pointer absolute, though it moves with the data.
            let is_offset = symbol.st_type() == elf::STT_TLS;
            let fixed = is_offset || (symbol.is_absolute(LE) && name != "__global_pointer$");
            let start = if fixed { symbol.st_value(LE) } else { elf.placed(symbol.st_value(LE)) };
            symbols.push(name, start..start.saturating_add(symbol.st_size(LE)), kind, symbol.is_local());
            if is_offset {
                symbols.thread_locals.extend(symbols.all.pop());
            }
            if symbols.names.len() > MOST_NAMES {
                return Err(Problem::TooLarge { what: "symbol table", limit: MOST_NAMES as u64 });
            }
        }
        symbols.all.sort_by_key(|symbol| symbol.addresses.start);
        Ok(symbols)
    }

    fn push(&mut self, name: &str, addresses: Range<u64>, kind: Kind, local: bool) {
        let start = self.names.len();
        self.names.push_str(name);
        self.all.push(Symbol { addresses, name: start..self.names.len(), kind, local });
    }

    pub(super) fn add_variable(&mut self, name: &str, addresses: Range<u64>) {
        let at = self.all.partition_point(|symbol| symbol.addresses.start <= addresses.start);
        self.push(name, addresses, Kind::Variable, false);
        self.all[at..].rotate_right(1);
    }

    fn name(&self, symbol: &Symbol) -> &str {
        &self.names[symbol.name.clone()]
    }

    /// A global one comes before a `static` one of the same name.
    fn find(&self, name: &str) -> Option<&Symbol> {
        let named =
            self.all.iter().filter(|symbol| symbol.name.len() == name.len() && self.name(symbol) == name);
        named.min_by_key(|symbol| symbol.local)
    }

    pub(super) fn named(&self, name: &str) -> Option<Range<u64>> {
        self.find(name).map(|symbol| symbol.addresses.clone())
    }

    pub(super) fn main(&self) -> Result<u64, Problem> {
        let main = self.find("main").filter(|symbol| symbol.kind != Kind::Variable);
        main.map(|symbol| symbol.addresses.start).ok_or(Problem::NoMain)
    }

    fn starting_at(&self, address: u64, kind: Kind) -> impl Iterator<Item = &str> {
        let from_here = &self.all[self.all.partition_point(|symbol| symbol.addresses.start < address)..];
        let here = from_here.iter().take_while(move |symbol| symbol.addresses.start == address);
        here.filter(move |symbol| symbol.kind == kind).map(|symbol| self.name(symbol))
    }

    pub(super) fn functions_at(&self, address: u64) -> impl Iterator<Item = &str> {
        self.starting_at(address, Kind::Function)
    }

    /// The names of the function whose address `resolver` returns.
    pub(super) fn resolved_by(&self, resolver: u64) -> impl Iterator<Item = &str> {
        self.starting_at(resolver, Kind::Indirect)
    }

    /// Of several names for one thing, the shortest.
    fn around(&self, address: u64, kind: Kind) -> Option<&Symbol> {
        let before = &self.all[..self.all.partition_point(|symbol| symbol.addresses.start <= address)];
        let mut sized =
            before.iter().rev().filter(|it| it.kind == kind && !it.addresses.is_empty()).peekable();
        let start = sized.peek()?.addresses.start;
        let nearest = sized.take_while(|symbol| symbol.addresses.start == start);
        nearest.filter(|symbol| symbol.addresses.contains(&address)).min_by_key(|symbol| symbol.name.len())
    }

    pub(super) fn variable_at(&self, address: u64) -> Option<(String, Range<u64>)> {
        self.around(address, Kind::Variable).map(|it| (demangle(self.name(it)), it.addresses.clone()))
    }

    pub(super) fn thread_local_at(&self, offset: u64) -> Option<(String, Range<u64>)> {
        let symbol = self.thread_locals.iter().find(|it| it.addresses.contains(&offset))?;
        Some((demangle(self.name(symbol)), symbol.addresses.clone()))
    }

    pub(super) fn function_around(&self, address: u64) -> Option<String> {
        self.around(address, Kind::Function).map(|symbol| demangle(self.name(symbol)))
    }
}

/// A C++ name as its source has it, without parameters. Any other is left as it is.
pub(crate) fn demangle(name: &str) -> String {
    let options = DemangleOptions::new().no_params().no_return_type();
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    symbol.and_then(|symbol| symbol.demangle_with_options(&options).ok()).unwrap_or_else(|| name.to_owned())
}
