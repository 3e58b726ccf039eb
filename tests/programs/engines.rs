//! What `c11` and `compiled` make of programs.

use crate::{CLANG, RISCV_GCC, project, results, statuses, verdicts};

#[test]
fn a_missing_order_breaks_where_the_machine_reorders_and_is_fragile_elsewhere() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    let ran = scratch.run("run publish.c -a riscv64 -f json").exits(0);
    assert_eq!(verdicts(&ran), ["publish riscv64 ok: c11 ok, compiled ok, hardware skipped"]);
    let search = &results(&ran)[0]["engines"][1];
    assert!(search["executions"] == 2 && search["dead_branches"].is_u64(), "{search}");
    scratch.run("run publish.c -a riscv64 -v").prints("2 executions, ").prints(" dead branch");

    let ran =
        scratch.run("run publish.c -a riscv64,x86_64 -e c11,compiled --cflags -DBROKEN -f json").exits(1);
    let expected = [
        "publish riscv64 broken: c11 broken, compiled broken",
        "publish x86_64 fragile: c11 broken, compiled ok",
    ];
    assert_eq!(verdicts(&ran), expected);
    let kinds = [0, 1].map(|engine| results(&ran)[0]["engines"][engine]["failures"][0]["kind"].clone());
    assert_eq!(kinds, ["race", "fault"]);
}

#[test]
fn c11_takes_clangs_atomic_loads_however_they_are_spelt() {
    let Some(scratch) = project(&[CLANG, RISCV_GCC]) else { return };
    scratch.write(
        "implicit.c",
        scratch.read("publish.c").replace("atomic_load_explicit(&ready, ACQUIRE)", "ready"),
    );
    let run = |flags| {
        statuses(
            &scratch.run(&format!("run publish.c implicit.c -e c11 -a riscv64 --cc {CLANG} -f json {flags}")),
        )
    };
    assert_eq!([run(""), run("--cflags -DBROKEN")], ["ok ok", "broken broken"]);
}

#[test]
fn cpp_is_judged_by_the_rules_of_cpp20() {
    let Some(scratch) = project(&["g++"]) else { return };
    let ran = scratch.run("run counter.cpp -e c11 -f json").exits(0);
    assert_eq!(results(&ran)[0]["engines"][0]["c_model"], "c++20");
    assert_eq!(statuses(&scratch.run("run counter.cpp -e compiled --cflags -DBROKEN -f json")), "broken");
}

#[test]
fn a_weak_compare_and_swap_stays_weak_however_it_is_spelt() {
    let Some(scratch) = project(&[CLANG]) else { return };
    let flags =
        |weak| (0..3).map(|form| format!(" --cflags '-DFORM={form} -DWEAK={weak}'")).collect::<String>();
    let run =
        |weak| statuses(&scratch.run(&format!("run weak.c -e c11 --cc gcc,{CLANG} -f json{}", flags(weak))));
    assert_eq!([run(0), run(1)], [["ok"; 6].join(" "), ["broken"; 6].join(" ")]);
}

/// Each races only in the form that the user's compiler sees, or in an access that optimisation removes.
#[test]
fn c11_judges_the_source_as_it_is_written() {
    let Some(scratch) = project(&[CLANG]) else { return };
    let program = |body: &str| {
        format!(
            "#include <pthread.h>\n#ifndef __has_feature\n#define __has_feature(x) 0\n#endif\nstatic int x;\n\
             static void *body(void *unused)\n{{\n{body}\nreturn unused;\n}}\n\
             int main(void) {{ pthread_t t; pthread_create(&t, 0, body, 0); body(0); return pthread_join(t, 0); }}\n"
        )
    };
    scratch.write("dead.c", program("x = 1;"));
    scratch.write(
        "shy.c",
        program("#if !defined __SANITIZE_THREAD__ && !__has_feature(thread_sanitizer)\nx = 1;\n#endif"),
    );
    let ran = scratch.run(&format!("run dead.c shy.c -e c11 --cc gcc,{CLANG} -f json"));
    assert_eq!(statuses(&ran), ["broken"; 4].join(" "));
}

#[test]
fn c11_keeps_fences_and_wide_atomics() {
    let Some(scratch) = project(&[CLANG, RISCV_GCC]) else { return };
    let run = |flags| {
        statuses(
            &scratch.run(&format!("run wide.c -e c11 -a riscv64 --cc gcc,{CLANG} -f json --cflags {flags}")),
        )
    };
    assert_eq!(
        [run("-DFENCE=memory_order_acq_rel"), run("-DFENCE=memory_order_relaxed")],
        ["ok ok", "broken broken"]
    );
}

