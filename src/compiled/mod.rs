//! The `compiled` engine: machine code becomes a program.
