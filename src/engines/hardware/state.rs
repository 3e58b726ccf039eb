//! Tells the harness where a backend's own variables are, so that it can reset them (`c/state.h`).
//!
//! They are the writable variables of the tests' object file, since the tests themselves have none.

use std::collections::HashSet;

use object::{File, Object, ObjectSection, ObjectSymbol, SectionKind, Symbol, SymbolKind};

/// As `LIT_MOST_VARIABLES` in `c/base.h`.
const MOST_VARIABLES: usize = 1024;

/// The executable with its table filled in. None if there is nothing to reset, or no symbol to find it by.
pub(super) fn listed(object: &[u8], executable: &[u8]) -> Option<Vec<u8>> {
    let (object, linked) = (File::parse(object).ok()?, File::parse(executable).ok()?);
    let source = object.symbols().find(|symbol| symbol.kind() == SymbolKind::File)?.name().ok()?;
    let variables = object.symbols().filter(|symbol| is_variable(&object, symbol));
    let names: HashSet<(&str, bool)> =
        variables.filter_map(|it| Some((it.name().ok()?, it.is_local()))).collect();
    let [table, thread_base] = ["lit_state", "lit_thread_state"].map(|name| linked.symbol_by_name(name));
    let (table, thread_base) = table.zip(thread_base)?;

    // Local symbols follow the name of their file.
    let mut is_own_file = false;
    let mut rows = Vec::new();
    for symbol in linked.symbols() {
        let name = symbol.name().unwrap_or_default();
        if symbol.kind() == SymbolKind::File {
            is_own_file = name == source;
        } else if names.contains(&(name, false)) || (is_own_file && names.contains(&(name, true))) {
            let is_thread_local = symbol.kind() == SymbolKind::Tls;
            let base = if is_thread_local { &thread_base } else { &table };
            rows.push([symbol.address().wrapping_sub(base.address()), symbol.size(), is_thread_local.into()]);
        }
    }
    let rows: Vec<u8> = rows.into_iter().take(MOST_VARIABLES).flatten().flat_map(u64::to_le_bytes).collect();
    let section = linked.section_by_index(table.section_index()?).ok()?;
    let start = usize::try_from(section.file_range()?.0 + table.address() - section.address()).ok()?;
    let mut patched = executable.to_vec();
    patched.get_mut(start..start + rows.len())?.copy_from_slice(&rows);
    (!rows.is_empty()).then_some(patched)
}

fn is_variable(object: &File, symbol: &Symbol) -> bool {
    use SectionKind::{Data, Tls, UninitializedData, UninitializedTls};
    let section = symbol.section_index().and_then(|index| object.section_by_index(index).ok());
    let is_writable = section.is_some_and(|section| {
        matches!(section.kind(), Data | UninitializedData | Tls | UninitializedTls)
            && !section.name().is_ok_and(|name| name.starts_with(".data.rel.ro"))
    });
    symbol.size() > 0 && (is_writable || symbol.is_common())
}
