//! The `litmus` binary.

fn main() -> std::process::ExitCode {
    litmus::main()
}
