//! The scenarios that check installed headers.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::common::{self, Scratch};
use crate::scenarios::column;

const ARM_GCC: &str = "aarch64-linux-gnu-gcc";

fn table(scratch: &Scratch, arguments: &str) -> Value {
    scratch.run(&format!("repro {arguments} --format json")).exits(0).json()
}

#[test]
fn concurrency_kit_is_correct_and_its_controls_break() {
    if common::missing(&[ARM_GCC, "/usr/include/ck_md.h"]) {
        return;
    }
    let on_arm =
        |name| column(&table(&Scratch::new(), &format!("{name} -a aarch64 -e compiled")), 0, "aarch64");
    assert_eq!(on_arm("ck-lock"), "ok ok ok ok broken broken");
    assert_eq!(on_arm("ck-ring"), "ok broken broken");
}

/// On Arm, its pop goes on with what a failed `ldxp` read, which may be torn.
#[test]
fn concurrency_kits_stack_is_correct_where_it_uses_no_torn_pair() {
    if common::missing(&[ARM_GCC, "x86_64-linux-gnu-gcc", "/usr/include/ck_md.h"]) {
        return;
    }
    let table = table(&Scratch::new(), "ck-stack -e compiled");
    let columns = ["aarch64", "x86_64"].map(|arch| column(&table, 0, arch));
    assert_eq!(columns, ["broken ok broken broken", "ok ok ok broken"]);
}

#[test]
fn liburcu_needs_its_barriers_and_the_command_that_is_shown_explains_a_failure() {
    if common::missing(&[ARM_GCC, "/usr/share/doc/liburcu-dev"]) {
        return;
    }
    let scratch = Scratch::new();
    let table = table(&scratch, "urcu-queue -a aarch64 -e compiled");
    // The first row depends on the versions of liburcu and of the compiler.
    assert_eq!(column(&table, 0, "aarch64").split_once(' ').unwrap().1, "ok broken broken");
    let command = table["reason"]["command"].as_str().unwrap();
    scratch.run(command.strip_prefix("litmus ").unwrap()).exits(1).prints("urcu-queue on aarch64 is broken");
    scratch.run("repro urcu-queue -b stdatomic").exits(2).complains("takes no backend");
}

#[test]
fn dpdk_is_correct_and_x86s_barriers_serve_only_there() {
    if common::missing(&[ARM_GCC, "x86_64-linux-gnu-gcc", "/usr/include/dpdk"]) {
        return;
    }
    let table = table(&Scratch::new(), "dpdk-ring -a aarch64,x86_64 -e compiled");
    assert_eq!(
        ["aarch64", "x86_64"].map(|arch| column(&table, 0, arch)),
        ["ok broken broken", "ok ok broken"]
    );
}

#[test]
fn a_library_that_is_not_installed_is_skipped_with_its_package() {
    if common::missing(&["gcc"]) {
        return;
    }
    let scratch = Scratch::new();
    let blind = "#!/bin/sh\nfor word; do shift; case $word in -idirafter*/dpdk) ;; *) set -- \"$@\" \"$word\";; esac; done\n\
                 exec gcc \"$@\"\n";
    std::fs::set_permissions(scratch.write("cc", blind), std::fs::Permissions::from_mode(0o755)).unwrap();
    let host = std::env::consts::ARCH;
    let table = table(&scratch, &format!("dpdk-ring -a {host} --cc ./cc"));
    assert_eq!(column(&table, 0, host), "skipped skipped skipped");
    assert!(table["remarks"].to_string().contains("Install libdpdk-dev"), "{table}");
}
