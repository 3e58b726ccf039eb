//! A program's failure, saved and replayed.

use crate::{RISCV_GCC, project, shell};

#[test]
fn a_replay_takes_the_files_as_they_are_and_their_copies_when_they_are_gone() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    scratch.write("src/t.yaml", "name: t\nprogram:\n  sources: client.c\n  include_dirs: [..]\n");
    scratch.write("src/client.c", "#include <settings.h>\n#include <publish.c>\n");
    scratch.write("mine/settings.h", "#define BROKEN\n");
    scratch
        .run("run src/t.yaml -a riscv64 --cflags -Imine --save-failures saved")
        .exits(1)
        .complains("saved/t.riscv64.");
    shell(&scratch, "mv saved/*.json failure.json");
    scratch.run("repro failure.json").exits(1).prints("value == 42").complains("as it is now");
    scratch.run("repro failure.json --arch x86_64").exits(0);

    scratch.write("mine/settings.h", "\n");
    scratch.run("repro failure.json").exits(0);
    shell(&scratch, "rm -r src mine publish.c");
    scratch.run("repro failure.json").exits(1).prints("value == 42");

    scratch
        .write("failure.json", scratch.read("failure.json").replace("/mine/settings.h", "/../../settings.h"));
    scratch.run("repro failure.json").exits(2).complains("has no whole copy");
}

#[test]
fn explain_saves_an_executable_a_backend_and_a_race() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    shell(&scratch, &format!("{RISCV_GCC} -O2 -g -DBROKEN publish.c -o built"));
    scratch
        .run("explain built --save built.json --svg built.svg")
        .exits(1)
        .prints("built on riscv64 is broken");
    assert!(scratch.read("built.svg").contains("<svg"));
    shell(&scratch, "rm built");
    scratch.run("repro built.json").exits(1).prints("value == 42");

    scratch.run("explain portable.c -b stdatomic-relaxed-read -a riscv64 --save portable.json").exits(1);
    scratch.run("repro portable.json").exits(1);
    scratch.run("repro portable.json -b stdatomic-seq-cst").exits(0);

    scratch.run("explain publish.c -a x86_64 --cflags -DBROKEN --save race.json").prints("is fragile");
    scratch.run("repro race.json").exits(1).prints("race");
}
