//! Every released item of the library, with its signature. A break here fails to compile.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::str::FromStr;
use std::time::Duration;

use litmus::{Arch, Check, Engine, Error, Report, Row, Verdict};
use serde::Serialize;
use serde::de::DeserializeOwned;
use strum::VariantArray;

use crate::released;

const _: fn() -> ExitCode = litmus::main;
const _: fn() -> Option<Arch> = Arch::host;

const _: fn() -> Check = Check::new;
const _: [fn(Check) -> Check; 3] = [Check::all_arches, Check::strict, Check::deny_fragile];
const _: fn(Check, &str, &str) -> Check = Check::source;
const _: fn(Check, Arch) -> Check = Check::arch;
const _: fn(Check, Engine) -> Check = Check::engine;
const _: fn(Check, u32) -> Check = Check::unroll;
const _: fn(Check, Duration) -> Check = Check::timeout;
const _: fn(&Check) -> Result<Report, Error> = Check::run;

const _: fn(&Report) -> bool = Report::passed;
const _: fn(&Report) = Report::assert_passed;
const _: fn(&Report) -> String = Report::to_json;

/// These take any kind of path.
fn paths<P: AsRef<Path>>() {
    let _: fn(P) -> Result<Check, Error> = Check::from_config;
    let _: [fn(Check, P) -> Check; 2] = [Check::test, Check::backend];
}

/// A row's texts live as long as the report, and not only as long as the row.
fn rows<'a>(report: &'a Report) -> impl ExactSizeIterator<Item = Row<'a>> + Send + Sync {
    let _: fn(&Row<'a>) -> &'a str = Row::test;
    let _: fn(&Row<'a>) -> Option<&'a str> = Row::backend;
    let _: fn(&Row<'a>) -> Option<Arch> = Row::arch;
    let _: fn(&Row<'a>) -> Verdict = Row::verdict;
    let _: fn(&Row<'a>) -> bool = Row::is_known;
    report.rows()
}

macro_rules! implements {
    ($type:ty: $($bounds:tt)+) => {
        const _: fn() = || {
            fn holds<T: Debug + Send + Sync + Unpin + $($bounds)+>() {}
            holds::<$type>();
        };
    };
}

implements!(Check: Clone + Default + UnwindSafe + RefUnwindSafe + 'static);
implements!(Report: Clone + Display + UnwindSafe + RefUnwindSafe + 'static);
implements!(Row<'static>: Copy + UnwindSafe + RefUnwindSafe);
implements!(Error: std::error::Error + 'static);
implements!(Arch: FromStr<Err = strum::ParseError> + for<'a> TryFrom<&'a str> + Into<&'static str>);
implements!(Engine: clap::ValueEnum);

/// The variants have these names, in text and in JSON, and sort in this order.
#[track_caller]
fn assert_variants<T>(variants: &[T], names: &[&str])
where
    T: Copy + Debug + Display + Ord + Hash + Send + Sync,
    T: Serialize + DeserializeOwned + schemars::JsonSchema + VariantArray,
{
    assert!(variants.is_sorted());
    assert_eq!(variants.iter().map(T::to_string).collect::<Vec<_>>(), names);
    assert_eq!(serde_json::to_value(variants).unwrap(), serde_json::json!(names));
    assert_eq!(serde_json::from_value::<Vec<T>>(serde_json::json!(names)).unwrap(), variants);
    assert!(variants.iter().all(|variant| T::VARIANTS.contains(variant)));
}

#[test]
fn variants_keep_their_names_and_their_order() {
    use Arch::{Aarch64, Aarch64Lse, Aarch64Outline, Riscv64, X86_64};
    use Engine::{C11, Compiled, Hardware, Isa, Loom, Shuttle};
    use Verdict::{Broken, Fragile, Inconclusive, Ok, Skipped, Unseen};
    assert_variants(
        &[X86_64, Aarch64, Aarch64Lse, Aarch64Outline, Riscv64],
        &["x86_64", "aarch64", "aarch64-lse", "aarch64-outline", "riscv64"],
    );
    assert_variants(
        &[C11, Isa, Compiled, Loom, Shuttle, Hardware],
        &["c11", "isa", "compiled", "loom", "shuttle", "hardware"],
    );
    assert_variants(
        &[Broken, Inconclusive, Fragile, Ok, Unseen, Skipped],
        &["broken", "inconclusive", "fragile", "ok", "unseen", "skipped"],
    );
    assert_eq!(
        ["AMD64", "arm64", "rv64"].map(|name| name.parse().ok()),
        [X86_64, Aarch64, Riscv64].map(Some)
    );
}

#[test]
fn the_released_project_is_checked_with_every_engine_that_needs_no_tool() {
    paths::<PathBuf>();
    let check = Check::new()
        .test(released("project/litmus/tests"))
        .backend(released("project/litmus/backend.yaml"))
        .arch(Arch::Riscv64);
    for (engine, verdict) in [
        (Engine::C11, Verdict::Ok),
        (Engine::Isa, Verdict::Ok),
        (Engine::Loom, Verdict::Unseen),
        (Engine::Shuttle, Verdict::Unseen),
    ] {
        let report = check.clone().engine(engine).run().unwrap();
        report.assert_passed();
        let found: Vec<_> = rows(&report).map(|row| (row.test(), row.backend(), row.verdict())).collect();
        assert_eq!(found, [("publish", Some("my-atomics"), verdict)], "{engine}");
    }
}
