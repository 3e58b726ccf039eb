//! Times `diff`, `fix`, `gen` and the loom and shuttle engines on two cores, and checks what they find.

pub mod common;

use std::time::Instant;

use common::{litmus, on_cores};

struct Case {
    arguments: &'static str,
    exit: i32,
    /// Each of these must be in the output.
    prints: &'static [&'static str],
    target_seconds: Option<f64>,
}

const CASES: &[Case] = &[
    Case {
        arguments: "diff traditional stdatomic --arch aarch64",
        exit: 1,
        prints: &[
            "- read_membarrier: ",
            "- write_membarrier: ",
            "- compare_exchange: ",
            "- exchange, and likewise fetch_add",
        ],
        target_seconds: Some(10.0),
    },
    Case {
        arguments: "diff traditional stdatomic-relaxed-read --arch riscv64",
        exit: 1,
        prints: &["`compare_exchange` no longer holds back a later `read`"],
        target_seconds: Some(10.0),
    },
    Case {
        arguments: "diff stdatomic stdatomic --arch aarch64",
        exit: 0,
        prints: &["No difference"],
        target_seconds: Some(10.0),
    },
    Case {
        arguments: "diff traditional stdatomic-fenced --arch aarch64",
        exit: 0,
        prints: &["No difference"],
        target_seconds: None,
    },
    Case {
        arguments: "fix --backend stdatomic --keep read=relaxed --arch all",
        exit: 0,
        prints: &["which holds in C11", "read: relaxed load"],
        target_seconds: Some(60.0),
    },
    Case { arguments: "gen --count 1000", exit: 0, prints: &["1,000 tests"], target_seconds: None },
    Case {
        arguments: "run --backend traditional --engine loom,shuttle",
        exit: 0,
        prints: &[],
        target_seconds: None,
    },
];

fn main() {
    let scratch = tempfile::tempdir().expect("a temporary directory");
    println!("{:>8} {:>8}  command", "seconds", "target");
    for Case { arguments, exit, prints, target_seconds } in CASES {
        let start = Instant::now();
        let output = on_cores(2, litmus())
            .args(arguments.split(' '))
            .current_dir(&scratch)
            .output()
            .expect("litmus runs");
        let (seconds, stdout) = (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stdout));
        assert_eq!(output.status.code(), Some(*exit), "litmus {arguments}:\n{stdout}");
        for text in *prints {
            assert!(stdout.contains(text), "litmus {arguments} did not print {text:?}:\n{stdout}");
        }
        let target = target_seconds.map(|target| target.to_string()).unwrap_or_default();
        let missed = if target_seconds.is_some_and(|target| seconds > target) { "  MISSED" } else { "" };
        println!("{seconds:8.2} {target:>8}  litmus {arguments}{missed}");
    }
}
