//! The flags that say where and for how long hardware runs.
