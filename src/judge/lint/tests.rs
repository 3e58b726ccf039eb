//! The warnings fire where they should, and never on what some ordering allows.

use crate::read::input::Source;
use crate::read::lang::Test;
use crate::read::suite;

fn warnings(a: &str, b: &str, forbid: &str) -> Vec<String> {
    let shared =
        "{x: atomic u32, y: atomic u32, small: atomic u8, data: plain u32, slot: 'plain u32[2]', f: flag}";
    let text = format!("name: t\nshared: {shared}\nthreads:\n  a: {a}\n  b: {b}\nforbid: {forbid}\n");
    let test = Test::parse(Source::new("t.yaml", text)).unwrap();
    super::warnings(&test)
        .iter()
        .map(|warning| format!("{}; {}", warning.message(), warning.next_step().unwrap()))
        .collect()
}

#[test]
fn a_forbid_that_nothing_reaches_is_reported_with_the_values_that_can_occur() {
    for (a, b, forbid, bound) in [
        ("write(x, 1)", "r = read(x)", "b.r == 2", "`b.r` is 0 or 1"),
        ("write(x, 1)", "r = read(x)", "b.r == 0 && b.r == 1", "`b.r` is 0 or 1"),
        ("write(x, 1)", "r = read(y)", "b.r", "`b.r` is always 0"),
        ("write(small, 256 + 7)", "r = 0", "small == 263", "`small` is 0 or 7"),
        ("fetch_add(x, 1)", "fetch_add(x, 1)", "x == 3", "`x` is 0, 1 or 2"),
        ("data = 42; write(x, 1)", "while (!read(x)) {} r = data", "b.r == 24", "`b.r` is 0 or 42"),
        ("slot[1] = 5", "r = slot[0]", "b.r == 5", "`b.r` is always 0"),
        ("test_set_flag(f)", "r = 0", "f == 2", "`f` is 0 or 1"),
        (
            "while (1) { fetch_add(y, 1); if (read(x)) break }",
            "r = read(x)",
            "y == 9 && b.r",
            "`b.r` is always 0",
        ),
    ] {
        let found = warnings(a, b, forbid);
        assert!(
            matches!(&found[..], [only] if only.contains("no ordering") && only.contains(bound)),
            "{forbid}: {found:?}"
        );
    }
}

#[test]
fn what_a_weaker_ordering_could_give_is_not_reported() {
    for (a, b, forbid) in [
        (
            "r = read(x); memory_barrier(); write(y, 1)",
            "r = read(y); memory_barrier(); write(x, 1)",
            "a.r && b.r",
        ),
        ("r = read(x); if (r) write(y, 1)", "r = read(y); if (r) write(x, 1)", "a.r && b.r"),
        ("r = read(x); write(y, (r ^ r) + 1)", "r = read(y); write(x, r + 1)", "a.r == 2 && b.r == 1"),
        ("r = read(x); write(x, 1)", "r = 0", "a.r == 1"),
        ("fetch_add(x, 1)", "fetch_add(x, 1)", "x != 2"),
        ("fetch_add(x, 1)", "fetch_add(x, 1)", "x == 2"),
        ("r = test_set_flag(f)", "r = test_set_flag(f)", "a.r && b.r"),
        ("r = compare_exchange(x, e, 1)", "r = compare_exchange(x, e, 2)", "a.r && b.r"),
        ("while (!read(y)) fetch_add(x, 1)", "write(y, 1)", "x == 1000"),
        ("slot[read(x)] = 5", "write(x, 1)", "slot[1] == 5"),
    ] {
        assert_eq!(warnings(a, b, forbid), [""; 0], "{forbid}");
    }
}

#[test]
fn no_classic_test_or_real_bug_would_be_warned_of() {
    for test in suite::all()
        .unwrap()
        .into_iter()
        .filter(|test| test.has_tag("classic") || test.has_tag(suite::BROKEN))
    {
        let warnings = super::warnings(&Test { built_in: false, ..test });
        assert!(warnings.is_empty(), "{}", warnings[0]);
    }
}

#[test]
fn a_store_to_a_misspelt_location_is_reported() {
    let expected = "`dta` is a local that nothing reads; did you mean the location `data`?";
    assert_eq!(warnings("dta = 42", "r = data", "b.r == 0"), [expected]);
    assert_eq!(warnings("dta = 42; data = dta", "r = data", "b.r == 0"), [""; 0]);
}
