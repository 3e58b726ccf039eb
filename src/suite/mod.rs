//! The built-in tests, scenarios and backends.
