//! A test and a backend become a program.
