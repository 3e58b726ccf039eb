//! herd7's `.litmus` files.
