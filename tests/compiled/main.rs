//! The `compiled` engine, `show --compiled` and `doctor`, with real compilers and headers.

#[path = "../common/mod.rs"]
pub mod common;

mod causes;
mod compilers;
mod extensions;
mod headers;
mod progress;
mod tools;
mod waits;
mod whole_program;

use common::Ran;

const RISCV_GCC: &str = "riscv64-linux-gnu-gcc-12";
const ARM_GCC: &str = "aarch64-linux-gnu-gcc";

/// The status of each engine that ran, result by result.
fn statuses(ran: &Ran) -> Vec<String> {
    let json = ran.json();
    let engines =
        json["results"].as_array().unwrap().iter().flat_map(|result| result["engines"].as_array().unwrap());
    engines.map(|engine| engine["status"].as_str().unwrap().to_owned()).collect()
}
