//! A test's control: the same test with its ordering removed.
//!
//! Its operations come from a backend of its own and its primitives are made relaxed. Its plain
//! accesses are volatile, so that a control which fails shows what the CPU does, and not the compiler.

use std::sync::LazyLock;

use itertools::Itertools;
use strum::VariantArray;

use crate::base::arch::Arch;
use crate::program::Operation;
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::lang::Callee;
use crate::translate::emit::Layer;

static UNORDERED: LazyLock<Backend> = LazyLock::new(|| {
    let updates = Operation::VARIANTS.iter().filter_map(|&operation| update(operation));
    let source = Source::new(
        "unordered.yaml",
        include_str!("unordered.yaml").to_owned() + &updates.collect::<String>(),
    );
    Backend::parse(source).expect("the controls' backend is valid")
});

/// The lines under `ops` for a read-modify-write that is not composed of others.
fn update(operation: Operation) -> Option<String> {
    use Operation::*;
    let value = match operation.full() {
        full @ (Exchange | FetchAdd | FetchSub | FetchAnd | FetchOr | FetchXor) => {
            format!("atomic_{full}(x, v, relaxed)")
        }
        full @ (CompareExchange | CompareExchangeWeak) => {
            format!("atomic_{full}(x, expected, new, relaxed, relaxed)")
        }
        TestAndSetBit => "atomic_fetch_or(x, 1 << v, relaxed) >> v & 1".to_owned(),
        TestAndClearBit => "atomic_fetch_and(x, ~(1 << v), relaxed) >> v & 1".to_owned(),
        _ => return None,
    };
    let line = format!("  {}: return {value}\n", Callee::Operation(operation).usage());
    Some(if operation.has_wide_form() { line.replacen('(', "_u128(", 1) + &line } else { line })
}

/// It is the same for every architecture.
pub(super) fn layer() -> Layer {
    Layer::new(&UNORDERED, Arch::X86_64)
}

/// The header of [`layer`], which can follow another backend's in one file.
pub(super) fn header(layer: &Layer) -> String {
    let header = layer.header();
    let (_heading, code) = header.split_once('\n').unwrap_or_default();
    "\n/* The controls' backend */\n".to_owned()
        + &map_words(code, own_name)
        + "#define CONTROL_FENCE(order) LIT_CLOBBER()\n"
}

/// Code that was emitted for [`layer`], without its orders and with the names of [`header`].
pub(super) fn weaken(code: &str) -> String {
    map_words(code, |word| match word {
        "__atomic_thread_fence" | "__atomic_signal_fence" => "CONTROL_FENCE".to_owned(),
        _ if word.starts_with("__ATOMIC_") => "__ATOMIC_RELAXED".to_owned(),
        _ => own_name(word),
    })
}

fn own_name(word: &str) -> String {
    match word.strip_prefix("lit_") {
        Some(name) if name != "fail" => format!("control_{name}"),
        _ => word.to_owned(),
    }
}

/// A user's own names all have a prefix in emitted code, so none of them is one of the words above.
fn map_words(code: &str, map: impl Fn(&str) -> String) -> String {
    let pieces = code.chars().chunk_by(|c| c.is_ascii_alphanumeric() || *c == '_');
    pieces.into_iter().map(|(_, piece)| map(&piece.collect::<String>())).collect()
}
