//! Scenarios and saved failures.
