//! The user's `litmus.yaml`.
