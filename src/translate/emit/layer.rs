//! A backend as a C header for one architecture.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use itertools::Itertools;
use strum::VariantArray;

use super::body::{Scope, Writer};
use super::{FLAG_TYPE, atomic_type, comment, declared, integer_type};
use crate::base::arch::Arch;
use crate::program::{Operation, Width};
use crate::read::backend::{Backend, CSection, Spelling};
use crate::read::lang::{Callee, Definition, Returns, SharedKind, Signature, Subject, Test};
use crate::translate::toolchain::Toolchain;

/// Mistakes in a spelling that would otherwise compile, to something else than was meant.
const STRICT: [&str; 4] =
    ["return-type", "implicit-function-declaration", "incompatible-pointer-types", "int-conversion"];

/// The header defines the types `lit_atomic_u8` to `lit_atomic_u128` and `lit_flag`, a function named by
/// [`function_name`] for each operation that the backend has, `lit_flag_reset` and `lit_flag_taken`,
/// and what is in `support.h`.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    backend: Backend,
    arch: Arch,
    /// The names under `if_declared` that the headers are not known to have.
    absent: BTreeSet<String>,
}

/// An operation that a backend lacks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) struct Missing {
    pub backend: String,
    pub operation: Operation,
    /// None if no width has it.
    pub width: Option<Width>,
    /// The name under a user's `if_declared` for want of which it is left out.
    pub undeclared: Option<String>,
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "backend `{}` has no `{}`", self.backend, self.operation)?;
        self.width.map_or(Ok(()), |width| write!(f, " for u{}", width.bits()))?;
        self.undeclared.iter().try_for_each(|name| write!(f, ": its headers do not declare `{name}`"))
    }
}

impl crate::base::error::Blamed for Missing {
    fn blame(&self) -> crate::base::error::Blame {
        crate::base::error::Blame::Input
    }
}

