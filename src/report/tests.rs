//! Every format, on made-up results.
