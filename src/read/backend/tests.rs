//! Backends' files: inheritance, the `c:` section, known failures and mistakes.

use super::{Backend, Case, Known};
use crate::base::arch::Arch;
use crate::program::findings::Engine;
use crate::program::{Operation, Width};
use crate::read::input::{InputError, Source, yaml};

fn parse(rest: &str) -> Result<Backend, InputError> {
    Backend::parse(Source::new("b.yaml", format!("name: b\n{rest}")))
}

fn code(backend: &Backend, operation: Operation) -> &str {
    let definition = backend.definition(operation).unwrap();
    definition.source.slice(definition.body.statements[0].span)
}

#[test]
fn built_in_backends_and_tests_are_called_as_their_files_are() {
    for name in Backend::built_in_names() {
        let backend = Backend::find(&name).unwrap();
        assert_eq!((&backend.name, backend.built_in), (&name, true));
        assert!(backend.known.iter().all(|known| !known.why.is_empty() && known.built_in));
        backend
            .known
            .iter()
            .flat_map(|known| &known.test)
            .for_each(|test| drop(crate::read::suite::test(test).unwrap()));
    }
    for test in crate::read::suite::all().unwrap() {
        assert_eq!(crate::read::suite::test(&test.name).unwrap().source.path(), test.source.path());
    }
}

#[test]
fn a_child_inherits_everything_but_known_failures() {
    let parent = parse("extends: stdatomic\nknown: [{test: t}]").unwrap();
    let child = parent.extended_by(Source::new("c.yaml", "name: c\nops:\n  read(p): return p")).unwrap();
    for child in [Backend::from_sources(&child.sources).unwrap(), child] {
        assert_eq!(code(&child, Operation::Read), "return p");
        assert_eq!(code(&child, Operation::Write), "atomic_store(x, v, relaxed)");
        assert_eq!((&*child.name, child.flag.free, child.known.len(), child.sources.len()), ("c", 1, 0, 3));
    }
}

#[test]
fn a_flag_starts_as_the_backend_would_leave_a_free_one() {
    let flag = |rest| parse(rest).map(|backend| (backend.flag.width, backend.flag.free)).unwrap();
    assert_eq!(flag("extends: stdatomic\nflag: {width: u8}"), (Width::U8, 1));
    assert_eq!(flag("ops:\n  init_flag(f): atomic_store(f, 7, relaxed)"), (Width::U32, 7));
    assert_eq!(
        flag("ops:\n  test_set_flag(f): return exchange(f, 0)\n  clear_flag(f): f = 1"),
        (Width::U32, 1)
    );
    assert_eq!(flag("extends: stdatomic\nops:\n  clear_flag(f): f = 0"), (Width::U32, 1));
}

#[test]
fn redefining_an_operation_drops_its_inherited_c() {
    let child =
        parse("extends: traditional\nops:\n  exchange(x, v): return atomic_exchange(x, v, relaxed)").unwrap();
    let spelt = |operation, arch| child.c(arch).spelling(operation, Some(Width::U32)).is_some();
    assert!(spelt(Operation::FetchAdd, Arch::X86_64));
    assert!(!spelt(Operation::Exchange, Arch::X86_64) && !spelt(Operation::FetchAdd, Arch::Riscv64));
}

#[test]
fn the_most_specific_c_wins() {
    let backend = parse(
        "c:\n  ops: {read(x): any, read_u64(x): wide}\n  arm64: {ops: {read(x): arm}}\n  aarch64-lse: {ops: {read_u32(x): lse}}",
    )
    .unwrap();
    let read = |arch, width| &*backend.c(arch).spelling(Operation::Read, Some(width)).unwrap().body;
    assert!(backend.wraps_header);
    assert_eq!([read(Arch::Riscv64, Width::U32), read(Arch::Riscv64, Width::U64)], ["any", "wide"]);
    assert_eq!([read(Arch::Aarch64Outline, Width::U32), read(Arch::Aarch64Lse, Width::U32)], ["arm", "lse"]);
}

