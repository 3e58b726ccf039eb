//! The one result type that every report is drawn from.
