//! How large an input may be. docs/limits.md states these for users.

/// Bytes in a test, backend, herd or configuration file.
pub(crate) const FILE_BYTES: usize = 1 << 20;
/// Bytes in a source of a program, or in an executable.
pub(crate) const PROGRAM_BYTES: usize = 256 << 20;
/// Sources in a program.
pub(crate) const SOURCES: usize = 1024;
/// YAML collections inside one another.
pub(crate) const YAML_DEPTH: usize = 32;
/// YAML nodes in a file, with aliases expanded.
pub(crate) const YAML_NODES: usize = 100_000;
/// Bytes of YAML scalars in a file, with aliases expanded.
pub(crate) const YAML_BYTES: usize = 2 * FILE_BYTES;
/// Tokens in all the code of a file.
pub(crate) const TOKENS: usize = 200_000;
/// Statements and expressions inside one another, through calls too.
pub(crate) const NESTING: usize = 128;
/// Statements and expressions in a file, with its functions inlined.
pub(crate) const INLINED_NODES: usize = 100_000;
/// Statements and expressions in a test, with a backend's operations inlined as well.
pub(crate) const EXPANDED_NODES: usize = 200_000;
/// Nesting, through those operations too.
pub(crate) const EXPANDED_NESTING: usize = 2 * NESTING;
pub(crate) const THREADS: usize = 64;
pub(crate) const LOCATIONS: usize = 1024;
/// Elements in one array, and in all the locations of a test.
pub(crate) const ELEMENTS: usize = 65_536;
/// Values in an outcome.
pub(crate) const OBSERVED: usize = 1024;
/// Bytes in the name of a location, thread, function or local.
pub(crate) const NAME_BYTES: usize = 128;
/// Backends in a chain of `extends`.
pub(crate) const EXTENDS: usize = 16;
