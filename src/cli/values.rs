//! How the command line spells the enums of the layers below it.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::base::arch::CModel;
use crate::judge::config::Deny;
use crate::program::findings::Engine;
use crate::report::Format;
use crate::tools::bench::{self, Bits, Decimal, Delimiter, Placement, Sharing};
use crate::tools::init::Ci;

/// Each variant has its name, then any other names after `|`, then any help after `=>`.
macro_rules! values {
    ($type:ty { $($variant:ident: $name:literal $(| $alias:literal)* $(=> $help:literal)?),+ $(,)? }) => {
        impl ValueEnum for $type {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),+]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(match self {
                    $(Self::$variant => PossibleValue::new($name)$(.alias($alias))*$(.help($help))?,)+
                })
            }
        }
    };
}

values!(Engine {
    C11: "c11" => "Every execution under RC11, with data races",
    Isa: "isa" => "Every execution of the standard mapping, under the architecture's model",
    Compiled: "compiled" => "Every execution of what a real compiler emitted, under the same model",
    Loom: "loom" => "The loom crate's approximation of C11",
    Shuttle: "shuttle" => "The shuttle crate's interleavings",
    Simulate: "simulate" => "Random executions of what a real compiler emitted, under the architecture's model",
    Hardware: "hardware" => "The compiled test, repeated on a real machine",
});

values!(CModel {
    C11: "c11" | "rc11" => "A thread's later stores continue its release sequence",
    Cpp20: "c++20" | "cpp20" | "rust" => "Only read-modify-writes do, as in C++20 and Rust",
});

values!(Format {
    Human: "human",
    Json: "json",
    Junit: "junit",
    Markdown: "markdown" | "md",
    Github: "github",
    Html: "html",
    Herd: "herd",
});

values!(Deny {
    Fragile: "fragile" => "A failure that C11 allows and this architecture's code does not show",
    Skipped: "skipped" => "A test that no engine could run",
    Warnings: "warnings" => "A suspect test, a stale known entry, or tests that were left out",
});

values!(Ci { Github: "github", Gitlab: "gitlab", None: "none" });

values!(Bits { U32: "32" | "u32", U64: "64" | "u64" });

values!(Sharing {
    Uncontended: "uncontended" => "One thread",
    Contended: "contended" => "Several threads on one cache line, or in one workload",
    Separate: "separate" => "Several threads, each on its own cache line",
});

values!(Placement {
    Compact: "compact" => "A core for each thread, filling one NUMA node before the next",
    Spread: "spread" => "A core for each thread, taking the NUMA nodes in turn",
    Siblings: "siblings" => "The hardware threads of one core before the next core",
});

values!(bench::output::Format {
    Human: "human" | "table" => "A table",
    Json: "json" => "Everything, for scripts, `litmus report` and `litmus fix`",
    Csv: "csv" => "The raw samples",
    Svg: "svg" => "Plots of cost against threads",
});

values!(Decimal {
    Point: "point" | "." => "1,234.5",
    Comma: "comma" | "," => "1.234,5",
});

values!(Delimiter {
    None: "none" => "Each line is one number",
    Blank: "blank" | "space" | " ",
    Comma: "comma" | ",",
    Semicolon: "semicolon" | ";",
    Tab: "tab",
});
