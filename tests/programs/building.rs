//! The cache of builds, and the headers that litmus adds.

use std::os::unix::fs::PermissionsExt;

use crate::{CLANG, project, shell, statuses, verdicts};

#[test]
fn one_command_builds_a_program_and_a_changed_or_hidden_header_is_noticed() {
    let Some(scratch) = project(&[]) else { return };
    let cc = scratch.write("cc", "#!/bin/sh\n[ \"$1\" = -v ] || echo >>builds\nexec gcc \"$@\"\n");
    std::fs::set_permissions(cc, std::fs::Permissions::from_mode(0o755)).unwrap();
    scratch.write("a b/main.c", "#include <sub/status.h>\nint main(void) { return STATUS; }\n");
    scratch.write("first/sub/other.txt", "");
    let run = |code, builds: usize| {
        scratch.run("run 'a b/main.c' -e compiled --cc ./cc --cflags '-Ifirst -Isecond'").exits(code);
        assert_eq!(scratch.read("builds").len(), builds);
    };
    scratch.write("second/sub/status.h", "#define STATUS 0\n");
    run(0, 1);
    run(0, 1);
    scratch.write("second/sub/status.h", "#define STATUS 1\n");
    run(1, 2);
    scratch.write("first/sub/status.h", "#define STATUS 0\n");
    run(0, 3);
    run(0, 3);
}

#[test]
fn a_compiler_without_cpp_is_told_with_its_package() {
    let Some(scratch) = project(&[]) else { return };
    // gcc finds its parts from where it is, so a copy of it has none.
    shell(&scratch, "mkdir bin && cp \"$(command -v gcc)\" bin/gcc");
    scratch.run("run counter.cpp -e compiled --cc bin/gcc").exits(4).complains("has no C++: install g++");
}

#[test]
fn the_hooks_of_other_checkers_need_no_declaration() {
    let Some(scratch) = project(&[CLANG]) else { return };
    scratch.write(
        "bare.c",
        "#include <assert.h>\n#include <stdatomic.h>\nint main(void)\n{\n    uint32_t x = __VERIFIER_nondet_bool();\n    \
         __VERIFIER_loop_bound(2);\n    __VERIFIER_assume(x == 1);\n    assert(x == WANTED);\n}\n",
    );
    let run = |flags| {
        statuses(&scratch.run(&format!("run bare.c -e compiled --cc gcc,{CLANG} --cflags {flags} -f json")))
    };
    assert_eq!([run("-DWANTED=1"), run("-DWANTED=0")], ["ok ok", "broken broken"]);
    scratch.write(
        "genmc.c",
        "#include <genmc.h>\nint x;\nvoid *set(void *to) { __VERIFIER_final_write(x = 1); return to; }\n\
         int main(void) { return __VERIFIER_join(__VERIFIER_spawn(set, &x)) != &x || x != 1; }\n",
    );
    scratch.write(
        "dat3m.c",
        "#include <dat3m.h>\nint main(void) { __VERIFIER_assert(__VERIFIER_nondet_bool()); }\n",
    );
    assert_eq!(statuses(&scratch.run("run genmc.c dat3m.c -e c11 -f json")), "ok broken");
}

#[test]
fn only_a_program_that_uses_the_operations_has_a_result_for_each_backend() {
    let Some(scratch) = project(&[crate::RISCV_GCC]) else { return };
    let ran = scratch.run(
        "run portable.c publish.c -b stdatomic-seq-cst,stdatomic-relaxed-read -a riscv64 -e compiled -f json",
    );
    let expected = [
        "portable stdatomic-seq-cst riscv64 ok: compiled ok",
        "portable stdatomic-relaxed-read riscv64 broken: compiled broken",
        "publish riscv64 ok: compiled ok",
    ];
    assert_eq!(verdicts(&ran), expected);
}

#[test]
fn the_header_builds_without_litmus_and_its_copy_does_not_fix_the_backend() {
    let Some(scratch) = project(&[crate::RISCV_GCC]) else { return };
    scratch.run("export --to header --backend stdatomic-seq-cst -o include/litmus.h").exits(0);
    let printed = shell(&scratch, "gcc -Wall -Wextra -Werror -Iinclude portable.c -pthread && ./a.out");
    assert!(printed.starts_with("litmus_observe: seen="), "{printed}");
    scratch
        .run("run portable.c --cflags -Iinclude -b stdatomic-relaxed-read -a riscv64 -e compiled")
        .exits(1);
}

#[test]
fn choices_assumptions_and_observed_values_make_the_outcomes() {
    let Some(scratch) = project(&[]) else { return };
    scratch.write(
        "choose.c",
        "#include <litmus.h>\nint main(void)\n{\n    unsigned n = litmus_choose(4);\n    litmus_assume(n != 2 && KEEP);\n    \
         litmus_observe(\"n\", n);\n    if (n == 3)\n        litmus_observe(\"last\", 1ull << 40);\n}\n",
    );
    let json = scratch.run("run choose.c --cflags -DKEEP --runs 100 -f json").exits(0).json();
    let result = &json["results"][0];
    assert!(
        result["backend"].is_null() && result["observed"] == serde_json::json!(["last", "n"]),
        "{result}"
    );
    for engine in result["engines"].as_array().unwrap() {
        let outcomes: Vec<_> =
            engine["outcomes"].as_array().unwrap().iter().map(|it| it["values"].to_string()).collect();
        assert_eq!(
            outcomes,
            [r#"{"last":0,"n":0}"#, r#"{"last":0,"n":1}"#, r#"{"last":1099511627776,"n":3}"#],
            "{engine}"
        );
    }
    let ran = scratch.run("run choose.c --cflags -DKEEP=0 -f json").exits(3);
    assert_eq!(statuses(&ran), "inconclusive inconclusive skipped");
}
