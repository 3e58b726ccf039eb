//! What expanded programs compute.
