mod machine_code;
pub(super) mod output;
mod topology;

use std::io::Write;

use tempfile::TempDir;

use crate::base::arch::Arch;
use crate::translate::toolchain::{Cache, Toolchain};

/// gcc with its cache in `folder`. Without one, it says that the test is left out.
fn gcc(arch: Arch, flags: &[&str], folder: &TempDir) -> Option<Toolchain> {
    let flags: Vec<String> = flags.iter().map(|&flag| flag.to_owned()).collect();
    let found = Toolchain::new(arch, Some("gcc"), &flags).inspect_err(|error| {
        assert!(std::env::var_os("LITMUS_TEST_REQUIRE_TOOLS").is_none_or(|set| set != "1"), "{error}");
        writeln!(std::io::stderr(), "LEFT OUT the harness for {arch}: {error}").unwrap();
    });
    Some(Toolchain { cache: Cache::at(folder.path()).unwrap(), ..found.ok()? })
}
