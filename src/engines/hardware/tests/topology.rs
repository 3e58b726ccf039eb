//! Placement and quotas, on machines that are made up.

use std::fs;

use crate::base::arch::Arch;
use crate::base::process::Command;
use crate::engines::hardware::source::HARNESS;
use crate::translate::toolchain::{Build, Link};

#[test]
fn workers_are_placed_as_asked_and_the_tightest_quota_counts() {
    let root = tempfile::tempdir().unwrap();
    let Some(toolchain) = Arch::host().and_then(|arch| super::gcc(arch, &["-O0"], &root)) else { return };
    let source = [HARNESS, include_str!("topology.c")].concat();
    let build = Build { source: &source, flags: &["-pthread".to_owned()], link: Link::Dynamic };
    let probe = toolchain.build(&build).unwrap();

    for (file, text) in [
        ("a/cpu.max", "350000 100000"),
        ("a/b/cpu.max", "max 100000"),
        ("half/cpu.max", "50000 100000"),
        ("cpu/old/cpu.cfs_quota_us", "200000"),
        ("cpu/old/cpu.cfs_period_us", "100000"),
    ] {
        fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
        fs::write(root.path().join(file), text).unwrap();
    }
    let groups = ["0::/a/b", "0::/half", "5:memory:/half\n4:cpu,cpuacct:/old", "0::/"];
    let output = Command::new(probe).arg(root.path()).args(groups).run().unwrap();
    assert_eq!(output.stdout, "placements 1 2 4 8, of four 2 6 4 8, quotas 3 1 2 1024\n");
}
