//! Small tests whose verdicts follow from the models, and ways to read results.

use serde_json::{Value, json};

use crate::common::{Ran, Scratch};

/// Fragile on x86-64, and broken on Arm and RISC-V.
pub const UNFENCED: &str = "\
name: unfenced
tags: [weak]
shared: {data: atomic u32, ready: atomic u32}
threads:
  producer: write(data, 42); write(ready, 1);
  consumer: seen = read(ready); value = read(data);
forbid: consumer.seen == 1 && consumer.value != 42
";

/// Ok everywhere.
pub const FENCED: &str = "\
name: fenced
tags: [strong]
shared: {data: atomic u32, ready: atomic u32}
threads:
  producer: write(data, 42); write_release(ready, 1);
  consumer: seen = read(ready); value = read(data);
forbid: consumer.seen == 1 && consumer.value != 42
";

/// It needs more turns than the default `--unroll`.
pub const LONG_LOOP: &str = "\
name: long-loop
shared: {count: atomic u32}
threads:
  only: while (i < 20) { fetch_add(count, 1); i = i + 1; }
forbid: count != 20
";

/// Broken under every engine, in every iteration.
pub const ALWAYS: &str = "\
name: always
shared: {x: atomic u32}
threads:
  only: write(x, 1);
forbid: x == 1
";

pub const HERD: &str = "\
RISCV SB
{ 0:x5=1; 0:x6=x; 0:x8=y; 1:x5=1; 1:x6=y; 1:x8=x; }
 P0          | P1          ;
 sw x5,0(x6) | sw x5,0(x6) ;
 lw x7,0(x8) | lw x7,0(x8) ;
exists (0:x7=0 /\\ 1:x7=0)
";

/// Text that would be markup, a command or a formula somewhere, if it did not stay text.
pub const HOSTILE: &str = "=cmd|' \"q\" </script><img src=x onerror=\"document.title='owned'\"> */ $(touch owned) \
                           `touch owned` ]]> %0A [a](b)\n::error::owned\n```\n\u{1b}[2J";

pub fn with_samples() -> Scratch {
    let scratch = Scratch::new();
    for (name, text) in
        [("unfenced", UNFENCED), ("fenced", FENCED), ("long-loop", LONG_LOOP), ("always", ALWAYS)]
    {
        scratch.write(&format!("{name}.yaml"), text);
    }
    scratch
}

pub fn renamed(test: &str, name: &str) -> String {
    format!("name: {}\n{}", json!(name), test.split_once('\n').unwrap().1)
}

/// `test` with a name and an `about` of [`HOSTILE`].
pub fn hostile(test: &str) -> String {
    format!("{}about: {}\n", renamed(test, HOSTILE), json!(HOSTILE))
}

/// One field of each result, as text.
pub fn each(ran: &Ran, field: &str) -> Vec<String> {
    let text =
        |result: &Value| result[field].as_str().map_or_else(|| result[field].to_string(), str::to_owned);
    ran.json()["results"].as_array().unwrap().iter().map(text).collect()
}

/// What one engine found for the first result.
pub fn engine(ran: &Ran, name: &str) -> Value {
    let json = ran.json();
    json["results"][0]["engines"]
        .as_array()
        .unwrap()
        .iter()
        .find(|engine| engine["engine"] == name)
        .unwrap()
        .clone()
}
