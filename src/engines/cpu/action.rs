//! What a thread does next that the search must know of.

use std::fmt;

use super::layout::{self, MOST_BLOCKS, MOST_HEAP_BYTES, MOST_PRIVATE_BYTES, MOST_THREADS, Region, ThreadId};
use super::sharing::CellId;
use super::views::{Ordinal, View};
use crate::base::text::thousands;
use crate::program::{Chance, Fault, Order};

/// The address of an instruction, and then of each call that led to it, innermost first.
pub(crate) type Calls = Vec<u64>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Read(Read),
    Write(Write),
    /// Only a language's fences are events. A machine's are part of the views.
    Fence(Order),
    Choose(Choice),
    Spawn {
        thread: ThreadId,
        before: View,
    },
    Join {
        thread: ThreadId,
    },
    Exit(Box<Exit>),
    /// A blocking call cannot go on with what its last so many reads saw.
    Blocked {
        reads: u32,
    },
    /// It goes round for ever without another action.
    Loops,
    /// An assumption is false.
    Reject,
    Crash(Box<Crash>),
    Obstacle(Box<Obstacle>),
    /// It cannot go on with what is known of the program in this round. There will be another.
    Unsettled,
}

impl Action {
    pub(crate) fn piece(&self) -> Option<&Piece> {
        match self {
            Action::Read(Read { piece, .. }) | Action::Write(Write { piece, .. }) => Some(piece),
            _ => None,
        }
    }
}

/// What one cell's piece of an access has in common with any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub cell: CellId,
    pub order: Order,
    pub form: Form,
    /// The events of its thread that stay before it.
    pub before: View,
    /// It is a further piece of the same access as the action before it.
    pub continues: bool,
    /// Its access has more than one piece.
    pub is_part: bool,
    /// Under a language's model: the sanitizer's hooks did not tell of it.
    pub unannounced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Read {
    pub piece: Piece,
    /// Its order if no write is paired with it.
    pub failure: Order,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Write {
    pub piece: Piece,
    pub datum: Datum,
    /// The read of the same cell with which it is atomic.
    pub paired: Option<Ordinal>,
    /// What its address and the branches before it depend on.
    pub conditions: View,
}

/// A read-modify-write is a read and then, unless it fails, a write, both of the same form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Ordinary,
    Amo,
    AmoWithoutResult,
    Exclusive,
}

/// Who makes an access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum By {
    Machine,
    Library,
    /// The library, copying bytes whether or not they were ever written.
    Copy,
}

/// What a cell holds, and what the search answers to an action.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Datum {
    pub bits: u64,
    pub life: Life,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Life {
    #[default]
    Written,
    Unwritten,
    Freed,
}

impl Life {
    pub(crate) fn is_freed(self) -> bool {
        self == Life::Freed
    }
}

impl Datum {
    /// Whether a read that sees it has what was guessed. What is freed has no value.
    pub(crate) fn serves_for(self, guess: Datum) -> bool {
        self == guess || (self.life.is_freed() && guess.life.is_freed())
    }
}

