use super::compiler::parse_banner;
use super::*;
use crate::base::arch::Isa;

#[test]
fn a_banner_gives_family_version_and_target() {
    let gcc = "Using built-in specs.\nTarget: riscv64-linux-gnu\ngcc version 12.2.0 (Debian 12.2.0-13)\n";
    assert_eq!(parse_banner(gcc), Some((Family::Gcc, "12.2.0".into(), "riscv64-linux-gnu".into())));
    let clang = "Apple clang version 15.0.0 (clang-1500)\nTarget: arm64-apple-darwin23\n";
    assert_eq!(parse_banner(clang), Some((Family::Clang, "15.0.0".into(), "arm64-apple-darwin23".into())));
    assert_eq!(parse_banner("tcc version 0.9.27"), None);
}

#[test]
fn a_compiler_that_is_not_there_is_named() {
    let error = Compiler::named("no-such-cc", Isa::Riscv64).unwrap_err();
    assert!(error.to_string().starts_with("the compiler `no-such-cc` was not found"), "{error}");
}

#[test]
fn the_cache_makes_each_file_once_and_keeps_no_failed_one() {
    let root = tempfile::tempdir().unwrap();
    let cache = Cache::at(root.path()).unwrap();
    let failed = cache.file(&[b"a", b"b"], "c", |path| {
        cache.write(path, "half")?;
        Err(Error::NoCompiler(Isa::Riscv64))
    });
    assert!(failed.is_err());
    let first = cache.file(&[b"a", b"b"], "c", |path| cache.write(path, "one")).unwrap();
    assert_eq!(cache.read(&first).unwrap(), b"one");
    assert_eq!(cache.file(&[b"a", b"b"], "c", |_| unreachable!("it is cached")).unwrap(), first);
    assert_ne!(cache.file(&[b"ab", b""], "c", |path| cache.write(path, "two")).unwrap(), first);
}