enum Implementation<'a> {
    Spelt(&'a Spelling),
    Defined(&'a Definition),
}

/// `lit_read_u32`. Flags and barriers have no width in their names.
pub(crate) fn function_name(operation: Operation, width: Width) -> String {
    match Signature::of(operation).subject {
        Subject::Atomic => format!("lit_{operation}_u{}", width.bits()),
        Subject::Flag | Subject::None => format!("lit_{operation}"),
    }
}

/// The inverse of [`function_name`].
pub(crate) fn operation_of(function: &str) -> Option<Operation> {
    let name = function.strip_prefix("lit_")?;
    name.parse().ok().or_else(|| name.rsplit_once("_u")?.0.parse().ok())
}

impl Layer {
    /// C that overrides `ops` is taken to be there, or else a pass of the `ops` would stand for it.
    pub(crate) fn new(backend: &Backend, arch: Arch) -> Layer {
        let absent = if backend.wraps_header { declared::doubtful(backend.c(arch)) } else { BTreeSet::new() };
        Layer { backend: backend.clone(), arch, absent }
    }

    /// It also has the operations that depend on which headers the compiler finds.
    pub(crate) fn for_toolchain(backend: &Backend, toolchain: &Toolchain) -> Layer {
        let layer = Layer::new(backend, toolchain.arch);
        let doubtful = declared::doubtful(layer.section());
        let absent = declared::absent(doubtful, &layer.includes(), toolchain, &layer.cflags());
        Layer { absent, ..layer }
    }

    pub(crate) fn backend(&self) -> &Backend {
        &self.backend
    }

    pub(crate) fn section(&self) -> &CSection {
        self.backend.c(self.arch)
    }

    /// What the compiler needs in order to find and read the backend's headers.
    pub(crate) fn cflags(&self) -> Vec<String> {
        let c = self.section();
        let first = c.include_dirs.iter().map(|directory| format!("-I{}", directory.display()));
        let last = c.host_include_dirs.iter().map(|directory| format!("-idirafter{}", directory.display()));
        first.chain(last).chain(c.cflags.iter().cloned()).collect()
    }

    /// Whether the header has this operation. The width of a flag or a barrier is ignored.
    pub(crate) fn require(&self, operation: Operation, width: Width) -> Result<(), Missing> {
        let Some(lacking) = self.lacking(operation, width) else { return Ok(()) };
        let elsewhere = Width::WORDS.iter().any(|&other| self.lacking(lacking, other).is_none());
        let spelling = self.spelling(lacking, width).filter(|spelling| spelling.own);
        Err(Missing {
            undeclared: spelling.and_then(|spelling| self.undeclared(spelling, width)).cloned(),
            backend: self.backend.name.clone(),
            operation: lacking,
            width: elsewhere.then_some(width),
        })
    }

    /// Whether the backend has the operation and, if that is optional or for 128 bits, not only from a built-in
    /// parent.
    pub(crate) fn offers(&self, operation: Operation, width: Width) -> bool {
        match self.implementation(operation, width) {
            None => false,
            Some(Implementation::Spelt(_)) => true,
            Some(Implementation::Defined(definition))
                if (operation.is_optional() || definition.wide) && self.backend.borrows(definition) =>
            {
                false
            }
            // A composed operation follows its part, and any other may use what it likes.
            Some(Implementation::Defined(definition)) if self.backend.composes(operation) => {
                parts(definition).all(|part| self.offers(part, width))
            }
            Some(Implementation::Defined(_)) => self.lacking(operation, width).is_none(),
        }
    }

    /// Whether the header has every operation that the test calls.
    pub(crate) fn supports(&self, test: &Test) -> Result<(), Missing> {
        self.called(test).try_for_each(|(operation, width)| self.require(operation, width))
    }

    fn includes(&self) -> String {
        let c = self.section();
        let mut out =
            comment(&format!("Backend {} for {}", self.backend.name, self.arch)) + "\n" + &c.prelude;
        for name in &c.includes {
            let quoted = name.starts_with(['<', '"']);
            let _ =
                if quoted { writeln!(out, "#include {name}") } else { writeln!(out, "#include <{name}>") };
        }
        out
    }

    /// It goes first in a C file, since some projects' headers insist on that.
    pub(crate) fn header(&self) -> String {
        let c = self.section();
        let mut out = self.includes() + include_str!("support.h") + "\n" + &c.code + &self.types();
        let functions = self.functions();
        for &(operation, width) in &functions {
            let parameters = Signature::of(operation).parameters();
            out += &if_compiler_has(width, format!("{};\n", inline(operation, width, &parameters)));
        }
        let strict =
            STRICT.iter().map(|name| format!("#pragma GCC diagnostic error \"-W{name}\"\n")).join("");
        let _ = write!(out, "\n#ifdef __GNUC__\n#pragma GCC diagnostic push\n{strict}#endif\n");
        for (operation, width) in functions {
            out.extend(self.function(operation, width).map(|function| if_compiler_has(width, function)));
        }
        out + "#ifdef __GNUC__\n#pragma GCC diagnostic pop\n#endif\n" + &self.flag_helpers()
    }

    /// For a reader: only the functions that the test reaches, each after those that it calls.
    pub(crate) fn excerpt(&self, test: &Test) -> String {
        let mut reached = Vec::new();
        self.called(test).for_each(|(operation, width)| self.reach(operation, width, &mut reached));
        reached.into_iter().filter_map(|(operation, width)| self.function(operation, width)).join("\n")
    }

    /// Whether the test reaches an operation that is spelt in C.
    pub(crate) fn spells_any(&self, test: &Test) -> bool {
        let mut reached = Vec::new();
        self.called(test).for_each(|(operation, width)| self.reach(operation, width, &mut reached));
        let implementations =
            reached.into_iter().map(|(operation, width)| self.implementation(operation, width));
        implementations.flatten().any(|found| matches!(found, Implementation::Spelt(_)))
    }

    /// The operations that the test reaches and that are spelt in a user's C, or compiled amid it.
    pub(crate) fn own_operations(&self, test: &Test) -> Vec<Operation> {
        let mut reached = Vec::new();
        self.called(test).for_each(|(operation, width)| self.reach(operation, width, &mut reached));
        if test.shared.iter().any(|shared| shared.kind == SharedKind::Flag) {
            // It gives every flag its first value.
            reached.push((Operation::InitFlag, self.backend.flag.width));
        }
        reached
            .retain(|&(operation, width)| self.section().own_surroundings || self.is_own(operation, width));
        reached.into_iter().map(|(operation, _)| operation).sorted().dedup().collect()
    }

    /// Whether the operation itself is spelt in a user's C.
    pub(crate) fn is_own(&self, operation: Operation, width: Width) -> bool {
        matches!(self.implementation(operation, width), Some(Implementation::Spelt(spelling)) if spelling.own)
    }

    /// Whether every call of it runs a compare-and-swap, as far as that shows without its own C.
    pub(super) fn always_compares(&self, callee: Callee, width: Width) -> bool {
        let Callee::Operation(operation) = callee else { return callee.signature().expected };
        match self.implementation(operation, width) {
            Some(Implementation::Defined(definition)) => {
                definition.body.certain_calls().any(|call| self.always_compares(call.callee, width))
            }
            _ => operation == Operation::CompareExchange,
        }
    }

    fn called(&self, test: &Test) -> impl Iterator<Item = (Operation, Width)> {
        super::operations(test, self.backend.flag.width)
    }

    fn reach(&self, operation: Operation, width: Width, reached: &mut Vec<(Operation, Width)>) {
        if reached.iter().any(|&(other, its)| function_name(other, its) == function_name(operation, width)) {
            return;
        }
        if let Some(Implementation::Defined(definition)) = self.implementation(operation, width) {
            parts(definition).for_each(|part| self.reach(part, width, reached));
        }
        reached.push((operation, width));
    }

    fn spelling(&self, operation: Operation, width: Width) -> Option<&Spelling> {
        let c = self.section();
        let general = c.spelling(operation, None);
        match Signature::of(operation).subject {
            Subject::Atomic if width == Width::U128 => c.spelling(operation, Some(width)),
            // A header that lists its types has no other widths, unless it spells one by name.
            Subject::Atomic if !c.types.is_empty() && !c.types.contains_key(&width) => {
                c.spelling(operation, Some(width)).filter(|&found| Some(found) != general)
            }
            Subject::Atomic => c.spelling(operation, Some(width)),
            Subject::Flag | Subject::None => general,
        }
    }

    /// A name that the spelling uses and the headers lack.
    fn undeclared(&self, spelling: &Spelling, width: Width) -> Option<&String> {
        if self.absent.is_empty() {
            return None;
        }
        let body = spelling.body.replace("{bits}", &width.bits().to_string());
        declared::words(&body).find_map(|word| self.absent.get(word))
    }

    fn implementation(&self, operation: Operation, width: Width) -> Option<Implementation<'_>> {
        match self.spelling(operation, width) {
            Some(spelling) if self.undeclared(spelling, width).is_none() => {
                Some(Implementation::Spelt(spelling))
            }
            // The name may be misspelt, and then nothing else may pass in its place.
            Some(spelling) if spelling.own => None,
            _ => self.backend.definition_at(operation, width).map(Implementation::Defined),
        }
    }

    /// The operation itself, or the first that it is composed from, if the backend lacks that.
    fn lacking(&self, operation: Operation, width: Width) -> Option<Operation> {
        match self.implementation(operation, width) {
            None => Some(operation),
            Some(Implementation::Spelt(_)) => None,
            Some(Implementation::Defined(definition)) => {
                parts(definition).find_map(|part| self.lacking(part, width))
            }
        }
    }

    fn functions(&self) -> Vec<(Operation, Width)> {
        let widths = |operation| match Signature::of(operation).subject {
            Subject::Atomic => Width::ALL,
            Subject::Flag | Subject::None => std::slice::from_ref(&self.backend.flag.width),
        };
        let all = Operation::VARIANTS.iter().flat_map(|&op| widths(op).iter().map(move |&width| (op, width)));
        all.filter(|&(operation, width)| self.lacking(operation, width).is_none()).collect()
    }

    fn types(&self) -> String {
        let c = self.section();
        let flag = c.flag_type.clone().unwrap_or_else(|| integer_type(self.backend.flag.width));
        let mut out = format!("typedef {flag} {FLAG_TYPE};\n");
        for &width in Width::ALL {
            let (name, bytes) = (atomic_type(width), width.bytes());
            let definition = match c.types.get(&width) {
                None => format!("typedef {} {name};\n", integer_type(width)),
                Some(own) => format!(
                    "typedef {own} {name};\n_Static_assert(sizeof({name}) == {bytes}, \
                     \"an atomic type must hold its value and nothing else, so no lock\");\n"
                ),
            };
            out += &if_compiler_has(width, definition);
        }
        out
    }

    fn function(&self, operation: Operation, width: Width) -> Option<String> {
        Some(match self.implementation(operation, width)? {
            Implementation::Spelt(Spelling { parameters, body, .. }) => {
                let parameters = parameters.iter().map(String::as_str).collect_vec();
                let body =
                    body.replace("{bits}", &width.bits().to_string()).replace("{type}", &integer_type(width));
                let end = if body.trim_end().ends_with(';') { "" } else { "\n;" };
                let body = body.trim_end().lines().map(|line| format!("    {line}")).join("\n");
                format!("{}\n{{\n{body}{end}\n}}\n", inline(operation, width, &parameters))
            }
            Implementation::Defined(definition) => {
                let signature = Signature::of(operation);
                let c = self.section();
                let own_type = match signature.subject {
                    Subject::Flag => c.flag_type.is_some(),
                    Subject::Atomic | Subject::None => c.types.contains_key(&width),
                };
                let mut writer =
                    Writer::new(&definition.body, Scope::Operation { definition, width, own_type });
                writer.run_operation(signature.returns, width);
                format!("{}\n{}", inline(operation, width, &signature.parameters()), writer.finish())
            }
        })
    }

    /// A flag starts as the header's `init_flag` leaves it, or else with the backend's value for free.
    fn flag_helpers(&self) -> String {
        let flag = self.backend.flag;
        let reset = match self.implementation(Operation::InitFlag, flag.width) {
            Some(Implementation::Spelt(_)) => "lit_init_flag(f);".to_owned(),
            _ if self.section().flag_type.is_some() => format!("LIT_POKE_U8(f, {}ull);", flag.free),
            _ => format!("LIT_POKE_U{}(f, {}ull);", flag.width.bits(), flag.free),
        };
        format!(
            "LIT_INLINE void lit_flag_reset(lit_flag *f)\n{{\n    {reset}\n}}\n\
             LIT_INLINE bool lit_flag_taken(lit_flag *f)\n{{\n    \
                 union {{ uint64_t zero; lit_flag flag; }} fresh = {{0}};\n    \
                 bool differs = false;\n    \
                 lit_flag_reset(&fresh.flag);\n    \
                 for (size_t i = 0; i < sizeof *f; i++)\n        \
                     differs |= LIT_PEEK_U8((char *)f + i) != LIT_PEEK_U8((char *)&fresh.flag + i);\n    \
                 return differs;\n}}\n"
        )
    }
}