impl From<u64> for Datum {
    fn from(bits: u64) -> Datum {
        Datum { bits, life: Life::Written }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    /// Any number below this.
    Among(u64),
    /// 1 if it happens, else 0.
    Spurious(Chance),
    /// With 1, a compare-and-swap that should succeed fails, or a thread goes on from a check that fails. That
    /// gives no outcome. It shows the search which writes may overtake the read when that does happen.
    Pretence,
}

impl Choice {
    pub(crate) fn options(self) -> u64 {
        if let Choice::Among(count) = self { count } else { 2 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Exit {
    /// What a join gives.
    pub result: u64,
    pub ends_process: bool,
    pub before: View,
    /// The last value under each key: a name's number, or an address among the results.
    pub observed: Vec<(u64, u64)>,
}

/// A way in which one thread fails by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Crash {
    /// With the text of its condition.
    Assertion(String),
    Abort,
    Trap,
    Status(u64),
    /// A call that POSIX leaves undefined.
    Misuse(&'static str),
    Check(Fault),
    /// An access outside every object.
    Wild {
        address: u64,
    },
    Jump {
        address: u64,
    },
    Misaligned,
    StackOverflow,
    UseAfterFree,
    DeadStack,
    DoubleFree,
    BadFree,
    Unwritten,
}

impl Crash {
    /// For an access to `address` when its object has ended.
    pub(crate) fn after_end(address: u64) -> Crash {
        if layout::region(address) == Region::Heap { Crash::UseAfterFree } else { Crash::DeadStack }
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Crash::Assertion(text) if text.is_empty() => f.write_str("false assertion"),
            Crash::Assertion(text) => write!(f, "assertion `{text}` is false"),
            Crash::Abort => f.write_str("abort"),
            Crash::Trap => f.write_str("trap"),
            Crash::Status(status) => write!(f, "exit with status {status}"),
            Crash::Misuse(what) => f.write_str(what),
            Crash::Check(fault) => fault.fmt(f),
            Crash::Wild { address: ..4096 } => f.write_str("access through a null pointer"),
            Crash::Wild { address } => write!(f, "access outside every object, at {address:#x}"),
            Crash::Jump { address: 0 } => f.write_str("call through a null pointer"),
            Crash::Jump { address } => write!(f, "jump to {address:#x}, where there is no code"),
            Crash::Misaligned => f.write_str("misaligned atomic access"),
            Crash::StackOverflow => f.write_str("stack overflow"),
            Crash::UseAfterFree => f.write_str("use after free"),
            Crash::DeadStack => f.write_str("access to the stack of a thread that has ended"),
            Crash::DoubleFree => f.write_str("double free"),
            Crash::BadFree => f.write_str("free of what was not allocated"),
            Crash::Unwritten => f.write_str("read of memory that was never written"),
        }
    }
}

/// Why an execution cannot be followed further.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// A whole sentence from the decoder.
    Instruction(String),
    /// A call, or one way to use it.
    Unmodelled(String),
    /// Under a language's model: inline assembly touches shared memory.
    Assembly,
    Unroll(u32),
    Steps(u64),
    Events(usize),
    /// In a simulation: the threads only wait, for so many accesses, and are not seen to go round.
    Stalled(u64),
    Threads,
    Heap,
    Memory,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LESS: &str = "give the program less to do";
        match self {
            Obstacle::Instruction(sentence) => f.write_str(sentence),
            Obstacle::Unmodelled(what) => write!(f, "{what} is not modelled"),
            Obstacle::Assembly => {
                f.write_str("assembly touches shared memory, and C's model says nothing of it")
            }
            Obstacle::Unroll(turns) => write!(
                f,
                "a loop takes more than {turns} turns that cannot be left out: raise --unroll, or give it a count"
            ),
            Obstacle::Steps(most) => {
                write!(f, "a thread runs {} instructions without a shared access: {LESS}", thousands(*most))
            }
            Obstacle::Events(most) => {
                write!(f, "an execution has more than {} shared accesses: {LESS}", thousands(*most as u64))
            }
            Obstacle::Stalled(most) => write!(
                f,
                "the threads do nothing but wait for {} accesses, which may be a hang: check a small case with \
                 --engine compiled",
                thousands(*most)
            ),
            Obstacle::Threads => {
                write!(f, "the program has more than {MOST_THREADS} threads and processes: {LESS}")
            }
            Obstacle::Heap => write!(
                f,
                "the program allocates more than {} blocks, or a thread more than {} GiB: {LESS}",
                thousands(MOST_BLOCKS as u64),
                MOST_HEAP_BYTES >> 30
            ),
            Obstacle::Memory => {
                write!(f, "a thread writes to more than {} MiB of memory: {LESS}", MOST_PRIVATE_BYTES >> 20)
            }
        }
    }
}

/// Why the interpreter does not get past an instruction now.
#[derive(Debug)]
pub(super) enum Stop {
    /// The action is in the world, so that results stay small.
    Action,
    /// It is to go on somewhere else.
    Moved,
}

pub(super) type Step<T> = Result<T, Stop>;
