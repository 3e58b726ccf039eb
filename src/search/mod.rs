//! Searches over programs and orders: `diff`, `gen` and `fix`.
