//! Each of these gives the program of the clean file.

use std::path::Path;

use super::{CLEAN, edited, parse};
use crate::program::{Origin, Program};
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::lang::Test;
use crate::translate::expand::expand;

/// Without its lines and its names.
fn meaning(test: &Test) -> Program {
    let mut program = expand(test, &Backend::find("stdatomic").unwrap()).unwrap();
    for thread in &mut program.threads {
        thread.name.clear();
        thread.code.iter_mut().for_each(|instruction| instruction.origin = Origin::default());
    }
    program.observed.iter_mut().for_each(|observed| observed.name.clear());
    program
}

fn assert_clean(text: &str) {
    let test = parse(text).unwrap_or_else(|error| panic!("{text}\n{error}"));
    assert_eq!(meaning(&test), meaning(&parse(CLEAN).unwrap()), "{text}");
}

#[test]
fn encodings_and_line_ends() {
    let windows = format!("# caf\u{e9}\n{CLEAN}").replace('\n', "\r\n");
    let utf16 = |mark: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("{mark}{windows}").encode_utf16().flat_map(bytes).collect()
    };
    let files: [Vec<u8>; 8] = [
        format!("\u{feff}{windows}").into(),
        CLEAN.replace('\n', "\r").into(),
        windows.chars().map(|latin1| latin1 as u8).collect(),
        CLEAN.trim_end().into(),
        utf16("\u{feff}", u16::to_le_bytes),
        utf16("\u{feff}", u16::to_be_bytes),
        utf16("", u16::to_le_bytes),
        utf16("", u16::to_be_bytes),
    ];
    for bytes in files {
        assert_clean(Source::decode(Path::new("t.yml"), bytes).unwrap().text());
    }
}

#[test]
fn ways_to_write_the_yaml() {
    const BODY: &str = "|\n    data = 42;\n    atomic_store(ready, 1, release);";
    assert_clean(&format!("%YAML 1.2\n---\n# a comment\n{CLEAN}...\n---\n"));
    for (from, to) in [
        ("\n", "  \n"),
        ("\n", "\t\n"),
        ("\n", "\n\n"),
        ("u32\n", "u32 # a comment\n"),
        (": |\n", ": |- # it isn't code: x = 1\n"),
        ("producer", "on"),
        ("consumer", "no"),
        ("consumer", "null"),
        ("  data: plain u32\n", "  <<: &words {data: plain u32}\n"),
        ("forbid: consumer.seen == 1 &&", "forbid: >\n  consumer.seen == 1\n  &&"),
        (
            "forbid: consumer.seen == 1 && consumer.value != 42",
            "'forbid': \"(consumer.seen == 1) && (consumer.value != 42)\"",
        ),
        (BODY, "data = 42; atomic_store(ready, 1, release)"),
        (BODY, "\"data = 42 // the \\\"data\\\"\\n\\tatomic_store(ready, 1, release)\""),
        (
            BODY,
            ">\n    data = 42 // folding must not swallow the next line\n    atomic_store(ready, 1, release)",
        ),
        (BODY, "\n    data = 42 // nor may a plain scalar\n    atomic_store(ready, 1, release)"),
        (BODY, "&body !!str |2\n      data = 42\n    atomic_store(ready, 1, release)"),
    ] {
        assert_clean(&edited(from, to));
    }
}

#[test]
fn an_alias_repeats_a_body() {
    let test = parse(
        &edited("producer: |", "producer: &same |").replace("  consumer: |", "  twin: *same\n  consumer: |"),
    )
    .unwrap();
    let threads = meaning(&test).threads;
    assert_eq!((threads.len(), &threads[0]), (3, &threads[1]));
}

#[test]
fn ways_to_write_the_code() {
    for (from, to) in [
        (";\n", "\n"),
        (";\n", ";; // a comment\n"),
        (";\n", "; # a comment\n"),
        ("data = 42;", "/* two\n    lines */ data\t=\u{a0}/**/ 42;"),
        ("42", "0x2A"),
        ("42", "42u"),
        ("42", "0X2aULL"),
        ("42", "0b10_1010"),
        ("= 42;", "= 6 * 7;"),
        ("ready, 1,", "&ready, true,"),
        ("acquire", "memory_order_acquire"),
        ("release", "__ATOMIC_RELEASE"),
        ("atomic_load(ready", "atomic_load_explicit(&ready"),
        ("{ value = data; }", "value = data"),
        (" { value = data; }", "\n    {\n    \tvalue = data\n    };"),
        ("atomic u32", "atomic uint32_t = 0;"),
        ("u32[2]", "u32 [ 0x2 ] = [0, 0]"),
    ] {
        assert_clean(&edited(from, to));
    }
}

#[test]
fn initial_values() {
    for (declaration, initial, read_only) in [
        ("plain u8[3] = 7", vec![7, 7, 7], false),
        ("plain u8[3] = {1, 2,}", vec![1, 2, 0], false),
        ("readonly atomic u16 = -1", vec![0xffff], true),
        ("const atomic u64 = 1 << 40", vec![1 << 40], true),
    ] {
        let slot = &parse(&edited("plain u32[2]", declaration)).unwrap().shared[2];
        assert_eq!((&slot.initial, slot.read_only), (&initial, read_only));
    }
}

#[test]
fn an_outcome_is_everything_that_is_named_once() {
    let test = parse(&format!("{CLEAN}allow: (lock == data) == 0\nobserve: [slot, consumer.value]")).unwrap();
    let names: Vec<&str> = test.observed.iter().map(|watched| &*watched.name).collect();
    assert_eq!(names, ["slot[0]", "slot[1]", "consumer.value", "consumer.seen", "lock", "data"]);
}

#[test]
fn a_name_is_any_text() {
    let name = "\"</script>*/ $(x) =cmd\n\u{85}\u{2028}\u{7f}\\ 'é'";
    assert_eq!(parse(&edited("message-passing", &crate::read::input::yaml::quote(name))).unwrap().name, name);
}
