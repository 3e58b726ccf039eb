//! Each mistake is an error at the right place, with its cause and a next step.

use super::{CLEAN, edited, parse};
use crate::read::input::Source;

/// `§` marks where the error must point, and is not part of the file.
#[track_caller]
fn assert_error(marked: &str, says: &str) {
    let text = marked.replace('§', "");
    let Err(error) = parse(&text) else { panic!("accepted:\n{text}") };
    assert!(error.to_string().contains(says) && error.next_step().is_some(), "should say {says:?}:\n{error}");
    if let Some(at) = marked.find('§') {
        assert_eq!(error.position(), Some(Source::new("", text).position((at..at).into())), "{error}");
    }
}

#[test]
fn an_error_shows_its_file_line_column_and_next_step() {
    insta::assert_snapshot!(parse(&edited("load(ready", "load(raedy")).unwrap_err(), @r"
    unknown location `raedy`
      --> t.yaml:12:24
       |
    12 |     seen = atomic_load(raedy, acquire);
       |                        ^^^^^
       |
       = help: did you mean `ready`?
    ");
}

#[test]
fn mistakes_in_code() {
    for (code, says) in [
        ("§wirte(ready, 1)", "did you mean `write`?"),
        ("/* é */ r = §dta", "did you mean `data`?"),
        ("r = §seen", "nothing assigns it"),
        ("§write(ready)", "write `write(x, v)`"),
        ("r = §atomic_load(ready)", "atomic_load(x, order)"),
        ("r = §write(ready, 1)", "gives no value"),
        ("r = §ready", "write `read(ready)`"),
        ("§ready = 1", "write `write(ready, …)`"),
        ("§ready++", "fetch_add(ready, …)"),
        ("read(§data)", "is plain"),
        ("read(§lock)", "test_set_flag"),
        ("clear_flag(§ready)", "works on a flag"),
        ("p = 1; read(§p)", "works on a location"),
        ("§slot = 1", "is an array"),
        ("§data[0] = 1", "not an array"),
        ("atomic_load(ready, §aquire)", "did you mean `acquire`?"),
        ("atomic_load(ready, §memory_order_consume)", "use `acquire`"),
        ("atomic_load(ready, §release)", "does not allow"),
        ("atomic_compare_exchange(ready, e, 1, acq_rel, §acq_rel)", "failure"),
        ("§int r = 1", "write `r = …`"),
        ("for (§unsigned long i = 0; i < 2; i++) {}", "write `i = …`"),
        ("r = (§uint32_t) 1", "no casts"),
        ("r = §pg_atomic_read_u32(&ready)", "spelt `read(x)`"),
        ("§pg_write_barrier()", "spelt `write_barrier()`"),
        (
            "§atomic_compare_exchange_weak(ready, e, 1)",
            "atomic_compare_exchange_weak(x, expected, new, success",
        ),
        ("§*data = 1", "no pointers"),
        ("p = §&data", "not a value"),
        ("r = p§->next", "array for each field"),
        ("r = §consumer.seen", "only for `forbid`"),
        ("if (data §= 1) {}", "write `==`"),
        ("§data == 1", "does nothing"),
        ("§memory_barrier", "does nothing"),
        ("r = 1\n    §- 2", "end of the line before"),
        ("r = 1 §s = 2", "expected `;`"),
        ("§break", "no loop"),
        ("if (1) §{", "never closed"),
        ("§/* open", "never ends"),
        ("§#define N 2", "no preprocessor"),
        ("r = §010", "octal"),
        ("r = §0x10000000000000000", "64 bits"),
        ("r = §1x", "not a number"),
    ] {
        assert_error(&edited("data = 42;", code), says);
    }
}

#[test]
fn places_inside_quoted_and_folded_bodies() {
    let body = "|\n    data = 42;\n    atomic_store(ready, 1, release);";
    for to in
        [r#""n = 1;\n\tn = §nope""#, "'n = 1; // it''s\n\n    n = §nope'", ">\n    n = 1\n\n    n = §nope"]
    {
        assert_error(&edited(body, to), "`nope`");
    }
}

#[test]
fn mistakes_in_the_file() {
    let forbid = "forbid: consumer.seen == 1 && consumer.value != 42";
    for (from, to, says) in [
        ("forbid", "§forbidd", "did you mean `forbid`?"),
        ("forbid", "  §forbid", "left margin"),
        ("threads:", "§name: again\nthreads:", "also on line 1"),
        ("  consumer:", "  §producer:", "duplicate key `producer`"),
        ("  consumer:", "  §the-consumer:", "name of a thread"),
        ("  lock:", "  §while:", "keyword"),
        ("name: message-passing\n", "", "`name` is missing"),
        ("  ready", "\tready", "tab"),
        ("    data = 42", "\tdata = 42", "tab"),
        ("    atomic_store", "\tatomic_store", "tab"),
        ("name: ", "name:§\u{a0}", "no-break space"),
        ("name: ", "```yaml\nname: ", "Markdown fence"),
        ("atomic u32", "§atomc u32", "did you mean `atomic`?"),
        ("atomic u32", "§u32", "write `atomic u32`"),
        ("atomic u32", "atomic §int", "unsigned"),
        ("atomic u32", "atomic u8 = §256", "does not fit"),
        ("u32[2]", "u32[§0]", "empty"),
        ("u32[2]", "u32[2] = {1, 2, §3}", "more values"),
        ("flag", "§flag = 1", "starts free"),
        ("consumer.value", "consumer.§vlaue", "did you mean `value`?"),
        ("consumer.value", "producer.§value", "did you mean `consumer.value`?"),
        ("consumer.value", "§consmer.value", "did you mean `consumer`?"),
        ("consumer.value", "§value", "as in `consumer.value`"),
        ("consumer.value", "consumer.§data", "it is a location"),
        ("consumer.value", "§slot[2]", "`slot[0]` to `slot[1]`"),
        ("consumer.value", "§read(ready)", "not a final value"),
        ("consumer.value", "§data / 0", "division by zero"),
        ("== 1", "§= 1", "write `==`"),
        ("consumer.seen == 1", "§consumer.seen == data == 0", "do not chain"),
        ("&&", "§and", "write `&&`"),
        (forbid, "forbid: §!consumer.seen", "in quotes"),
        (forbid, "forbid: §!(consumer.seen == 1)", "in quotes"),
        (forbid, "forbid: §! consumer.seen", "in quotes"),
        (forbid, "forbid: !!consumer.seen && data", "in quotes"),
        (forbid, "forbid:", "is empty"),
        (forbid, "forbid: §[data == 1, data == 2]", "one condition"),
        (forbid, "observe: [slot[1]]", "quote the item"),
        (forbid, "observe: data\n---\n§name: another", "second YAML document"),
        ("threads:", "functions:\n  f(): g()\n  g(): §f()\nthreads:", "f -> g -> f"),
        ("threads:", "functions:\n  §read(x): return 1\nthreads:", "built in"),
        ("threads:", "functions:\n  f(a, §a): return\nthreads:", "two parameters"),
        ("threads:\n", "functions:\n  f(x): read(x)\nthreads:\n  t: f(§raedy)\n", "did you mean `ready`?"),
        ("threads:\n", "functions:\n  f(x): read(x)\nthreads:\n  t: r = §f(ready)\n", "gives no value"),
        ("threads:\n", "functions:\n  f(): return §r\nthreads:\n  t: r = 1; f()\n", "only its parameters"),
    ] {
        assert_error(&edited(from, to), says);
    }
}

#[test]
fn a_file_that_is_no_test() {
    assert_error("", "the file is empty");
    assert_error("§just some text", "expected a test");
    assert_error("name: b\n§extends: stdatomic", "give it to `--backend`");
    assert_error(&CLEAN[..CLEAN.find("threads").unwrap()], "no `threads`");
    assert_error("name: t\nshared: {x: atomic u8}\nthreads:\n  a: r = read(x)", "checks nothing");
}
