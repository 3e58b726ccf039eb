//! `litmus repro postgres`, over a tree of our own that has only a spinlock. `ci/postgres` checks a real one.

use serde_json::Value;

use crate::common::{self, Scratch};

const NEEDS: [&str; 2] = ["aarch64-linux-gnu-gcc", "/usr/include/postgresql/15/server/postgres.h"];
const SPINLOCK: &str = "repro postgres --source tree --client spinlock -a aarch64 --cc gcc";

/// `slow_path` is what a worker does when the lock is held.
fn tree(version: &str, slow_path: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("tree/configure.ac", format!("AC_INIT([PostgreSQL], [{version}], [])\n"));
    scratch.write("tree/src/include/empty.h", "");
    let code = format!(
        "#include \"postgres.h\"\n#include \"storage/s_lock.h\"\n\
         int s_lock(volatile slock_t *lock, const char *file, int line, const char *func) {{ {slow_path} return 0; }}\n"
    );
    scratch.write("tree/src/backend/storage/lmgr/s_lock.c", code);
    scratch
}

fn verdict(row: &Value) -> &str {
    row["cells"][0]["verdict"].as_str().unwrap()
}

#[test]
fn a_sound_lock_passes_with_each_backend_and_its_control_breaks() {
    if common::missing(&NEEDS) {
        return;
    }
    let patient = "for (int spins = 0; TAS(lock); spins++) \
                   if (spins > 100000) errfinish(file, line, \"s_lock_stuck\");";
    let scratch = tree("15.1", patient);
    let survey = scratch.run(&format!("{SPINLOCK} -b postgres,stdatomic --format json")).exits(0).json();
    let client = &survey["clients"][0];
    assert_eq!(
        [&client["rows"][0], &client["rows"][1], &client["control"]].map(verdict),
        ["ok", "ok", "broken"]
    );
    let ran = scratch.run(&format!("{SPINLOCK} -b postgres,stdatomic")).exits(0).prints("PostgreSQL 15.1");
    ran.prints("all 2 backends")
        .prints("control: a relaxed spin unlock")
        .prints("never gives up on a spinlock");
}

#[test]
fn it_is_the_trees_code_that_is_judged_and_the_command_that_is_shown_explains_it() {
    if common::missing(&NEEDS) {
        return;
    }
    let scratch = tree("15.1", "while (*lock) {} TAS(lock);");
    let survey = scratch.run(&format!("{SPINLOCK} -b postgres --format json")).exits(0).json();
    let row = &survey["clients"][0]["rows"][0];
    assert_eq!(verdict(row), "broken");
    let command = row["command"].as_str().unwrap().strip_prefix("litmus ").unwrap();
    scratch.run(command).exits(1).prints("spinlock on aarch64 is broken");
}

#[test]
fn what_is_no_such_tree_is_refused() {
    let scratch = tree("17.2", "");
    scratch.run("repro postgres").exits(2).complains("--source DIR");
    scratch.run("repro postgres --source tree/src").exits(2).complains("no PostgreSQL source tree");
    scratch.run("repro postgres --source tree").exits(2).complains("is PostgreSQL 17.2");
    scratch.run("repro lost-tuple --source tree").exits(2).complains("are for `litmus repro postgres`");
    if !common::missing(&NEEDS[1..]) {
        let scratch = tree("15.1", "");
        scratch.run("repro postgres --source tree --client lock").exits(2).complains("choose among spinlock");
        scratch.run("repro postgres --source tree --client lwlock").exits(2).complains("lwlock.c");
    }
}
