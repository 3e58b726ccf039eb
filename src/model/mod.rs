//! The memory models.
