//! Fuzzing of the parsers.
