//! The library with and without its features. `.ci/run` runs this with none, too.

use litmus::{Arch, Check, Engine, Verdict};

const LOST_UPDATE: &str = "
name: lost-update
shared: {n: atomic u32}
threads:
  a: write(n, read(n) + 1)
  b: write(n, read(n) + 1)
forbid: n != 2
";

fn check() -> Check {
    Check::new().source("lost-update.yaml", LOST_UPDATE).arch(Arch::Riscv64)
}

fn verdicts(check: &Check) -> Result<Vec<Verdict>, litmus::Error> {
    Ok(check.run()?.rows().map(|row| row.verdict()).collect())
}

#[test]
fn the_default_engines_need_no_feature() {
    assert_eq!(verdicts(&check()).unwrap(), [Verdict::Broken]);
}

#[test]
fn an_engine_runs_or_its_feature_is_named() {
    for engine in [Engine::Loom, Engine::Shuttle] {
        let found = verdicts(&check().engine(engine));
        if cfg!(feature = "loom-shuttle") {
            assert_eq!(found.unwrap(), [Verdict::Broken]);
        } else {
            let error = found.unwrap_err().to_string();
            assert!(
                error.contains(&format!("no {engine} engine")) && error.contains("`loom-shuttle`"),
                "{error}"
            );
        }
    }
}
