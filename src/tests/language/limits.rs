//! Inputs at a limit work, and inputs past one are refused, on the small stack of a test's thread.

use std::path::Path;

use itertools::Itertools;

use super::{edited, parse};
use crate::judge::lint;
use crate::read::backend::Backend;
use crate::read::input::{ErrorKind, Source, limits};
use crate::translate::expand::expand;

#[track_caller]
fn assert_refused(text: &str) {
    let error = parse(text).map(|test| test.name).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.message().contains("limit of"), "{error}");
    assert!(error.to_string().len() < 1000, "a long line is cut short");
}

fn assert_works(text: &str) {
    let test = parse(text).unwrap_or_else(|error| panic!("{error}"));
    expand(&test, &Backend::find("traditional").unwrap()).unwrap();
    lint::warnings(&test);
}

#[test]
fn nesting() {
    let shapes = [
        ("r = ", "(", "1", ")"),
        ("r = ", "!", "data", ""),
        ("r = ", "", "data", " + data"),
        ("r = ", "slot[", "0", "]"),
        ("r = ", "fetch_add(ready, ", "1", ")"),
        ("r = ", "data ? 1 : ", "0", ""),
        ("", "r = ", "1", ""),
        ("", "{", "", "}"),
        ("", "if (data) {} else ", "{}", ""),
        ("", "while (data) {", "", "}"),
    ];
    for (start, open, middle, close) in shapes {
        let nested = |depth| {
            edited("data = 42;", &format!("{start}{}{middle}{}", open.repeat(depth), close.repeat(depth)))
        };
        assert_works(&nested(limits::NESTING - 4));
        assert_refused(&nested(10_000));
    }
    assert_refused(&edited("message-passing", &"[".repeat(10_000)));
    assert_refused(&"- ".repeat(10_000));
}

#[test]
fn a_long_list_of_cases_is_not_nesting() {
    assert_works(&edited(
        "consumer.seen == 1",
        &(0..5000).map(|value| format!("data == {value}")).join(" || "),
    ));
}

#[test]
fn functions_that_multiply_or_nest() {
    let calling = |functions, body: &dyn Fn(usize) -> String| {
        let functions =
            (1..=functions).map(|number| format!("  f{number}(): {}\n", body(number + 1))).join("")
                + &format!("  f{}(): data = 1\n", functions + 1);
        edited("threads:\n", &format!("functions:\n{functions}threads:\n  t: f1()\n"))
    };
    assert_works(&calling(10, &|next| format!("f{next}(); f{next}()")));
    assert_refused(&calling(40, &|next| format!("f{next}(); f{next}()")));
    assert_refused(&calling(5000, &|next| format!("f{next}()")));
}

#[test]
fn aliases_that_multiply() {
    let levels = (1..30).map(|level| format!("  - &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1)).join("");
    assert_refused(&format!("tags:\n  - &a0 x\n{levels}"));
    assert_refused(&format!("about: &long {}\ntags: [{}]", "x".repeat(100_000), "*long, ".repeat(100)));
}

#[test]
fn counts() {
    let threads = |count: usize| {
        edited(
            "threads:\n",
            &format!("threads:\n{}", (2..count).map(|n| format!("  t{n}: data = 1\n")).join("")),
        )
    };
    assert_works(&threads(limits::THREADS));
    assert_refused(&threads(limits::THREADS + 1));
    assert_works(&edited("[2]", &format!("[{}]", limits::ELEMENTS - 3)));
    assert_refused(&edited("[2]", &format!("[{}]", limits::ELEMENTS - 2)));
    assert_refused(&edited("[2]", "[0xffffffffffffffff]"));
    assert_refused(&(edited("[2]", "[2000]") + "observe: slot"));
    assert_refused(&edited(
        "shared:\n",
        &format!("shared:\n{}", (0..limits::LOCATIONS).map(|n| format!("  x{n}: flag\n")).join("")),
    ));
    assert_refused(&edited("data = 42;", &";".repeat(limits::TOKENS)));
    assert_refused(&edited("data = 42;", &format!("{} = 1", "r".repeat(limits::NAME_BYTES + 1))));
}

#[test]
fn a_file_that_is_too_large_or_not_text() {
    let kind = |bytes: Vec<u8>| Source::decode(Path::new("t.yaml"), bytes).err().map(|error| error.kind());
    assert_eq!(kind(vec![b' '; limits::FILE_BYTES]), None);
    assert_eq!(kind(vec![b' '; limits::FILE_BYTES + 1]), Some(ErrorKind::Limit));
    assert_eq!(kind(b"\x7fELF\x02\x01\x01\0\0\0".to_vec()), Some(ErrorKind::Encoding));
    assert_eq!(Source::read(Path::new("/dev/zero")).unwrap_err().kind(), ErrorKind::Limit);
}
