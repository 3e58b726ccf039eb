//! What each mapping costs.
