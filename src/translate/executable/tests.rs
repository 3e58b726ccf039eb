//! Real executables from each compiler, and files that are no executables.

use std::collections::BTreeMap;
use std::fs;

use itertools::Itertools;
use strum::VariantArray;

use super::*;
use crate::base::process::Command;

const SOURCE: &str = "#include <stdio.h>
int numbers[4] = {1, 2, 3, 4}, *const third = &numbers[2];
_Thread_local int *own = &numbers[1];
extern void absent(void) __attribute__((weak));
void (*const pointers[])() = {absent, (void (*)())puts};
static inline __attribute__((always_inline)) void inner(void) { ++*(volatile int *)own; }
__attribute__((constructor)) void first(void) { inner(); }
__attribute__((destructor)) void last(void) { fflush(stdout); }
int main(void) { return 0; }
";

/// None without the compiler.
fn build(folder: &Path, isa: Isa, source: &str, flags: &str) -> Option<PathBuf> {
    let (compiler, output) = (which::which(format!("{isa}-linux-gnu-gcc")).ok()?, folder.join("built"));
    let file = folder.join("source.c");
    fs::write(&file, source).unwrap();
    Command::new(compiler).arg(file).args(flags.split_whitespace()).arg("-o").arg(&output).run().unwrap();
    Some(output)
}

fn segment(executable: &Executable, address: u64) -> &Segment {
    executable.segments.iter().find(|segment| segment.addresses.contains(&address)).unwrap()
}

fn word(executable: &Executable, address: u64) -> u64 {
    let segment = segment(executable, address);
    u64::from_le_bytes(segment.bytes[(address - segment.addresses.start) as usize..][..8].try_into().unwrap())
}

#[test]
fn an_executable_is_loaded_linked_and_named() {
    let folder = tempfile::tempdir().unwrap();
    let ways = Isa::VARIANTS.iter().copied().cartesian_product(["-pie", "-fPIC -no-pie"]);
    for (isa, flags) in ways.chain([(Isa::X86_64, "-Wl,-z,pack-relative-relocs")]) {
        let Some(path) = build(folder.path(), isa, SOURCE, &format!("-g -O1 {flags}")) else { continue };
        let it = Executable::open(&path, None, None).unwrap();
        let at = |name| it.symbol(name).unwrap().start;
        assert_eq!((it.isa, it.is_static(), it.main), (isa, false, at("main")));
        assert_eq!(word(&it, at("third")), at("numbers") + 8, "{isa} {flags}");
        assert_eq!(it.thread_local.image, (at("numbers") + 4).to_le_bytes());
        assert_eq!(
            [at("third"), at("numbers"), at("stdout")].map(|at| segment(&it, at).writable),
            [false, true, true]
        );
        assert_eq!((it.constructors.last(), it.destructors.first()), (Some(&at("first")), Some(&at("last"))));
        assert_eq!(it.variable_at(at("numbers") + 15).unwrap().0, "numbers");
        assert_eq!(it.functions_at(it.main).collect_vec(), ["main"]);
        if flags != "-fPIC -no-pie" {
            assert_eq!(
                (word(&it, at("pointers")), it.import(word(&it, at("pointers") + 8))),
                (0, Some("puts"))
            );
        }
        let (_, next) = it.decode(it.main, &mut Vec::new()).unwrap().unwrap();
        assert!(it.text(next).is_some() && it.decode(it.main + 1, &mut Vec::new()).is_none());
        let places =
            it.symbol("first").unwrap().map(|at| it.places(at)).find(|places| places.len() == 2).unwrap();
        let lines = places.iter().map(|place| (place.function.as_deref().unwrap(), place.line.unwrap()));
        assert_eq!(lines.collect_vec(), [("inner", 6), ("first", 7)]);
    }
}

