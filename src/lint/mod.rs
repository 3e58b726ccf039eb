//! What is legal in a test, but probably a mistake.
