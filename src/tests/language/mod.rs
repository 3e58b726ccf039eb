//! Files as people write them, and as they should not.

mod errors;
mod limits;
mod spellings;

use crate::read::input::{InputError, Source};
use crate::read::lang::Test;

const CLEAN: &str = "\
name: message-passing
shared:
  data: plain u32
  ready: atomic u32
  slot: plain u32[2]
  lock: flag
threads:
  producer: |
    data = 42;
    atomic_store(ready, 1, release);
  consumer: |
    seen = atomic_load(ready, acquire);
    if (seen) { value = data; }
forbid: consumer.seen == 1 && consumer.value != 42
";

fn parse(text: &str) -> Result<Test, InputError> {
    Test::parse(Source::new("t.yaml", text))
}

/// The clean file with one thing changed.
fn edited(from: &str, to: &str) -> String {
    assert!(CLEAN.contains(from), "{from}");
    CLEAN.replace(from, to)
}