#[test]
fn c11_is_skipped_where_assembly_touches_shared_memory() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    scratch.write(
        "assembly.c",
        "#include <pthread.h>\nint x;\nstatic void *add(void *unused)\n{\n    \
         __asm__ volatile(\"amoadd.w zero, %1, %0\" : \"+A\"(x) : \"r\"(1));\n    return unused;\n}\n\
         int main(void) { pthread_t t; pthread_create(&t, 0, add, 0); add(0); pthread_join(t, 0); return x != 2; }\n",
    );
    let ran = scratch.run("run assembly.c -a riscv64 -e c11,compiled -f json").exits(0);
    assert_eq!(verdicts(&ran), ["assembly riscv64 ok: c11 skipped, compiled ok"]);
    assert!(
        results(&ran)[0]["engines"][0]["reason"].as_str().unwrap().contains("assembly.c:5"),
        "{}",
        ran.stdout
    );
}

#[test]
fn a_call_that_is_not_modelled_is_inconclusive_and_touches_nothing() {
    let Some(scratch) = project(&[]) else { return };
    scratch.write(
        "remove.c",
        "#include <unistd.h>\nint main(void)\n{\n    return unlink(\"publish.c\") > 0;\n}\n",
    );
    scratch.run("run remove.c -e c11,compiled").exits(3).prints("`unlink`").prints("remove.c:4");
    assert!(scratch.path().join("publish.c").exists());
}

#[test]
fn a_call_that_ends_its_function_still_has_its_line() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    scratch.write(
        "tail.c",
        "#include <poll.h>\n__attribute__((noipa)) int nap(int files)\n{\n    return poll(0, files, 1);\n}\n\
         int main(void) { for (int i = 0; i < 5; i++) nap(0); return nap(FILES); }\n",
    );
    for arch in ["riscv64", std::env::consts::ARCH] {
        let run = |files| scratch.run(&format!("run tail.c -e compiled -a {arch} --cflags -DFILES={files}"));
        run(0).exits(0);
        run(1).exits(3).prints("more than a sleep").prints("tail.c:4");
    }
}

#[test]
fn the_library_takes_programs_as_files_and_as_text() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    let check = litmus::Check::new().arch(litmus::Arch::Riscv64).test(scratch.path().join("publish.c"));
    let check = check.source("text.c", "int main(void) { return STATUS; }\n");
    let verdicts = |flags| {
        let report = check.clone().cflags(flags).run().unwrap();
        report
            .rows()
            .map(|row| format!("{} {:?} {}", row.test(), row.backend(), row.verdict()))
            .collect::<Vec<_>>()
    };
    assert_eq!(verdicts("-DSTATUS=0 -DBROKEN"), ["publish None broken", "text None ok"]);
    assert_eq!(verdicts("-DSTATUS=1"), ["publish None ok", "text None broken"]);
}

#[test]
fn a_program_that_takes_threads_or_memory_without_end_is_inconclusive_and_is_not_run() {
    let Some(scratch) = project(&[]) else { return };
    scratch.write(
        "greedy.c",
        "#include <pthread.h>\nstatic void *idle(void *unused) { return unused; }\n\
         int main(void) { for (pthread_t t; !pthread_create(&t, 0, idle, 0);) {} }\n",
    );
    scratch.write(
        "hungry.c",
        "#include <stdlib.h>\nvoid *volatile last;\nint main(void) { while ((last = malloc(1 << 24))) {} }\n",
    );
    for (program, limit) in [("greedy.c", "more than 64 threads"), ("hungry.c", "more than 16 GiB")] {
        let ran = scratch.run(&format!("run {program} -f json")).exits(3).prints("without end").prints(limit);
        assert_eq!(statuses(&ran), "inconclusive inconclusive skipped");
    }
}

#[test]
fn a_loop_of_nothing_but_fences_hangs_only_if_it_never_ends() {
    let Some(scratch) = project(&[]) else { return };
    scratch.write(
        "fences.c",
        "int main(void) { for (int i = 0; i < 100; i += STEP) __atomic_thread_fence(__ATOMIC_SEQ_CST); }\n",
    );
    scratch.run("run fences.c -e c11 --cflags -DSTEP=0").exits(1).prints("hang");
    scratch.run("run fences.c -e c11 --cflags -DSTEP=1").exits(0);
}
