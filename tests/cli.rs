//! The command line as a whole.

pub mod common;

use common::Scratch;

#[test]
fn an_unknown_command_is_a_usage_error() {
    Scratch::new().run("rum").exits(2).complains("run");
}