#[test]
fn only_the_c_librarys_indirect_functions_become_imports() {
    let source = "static int one(void) { return 1; } static void *pick(void) { return one; }
        int chosen(void) __attribute__((ifunc(\"pick\"))); int main(void) { return chosen(); }";
    let folder = tempfile::tempdir().unwrap();
    let Some(path) = build(folder.path(), Isa::X86_64, source, "-static") else { return };
    let (it, _) = Executable::load(&path, fs::read(&path).unwrap()).unwrap();
    assert!(it.is_static());
    assert!(it.indirect.iter().any(|&(_, resolver)| resolver == it.symbol("pick").unwrap().start));
    let imports = (0..).map_while(|index| it.import((1 << 39) + 16 * index)).collect_vec();
    assert!(
        ["memcpy", "memcmp", "strlen", "strchr"].iter().all(|name| imports.contains(name)),
        "{imports:?}"
    );
}

#[test]
fn what_cannot_be_checked_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |path: &Path| Executable::open(path, None, None).err().expect("an error").to_string();
    let library = folder.path().join("libother.so");
    let Some(built) = build(folder.path(), Isa::X86_64, "int setting = 1;", "-shared") else { return };
    fs::rename(built, &library).unwrap();
    assert!(refusal(&library).contains("a shared library"));
    for (source, flags, why) in [
        (SOURCE, "-s", "stripped"),
        (SOURCE, "-c", "an object file"),
        ("void _start(void) {}", "-nostdlib", "no `main`"),
        ("char vast[1100 << 20]; int main(void) {}", "", "limit of 1024 MiB"),
        ("extern int setting; int main(void) { return setting; }", library.to_str().unwrap(), "`setting`"),
    ] {
        let message = refusal(&build(folder.path(), Isa::X86_64, source, flags).unwrap());
        assert!(message.contains(why), "{message}");
    }
    let path = build(folder.path(), Isa::X86_64, SOURCE, "").unwrap();
    let whole = fs::read(&path).unwrap();
    let with = |at: usize, byte| [&whole[..at], &[byte], &whole[at + 1..]].concat();
    for (bytes, why) in [
        (Vec::new(), "not an ELF"),
        (whole[..20].to_vec(), "truncated"),
        (whole[..whole.len() - 1].to_vec(), "truncated"),
        (with(4, 1), "32-bit"),
        (with(5, 2), "big-endian"),
        (with(18, 21), "PowerPC"),
        (with(16, 4), "core dump"),
    ] {
        fs::write(&path, bytes).unwrap();
        assert!(refusal(&path).contains(why), "{}", refusal(&path));
    }
    fs::File::create(&path).unwrap().set_len(LARGEST_FILE + 1).unwrap();
    assert!(refusal(&path).contains("limit of 256 MiB"));
    assert!(refusal(folder.path()).contains("not an ELF"));
}

#[test]
fn a_repeated_store_checks_its_count_before_its_first_turn() {
    let source = "int main(void) { __asm__(\".globl fill; fill: rep stosq\"); }";
    let folder = tempfile::tempdir().unwrap();
    let Some(path) = build(folder.path(), Isa::X86_64, source, "") else { return };
    let it = Executable::open(&path, None, None).unwrap();
    let start = it.symbol("fill").unwrap().start;
    for (address, stores) in [(start, 0), (start + 1, 1)] {
        let mut ops = Vec::new();
        let (flow, next) = it.decode(address, &mut ops).unwrap().unwrap();
        let target = asm::Target::Address(start + 1);
        assert_eq!(
            (flow, next),
            (asm::Flow::Branch { condition: crate::program::Reg(1).into(), target }, start + 3)
        );
        assert_eq!(ops.iter().filter(|op| op.may_write()).count(), stores);
    }
}

#[test]
fn cpp_names_are_demangled_and_others_kept() {
    assert_eq!(["_ZN5queue4pushEi", "_Z", "i", "main"].map(demangle), ["queue::push", "_Z", "i", "main"]);
}

#[test]
#[ignore = "lists what does not decode in the executables of the folder LITMUS_SURVEY"]
fn survey() {
    let Some(folder) = std::env::var_os("LITMUS_SURVEY") else { return };
    let (mut missing, mut total) = (BTreeMap::new(), 0);
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let it = Executable::open(&path, None, None).unwrap();
        for address in it.listing.addresses() {
            total += 1;
            if let Some(Err(why)) = it.decode(address, &mut Vec::new()) {
                let mnemonic = why.split_whitespace().next().unwrap().to_owned();
                let example = || (0, format!("{why}, in {:?}", it.symbols.function_around(address)));
                missing.entry((it.isa, mnemonic)).or_insert_with(example).0 += 1;
            }
        }
    }
    missing.iter().for_each(|((isa, _), (count, example))| println!("{isa} {count} like {example}"));
    assert!(total > 0, "the folder is empty");
    println!("of {total} instructions");
}
