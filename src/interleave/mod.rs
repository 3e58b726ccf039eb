//! The `loom` and `shuttle` engines.
