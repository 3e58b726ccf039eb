//! The test format and its little language.
