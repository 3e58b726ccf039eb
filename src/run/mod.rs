//! Runs tests through the engines.
