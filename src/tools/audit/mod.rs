//! Lists each call of an operation, and whether the programs can do with it as it is.
//!
//! [`calls`] finds them in the sources. [`trial`] builds and searches a program with barriers around some, and
//! [`examine`] finds the weakest that it needs. A call is safe only in a build that complete searches have passed.

mod calls;
mod examine;
mod findings;
mod repair;
mod show;
mod trial;

pub(crate) use examine::{Request, examine};
pub(crate) use findings::{Audit, Examined, Failure};
pub(crate) use show::{render, tell};
