//! The standard mappings from C11 to each architecture.
