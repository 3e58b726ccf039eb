//! The plain, slow checker that the explorer is held against.
