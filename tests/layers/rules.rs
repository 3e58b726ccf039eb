//! Each rule gives a sentence for every place that breaks it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;

use crate::source::Source;

/// The lowest first. `fuzz` and `tests` are compiled only for tests.
pub const FLOORS: [&[&str]; 9] = [
    &["base", "program"],
    &["read"],
    &["translate"],
    &["engines"],
    &["judge"],
    &["report"],
    &["tools"],
    &["cli", "api"],
    &["main", "fuzz", "tests"],
];

/// The crates that only `cli` may name, each with those that start with its name and `_`.
const COMMAND_LINE_CRATES: [&str; 3] = ["clap", "indicatif", "terminal_size"];

const EXPLORER: [&str; 2] = ["engines", "explore"];

fn floor(folder: &str) -> Option<usize> {
    FLOORS.iter().position(|folders| folders.contains(&folder))
}

/// Every file but `lib.rs`, with its top-level module.
fn in_folders(sources: &[Source]) -> impl Iterator<Item = (&Source, &str)> {
    sources.iter().filter_map(|source| Some((source, source.module.first()?.as_str())))
}

pub fn upward_paths(sources: &[Source]) -> Vec<String> {
    let mut faults = Vec::new();
    for (source, folder) in in_folders(sources) {
        let Some(own) = floor(folder) else {
            faults.push(format!("{}: `{folder}` has no floor: give it one in FLOORS", source.file));
            continue;
        };
        for path in source.paths() {
            // What is in no folder is an item of the library's root, which may come from anywhere.
            let used = path.first().and_then(|folder| floor(folder)).or(floor("api"));
            if used > Some(own) {
                faults.push(format!("{}: `crate::{}` is above `{folder}`", source.file, path.join("::")));
            }
        }
    }
    faults
}

/// A method needs no import, so one that is added from above could be called from below unseen.
pub fn methods_on_foreign_types(sources: &[Source]) -> Vec<String> {
    let declared: HashSet<(&str, &String)> = in_folders(sources)
        .flat_map(|(source, folder)| source.declared_types().map(move |name| (folder, name)))
        .collect();
    let mut faults = Vec::new();
    for (source, folder) in in_folders(sources) {
        for name in source.extended_types().filter(|name| !declared.contains(&(folder, *name))) {
            faults.push(format!("{}: `{name}` is not a type of `{folder}`: write a function", source.file));
        }
    }
    faults
}

pub fn command_line_crates_outside_cli(sources: &[Source]) -> Vec<String> {
    let is_one = |token: &&String| {
        let mut rests = COMMAND_LINE_CRATES.iter().filter_map(|name| token.strip_prefix(name));
        rests.any(|rest| rest.is_empty() || rest.starts_with('_'))
    };
    let mut faults = Vec::new();
    for source in sources.iter().filter(|source| source.module.first().is_none_or(|folder| folder != "cli")) {
        for name in source.tokens.iter().filter(is_one).unique() {
            faults.push(format!("{}: `{name}` belongs to `cli`", source.file));
        }
    }
    faults
}

/// For each of the explorer's files, the others that it imports. `mod.rs` is `mod`, and stands on all but
/// `tests`, so to take a name from it is a circle too.
pub fn explorer_imports(sources: &[Source]) -> BTreeMap<String, BTreeSet<String>> {
    let explorer = EXPLORER.map(str::to_owned);
    let file = |path: &[String]| {
        Some(path.strip_prefix(&explorer)?.first().map_or("mod", String::as_str).to_owned())
    };
    let files: BTreeSet<String> = sources.iter().filter_map(|source| file(&source.module)).collect();
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for source in sources {
        let Some(own) = file(&source.module) else { continue };
        let named = source.paths().into_iter().filter_map(|path| file(&path));
        let named = named.map(|name| if files.contains(&name) { name } else { "mod".to_owned() });
        let declared = files.iter().filter(|name| own == "mod" && *name != "tests").cloned();
        imports.entry(own.clone()).or_default().extend(named.chain(declared).filter(|name| *name != own));
    }
    imports
}

pub fn circles_in_the_explorer(sources: &[Source]) -> Vec<String> {
    let imports = explorer_imports(sources);
    let circle_from = |start: &String| {
        let (mut pending, mut seen) = (vec![vec![start]], BTreeSet::new());
        while let Some(trail) = pending.pop() {
            for next in imports.get(*trail.last()?).into_iter().flatten() {
                let longer = [&trail[..], &[next]].concat();
                if next == start {
                    return Some(longer.iter().join(" -> "));
                }
                // A circle is told once, from the file that sorts first.
                if next > start && seen.insert(next) {
                    pending.push(longer);
                }
            }
        }
        None
    };
    imports.keys().filter_map(circle_from).collect()
}
