//! The `hardware` engine.
