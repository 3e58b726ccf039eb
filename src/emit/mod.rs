//! Tests and backends as C.
