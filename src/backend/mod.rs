//! Backends: what each portable operation is.
