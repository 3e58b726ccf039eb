//! The sources keep to the layers of docs/architecture.md, and each rule fails on sources that do not.

mod rules;
mod source;

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use rules::{
    FLOORS, circles_in_the_explorer, command_line_crates_outside_cli, explorer_imports,
    methods_on_foreign_types, upward_paths,
};
use source::Source;

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn sources() -> Vec<Source> {
    let src = repository("src");
    let files = WalkDir::new(&src).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        Source::new(&path.strip_prefix(&src).unwrap().to_string_lossy(), &fs::read_to_string(&path).unwrap())
    };
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).map(read).collect()
}

fn made_up(files: &[(&str, &str)]) -> Vec<Source> {
    files.iter().map(|(file, text)| Source::new(file, text)).collect()
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "src/ breaks the layers of docs/architecture.md:\n{}", faults.join("\n"));
}

#[test]
fn a_folder_uses_none_above_it() {
    let sources = sources();
    let folders = sources.iter().filter_map(|source| source.module.first()).unique().count();
    assert_none(&upward_paths(&sources));
    assert_eq!(folders, FLOORS.concat().len(), "FLOORS names a folder that is gone");
}

#[test]
fn a_type_has_its_methods_in_its_own_folder() {
    assert_none(&methods_on_foreign_types(&sources()));
}

#[test]
fn only_cli_knows_of_arguments_and_progress_bars() {
    assert_none(&command_line_crates_outside_cli(&sources()));
}

#[test]
fn the_explorers_files_import_each_other_in_no_circle() {
    let sources = sources();
    assert!(explorer_imports(&sources)["search"].contains("machine"), "the explorer's imports are not seen");
    assert_none(&circles_in_the_explorer(&sources));
}

#[test]
fn the_architecture_page_has_the_same_order_and_names_only_what_exists() {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let order = FLOORS[..FLOORS.len() - 1].iter().map(|folders| folders.join(", ")).join(" < ");
    assert!(page.contains(&order), "{order}");
    let prose = page.split("```").step_by(2).join("");
    let paths = prose.split('`').skip(1).step_by(2).filter(|code| code.contains('/')).collect_vec();
    let exists = |path: &str| {
        [path.to_owned(), format!("src/{path}"), format!("src/{path}.rs")]
            .iter()
            .any(|at| repository(at).exists())
    };
    assert!(!paths.is_empty());
    assert_eq!(paths.into_iter().filter(|path| !exists(path)).collect_vec(), [""; 0]);
}

#[test]
fn an_upward_path_is_found_however_it_is_written() {
    let faults = |text| upward_paths(&made_up(&[("read/lang/test.rs", text)]));
    for text in [
        "use crate::judge::Gate;",
        "pub(crate) use crate::judge::Gate as Door;",
        "use crate::{base::{self as ground, text}, judge::{Gate}};",
        "use super::super::super::judge::Gate;",
        "fn f(gate:crate::judge::Gate) {}",
        "fn f() { assert!(matches!(x, crate::judge::Gate { .. })); }",
        "mod inner { fn f() {} } #[cfg(test)] mod tests { use super::super::super::super::judge::Gate; }",
    ] {
        assert_eq!(faults(text), ["read/lang/test.rs: `crate::judge::Gate` is above `read`"], "{text}");
    }
    for through_the_root in ["use crate::Verdict;", "use crate::*;", "use crate::{self as root};"] {
        assert_eq!(faults(through_the_root).len(), 1, "{through_the_root}");
    }
    for text in [
        "use crate::{base::text, program::Op, read::input};",
        "/// [`crate::judge`]\npub(crate) const A: &str = \"crate::judge\"; // crate::judge",
        "mod tests { use super::super::super::judge; }",
    ] {
        assert_none(&faults(text));
    }
    assert_eq!(upward_paths(&made_up(&[("attic/mod.rs", "")])).len(), 1);
}

#[test]
fn a_method_on_another_folders_type_is_found() {
    let faults = |text| {
        methods_on_foreign_types(&made_up(&[("read/mod.rs", "struct Test;"), ("judge/lint.rs", text)]))
    };
    for text in ["impl Test {}", "use a::b; impl<F: Fn() -> u8> crate::read::Test<F> where F: Copy {}"] {
        assert_eq!(faults(text), ["judge/lint.rs: `Test` is not a type of `judge`: write a function"]);
    }
    assert_none(&faults("enum Own {} impl Own {} impl From<Own> for Test {} fn f() -> impl Sized {}"));
}

#[test]
fn a_command_line_crate_is_found_outside_cli() {
    for text in
        ["#[derive(clap::ValueEnum)] enum E {}", "use indicatif::ProgressBar;", "use clap_mangen::Man;"]
    {
        for (file, count) in [("base/arch.rs", 1), ("api.rs", 1), ("lib.rs", 1), ("cli/run.rs", 0)] {
            assert_eq!(
                command_line_crates_outside_cli(&made_up(&[(file, text)])).len(),
                count,
                "{file}: {text}"
            );
        }
    }
}

#[test]
fn a_circle_is_found_and_spelt_out() {
    let circles = |last| {
        circles_in_the_explorer(&made_up(&[
            ("engines/explore/mod.rs", "mod a; mod b; mod c; mod tests; pub(crate) use a::A;"),
            ("engines/explore/a.rs", "use super::b::B;"),
            ("engines/explore/b.rs", "use super::c::C;"),
            ("engines/explore/c.rs", last),
            ("engines/explore/tests.rs", "use super::A;"),
        ]))
    };
    assert_none(&circles("mod tests { use super::*; }"));
    assert_eq!(circles("use crate::engines::explore::a::A;"), ["a -> b -> c -> a"]);
    assert_eq!(circles("fn f() { super::b::g() }"), ["b -> c -> b"]);
    assert!(circles("use super::A;").contains(&"c -> mod -> c".to_owned()));
}