/// A compiler without 128-bit integers must still build the other tests.
fn if_compiler_has(width: Width, lines: String) -> String {
    if width == Width::U128 { format!("#ifdef __SIZEOF_INT128__\n{lines}#endif\n") } else { lines }
}

/// The operations that a definition calls.
fn parts(definition: &Definition) -> impl Iterator<Item = Operation> {
    definition.body.calls().into_iter().filter_map(|(call, _)| match call.callee {
        Callee::Operation(part) => Some(part),
        Callee::Primitive(_) => None,
    })
}

fn inline(operation: Operation, width: Width, parameters: &[&str]) -> String {
    format!("LIT_INLINE {}", prototype(&function_name(operation, width), operation, width, parameters))
}

/// The head of a function that takes and gives what the operation does.
pub(crate) fn prototype(name: &str, operation: Operation, width: Width, parameters: &[&str]) -> String {
    let (signature, integer) = (Signature::of(operation), integer_type(width));
    let subject = match signature.subject {
        Subject::Atomic => Some(atomic_type(width) + " *"),
        Subject::Flag => Some(format!("{FLAG_TYPE} *")),
        Subject::None => None,
    };
    let rest =
        [signature.expected.then(|| format!("{integer} *")), signature.value.then(|| format!("{integer} "))];
    let types = [subject].into_iter().chain(rest).flatten();
    let list = types.zip(parameters).map(|(c_type, name)| c_type + name).join(", ");
    let returns = match signature.returns {
        Returns::Nothing => "void",
        Returns::Value => &integer,
        Returns::Truth => "bool",
    };
    let list = if list.is_empty() { "void" } else { &list };
    format!("{returns} {name}({list})")
}
