//! An interpreter of machine code. It runs one thread, with registers and private memory of its own, from one
//! action to the next: a shared access, a choice, or the start or end of a thread.
//!
//! A thread is a function of the answers that it is given. It never sees another thread, nor the real machine.

mod access;
mod action;
mod attempt;
mod call;
mod code;
mod compare;
mod doubts;
mod events;
mod instruction;
mod layout;
mod libc;
mod lives;
mod locate;
mod ordering;
mod pairs;
mod private;
mod runner;
mod shapes;
mod sharing;
mod simulated;
mod start;
mod state;
mod times;
mod trail;
mod value;
mod views;
mod world;

pub(crate) use action::{
    Action, Calls, Choice, Crash, Datum, Exit, Form, Life, Obstacle, Piece, Read, Write,
};
pub(crate) use code::Image;
pub(crate) use doubts::Context;
pub(crate) use layout::{GARBAGE, ThreadId, behind_kernel_word};
pub(crate) use runner::{Likeness, Runner};
pub(crate) use shapes::WordId;
pub(crate) use sharing::{Cell, CellId, HEADER_BYTES};
pub(crate) use simulated::owner;
pub(crate) use times::{LAST_TIME, Stamps, Time};
pub(crate) use views::{FIRST_WRITE, Ordinal, View, Views};
pub(crate) use world::{Dependencies, Knowledge, Marks, Note, World};
