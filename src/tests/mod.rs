//! Unit tests that need a later step to see what an earlier one made.

mod expand;
mod language;
mod mapping;
