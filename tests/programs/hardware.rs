//! Programs on machines: here, emulated and in a bundle. `tests/hardware/ssh.rs` has hosts.

use crate::{RISCV_GCC, project, results, shell, verdicts};

/// Every tenth execution fails, by the file in which it counts them.
const TENTH: &str = "#include <stdio.h>\nint main(void)\n{\n    FILE *count = fopen(\"count\", \"a\");\n    fputc(0, count);\n    \
                     if (ftell(count) % 10)\n        return 0;\n    puts(\"a <row> is lost\");\n    return 3;\n}\n";

#[test]
fn runs_are_counted_and_a_failure_shows_its_output() {
    let Some(scratch) = project(&[]) else { return };
    scratch.write("tenth.c", TENTH);
    let ran = scratch.run("run tenth.c -e hardware").exits(1);
    ran.prints("2/20 broken").prints("the program exited with status 3").prints("a <row> is lost");
    scratch
        .run("run tenth.c -e hardware --runs 4 --iterations 5")
        .exits(1)
        .prints("2/4 broken, 2 of 20 iterations");
    let ran = scratch.run("run publish.c -e hardware --runs 2 --time 200ms -f json").exits(0);
    assert_eq!(
        verdicts(&ran),
        ["publish x86_64 unseen: hardware ok".replace("x86_64", std::env::consts::ARCH)]
    );
    let run = &results(&ran)[0]["engines"][0];
    assert!(run["runs"] == 2 && run["seconds"].as_f64().unwrap() >= 0.2 && run["emulated"] == false, "{run}");
    scratch.run("run publish.c --require-hardware").exits(0);
}

#[test]
fn a_hang_is_a_failure_and_no_process_is_left() {
    let Some(scratch) = project(&[]) else { return };
    scratch.write(
        "hang.c",
        "#include <stdio.h>\n#include <unistd.h>\nint main(void)\n{\n    if (!fork())\n        setsid();\n    \
         FILE *pids = fopen(\"pids\", \"a\");\n    fprintf(pids, \"%d\\n\", getpid());\n    fclose(pids);\n    pause();\n}\n",
    );
    let ran = scratch.run("run hang.c -e hardware --hang-time 500ms -f json").exits(1);
    assert_eq!(results(&ran)[0]["engines"][0]["failures"][0]["kind"], "hang");
    let pids = scratch.read("pids");
    assert_eq!(
        pids.lines().map(|pid| std::path::Path::new("/proc").join(pid).exists()).collect::<Vec<_>>(),
        [false; 2]
    );
}

#[test]
fn a_machine_that_fails_what_the_model_passes_contradicts_it() {
    let Some(scratch) = project(&[]) else { return };
    // The interpreter never runs the body of a hook.
    scratch.write(
        "liar.c",
        "#include <stdlib.h>\n__attribute__((weak, noipa)) void __VERIFIER_loop_begin(void) { abort(); }\n\
         int main(void) { __VERIFIER_loop_begin(); }\n",
    );
    shell(&scratch, "gcc -g liar.c -o built");
    for program in ["liar.c", "built"] {
        scratch
            .run(&format!("run {program} --runs 1"))
            .exits(1)
            .prints("HARDWARE CONTRADICTS THE MODEL")
            .prints("SIGABRT");
    }
}

#[test]
fn an_emulator_is_labelled_and_one_that_cannot_start_the_program_is_no_failure_of_it() {
    let Some(scratch) = project(&[RISCV_GCC, "qemu-riscv64"]) else { return };
    scratch.write("three.c", "int main(void) { return 3; }\n");
    scratch
        .run("run three.c -a riscv64 -e hardware --runner qemu-riscv64 --runs 2")
        .exits(1)
        .prints("2/2 broken, emulated");
    scratch
        .run("run publish.c -a riscv64 --emulate --runs 1 --require-hardware")
        .exits(4)
        .complains("is emulated");
    shell(&scratch, &format!("{RISCV_GCC} three.c -o dynamic && {RISCV_GCC} three.c -Wl,-I/absent -o lost"));
    scratch.run("run dynamic -e hardware --emulate --runs 1").exits(1).prints("exited with status 3");
    scratch.run("run lost -e hardware --emulate --runs 1").exits(4).complains("cannot run the program");
}

#[test]
fn a_bundle_runs_programs_beside_tests() {
    let Some(scratch) = project(&[]) else { return };
    scratch.write("tenth.c", TENTH);
    scratch.write("words.c", "int main(int argc, char **argv) { return argc != 2 || argv[1][2] != '$'; }\n");
    scratch.write("words.yaml", "name: it's\nprogram:\n  sources: words.c\n  args: [\"' $HOME\"]\n");
    scratch
        .run("pack tenth.c words.yaml portable.c -b stdatomic,traditional -o bundle")
        .exits(0)
        .prints("Packed 4 tests");
    let printed = shell(&scratch, "! sh bundle/run.sh --runs 10 && mv results-*.txt record.txt");
    assert!(printed.contains("1/10 broken"), "{printed}");
    let ran = scratch.run("merge record.txt -f json").exits(1);
    let verdicts = verdicts(&ran).join("\n").replace(std::env::consts::ARCH, "-");
    let expected = "it's - unseen: hardware ok\nportable stdatomic - unseen: hardware ok\n\
                    portable traditional - unseen: hardware ok\ntenth - broken: hardware broken";
    assert_eq!(verdicts, expected);
    scratch.run("pack tenth.c --source-only -o other").exits(2).complains("cannot pack a program");
}

#[test]
fn every_iteration_finds_a_backends_variables_as_they_began() {
    let Some(scratch) = project(&[]) else { return };
    scratch.write(
        "stateful.yaml",
        "name: stateful\nextends: stdatomic\nc:\n  code: |\n    unsigned calls = 5;\n    static __thread unsigned own;\n  ops:\n    \
         fetch_add(x, v): |\n      static unsigned zero;\n      __atomic_fetch_add(x, own++, __ATOMIC_SEQ_CST);\n      \
         return __atomic_fetch_add(&calls, v, __ATOMIC_SEQ_CST) + __atomic_fetch_add(&zero, v, __ATOMIC_SEQ_CST);\n",
    );
    scratch.write(
        "t.yaml",
        "name: t\nshared:\n  n: atomic u32\nthreads:\n  a: r = fetch_add(n, 1);\n  b: r = fetch_add(n, 1);\n  \
         c: r = fetch_add(n, 1);\nforbid: n != 0 || a.r + b.r + c.r != 21\n",
    );
    scratch
        .run("run t.yaml -b stateful.yaml -e hardware --runs 2 --iterations 50")
        .exits(0)
        .prints("0/2 broken");
}
