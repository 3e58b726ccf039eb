//! A pass of a parent's `ops` never stands for a child's C.

use crate::common::{Scratch, missing};

const RUN: &str = "run store-buffering -b b.yaml -a aarch64";
const GCC: &[&str] = &["aarch64-linux-gnu-gcc"];

fn child(c: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("b.yaml", format!("name: b\nextends: traditional\nc: {{{c}}}\n"));
    scratch.write("a.h", "#define empty() ((void)0)\n#define full() __sync_synchronize()\n");
    scratch
}

#[test]
fn c_that_a_header_may_lack_is_no_pass_until_it_has_run() {
    for (name, code, text) in [("full", 0, "ok"), ("empty", 1, "broken"), ("ful", 3, "do not declare `ful`")]
    {
        let ops = format!("ops: {{memory_barrier(): {name}();}}");
        let scratch = child(&format!("include_dirs: [.], includes: [a.h], if_declared: [{name}], {ops}"));
        scratch.run(&format!("{RUN} -e c11,isa")).exits(3).prints("no engine ran that C");
        if !missing(GCC) {
            scratch.run(RUN).exits(code).prints(text);
        }
        child(&format!("if_declared: [{name}], {ops}")).run(&format!("{RUN} -e c11,isa")).exits(3);
    }
}

#[test]
fn c_around_the_operations_is_no_pass_until_it_has_run() {
    let no_fence = "'#define __atomic_thread_fence(order) ((void)0)'";
    for (c, code) in [
        (format!("code: {no_fence}"), 1),
        (format!("aarch64: {{prelude: {no_fence}}}"), 1),
        ("cflags: ['-D__atomic_thread_fence(order)=']".to_owned(), 1),
        ("include_dirs: [.], includes: [a.h]".to_owned(), 0),
    ] {
        let scratch = child(&c);
        scratch.run(&format!("{RUN} -e c11,isa")).exits(3).prints("no engine ran that C");
        if !missing(GCC) {
            scratch.run(RUN).exits(code);
        }
    }
    child(&format!("riscv64: {{code: {no_fence}}}")).run(&format!("{RUN} -e c11,isa")).exits(0);
}