#[test]
fn extends_follows_files_and_refuses_cycles() {
    let directory = tempfile::tempdir().unwrap();
    let write = |name: &str, parent: &str| {
        let path = directory.path().join(format!("{name}.yaml"));
        std::fs::write(&path, format!("name: {name}\nextends: {parent}")).map(|()| path).unwrap()
    };
    let (a, _) = (write("a", "./b.yaml"), write("b", "traditional"));
    assert_eq!(code(&Backend::read(&a).unwrap(), Operation::Read), "return volatile_load(x)");
    write("b", "a");
    assert!(Backend::read(&a).unwrap_err().message().ends_with("a -> b -> a"));
    (0..20).for_each(|number| drop(write(&format!("n{number}"), &format!("n{}", number + 1))));
    assert!(Backend::read(&write("a", "n0")).unwrap_err().message().contains("limit"));
}

#[test]
fn mistakes() {
    for (rest, line, says) in [
        ("extends: stdatomc", 2, "did you mean `stdatomic`?"),
        ("extend: stdatomic", 2, "did you mean `extends`?"),
        ("about: nothing", 1, "defines nothing"),
        ("ops:\n  raed(x): return x", 3, "did you mean `read`?"),
        ("ops:\n  write(x): x = 1", 3, "write `write(x, v)`"),
        ("ops:\n  read(x): return x\n  read(y): return y", 4, "defined twice"),
        ("ops:\n  read(x): atomic_load(x, relaxed)", 3, "end every path with `return"),
        ("ops:\n  read(x): if (x) return 1", 3, "end every path with `return"),
        ("ops:\n  read(x): return atomic_load(y, relaxed)", 3, "unknown location `y`"),
        ("ops:\n  read(x): return read(x)", 3, "read -> read"),
        ("ops:\n  fetch_add(x, v): return add_fetch(x, v) - v", 3, "is recursive"),
        ("extends: stdatomic\nflag: {width: u8, free: 256}", 3, "does not fit"),
        ("extends: stdatomic\nflag: {free: 0}", 3, "must define"),
        ("extends: stdatomic\nknown:\n  - tset: t", 4, "did you mean `test`?"),
        ("extends: stdatomic\nknown:\n  - arch: riscv46", 4, "did you mean `riscv64`?"),
        ("extends: stdatomic\nknown:\n  - test: []", 4, "at least one"),
        ("extends: stdatomic\nknown:\n  - test:", 4, "at least one"),
        ("c:\n  risv64: {}", 3, "did you mean `riscv64`?"),
        ("c:\n  types: {u33: int}", 3, "did you mean `u32`?"),
    ] {
        let error = parse(rest).map(|backend| backend.name).unwrap_err();
        assert!(error.to_string().contains(says), "should say {says:?}:\n{error}");
        assert_eq!(
            (error.path(), error.position().map(|at| at.line)),
            (Some("b.yaml".as_ref()), Some(line)),
            "{error}"
        );
    }
}

#[test]
fn a_known_failure_matches_on_every_field_that_it_has() {
    let cc = Some("riscv64-linux-gnu-gcc (Debian 12.2.0-13) 12.2.0");
    let case = Case {
        test: "t",
        built_in_test: false,
        backend: "b",
        arch: Arch::Riscv64,
        engine: Engine::Compiled,
        cc,
    };
    let known = |entry: &str| yaml::parse::<Known>(&Source::new("k.yaml", entry)).unwrap();
    for entry in
        ["why: all", "{test: [s, t], backend: b, arch: rv64, engine: compiled}", "cc: gcc-12", "cc: gcc 12.2"]
    {
        assert!(known(entry).matches(&case), "{entry}");
    }
    for entry in
        ["test: s", "backend: c", "arch: aarch64", "engine: isa", "cc: clang", "cc: gcc-1", "cc: gcc-2"]
    {
        assert!(!known(entry).matches(&case), "{entry}");
    }
    assert!(!known("cc: gcc").matches(&Case { cc: None, ..case }));
    let built_in = Known { built_in: true, ..known("test: t") };
    assert!(!built_in.matches(&case) && built_in.matches(&Case { built_in_test: true, ..case }));
}
