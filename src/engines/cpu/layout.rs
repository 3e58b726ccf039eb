//! Where things are in the checked program's memory. An address means the same in every execution.

use std::ops::Range;

/// A thread or process. It is named by who created it, and as its how-manieth.
pub(crate) type ThreadId = usize;

pub(crate) const MOST_THREADS: usize = 64;
pub(super) const MOST_BLOCKS: usize = 1 << 20;
pub(super) const MOST_HEAP_BYTES: u64 = 1 << 34;
pub(super) const MOST_PRIVATE_BYTES: u64 = 64 << 20;

/// What fresh memory holds. As a pointer it points nowhere.
pub(crate) const GARBAGE: u8 = 0xa5;

const EXECUTABLE_END: u64 = 1 << 40;
const HEAPS: u64 = 0x1000_0000_0000;
const SHARED_HEAPS: u64 = 0x2000_0000_0000;
pub(super) const PROCESS_DATA: u64 = 0x3000_0000_0000;
pub(super) const ARGUMENTS: u64 = PROCESS_DATA + LIBRARY_BYTES;
pub(super) const SYSTEM_DATA: u64 = 0x3100_0000_0000;
/// A bit for each thread whose event register another's `sev` has set.
pub(super) const SENT_EVENTS: u64 = SYSTEM_DATA + LIBRARY_BYTES;
/// A function that a model has called returns to here.
pub(super) const BACK_TO_MODEL: u64 = 0x3200_0000_0000;
const THREADS: u64 = 0x7000_0000_0000;
const KERNEL: u64 = 1 << 62;

const LIBRARY_BYTES: u64 = 1 << 16;
pub(super) const MOST_ARGUMENT_BYTES: u64 = 1 << 21;
const STACK_BYTES: u64 = 8 << 20;
const GUARD_BYTES: u64 = 4 << 20;
/// On each side of the thread pointer.
const LOCAL_BYTES: u64 = 8 << 20;
/// An odd number of pages, as in glibc, so that stacks differ in their low bits too.
const THREAD_BYTES: u64 = GUARD_BYTES + STACK_BYTES + LIBRARY_BYTES + 2 * LOCAL_BYTES + 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Region {
    Executable,
    Heap,
    Stack(ThreadId),
    /// Just past the end of a stack.
    Guard,
    /// A thread's own variables, and the library's for it.
    Local(ThreadId),
    /// The library's and the kernel's. It starts as zeros.
    Zeros,
    Nothing,
}

#[inline]
pub(super) fn region(address: u64) -> Region {
    const THREADS_END: u64 = THREADS + MOST_THREADS as u64 * THREAD_BYTES;
    const ARGUMENTS_END: u64 = ARGUMENTS + MOST_ARGUMENT_BYTES;
    const SYSTEM_END: u64 = SENT_EVENTS + 8;
    match address {
        ..EXECUTABLE_END => Region::Executable,
        THREADS..THREADS_END => {
            let thread = ((address - THREADS) / THREAD_BYTES) as ThreadId;
            match (address - area(thread)).checked_sub(GUARD_BYTES) {
                None => Region::Guard,
                Some(..STACK_BYTES) => Region::Stack(thread),
                Some(_) => Region::Local(thread),
            }
        }
        HEAPS..PROCESS_DATA => Region::Heap,
        PROCESS_DATA..ARGUMENTS_END | SYSTEM_DATA..SYSTEM_END => Region::Zeros,
        _ if address >> 50 == KERNEL >> 50 => Region::Zeros,
        _ => Region::Nothing,
    }
}

/// Whether processes share it.
#[inline]
pub(super) fn survives_fork(address: u64) -> bool {
    let address = if address & KERNEL == 0 { address } else { (address - KERNEL) >> 2 };
    (SHARED_HEAPS..PROCESS_DATA).contains(&address) || (SYSTEM_DATA..BACK_TO_MODEL).contains(&address)
}

/// The kernel has 16 bytes for each 4 of the program's.
pub(super) fn kernel_word(address: u64) -> u64 {
    KERNEL | (address & 0xffff_ffff_fffc) << 2
}

/// The program's address that a word of the kernel's is for, private futex or not.
pub(crate) fn behind_kernel_word(word: u64) -> Option<u64> {
    (word >> 50 == KERNEL >> 50).then_some(word >> 2 & 0x7fff_ffff_fffc)
}

pub(super) fn heap(thread: ThreadId, shared: bool) -> u64 {
    (if shared { SHARED_HEAPS } else { HEAPS }) + thread as u64 * 4 * MOST_HEAP_BYTES
}

/// The start of all that is a thread's own.
#[inline]
pub(super) fn area(thread: ThreadId) -> u64 {
    THREADS + thread as u64 * THREAD_BYTES
}

pub(crate) fn stack(thread: ThreadId) -> Range<u64> {
    area(thread) + GUARD_BYTES..thread_data(thread)
}

pub(super) fn thread_data(thread: ThreadId) -> u64 {
    area(thread) + GUARD_BYTES + STACK_BYTES
}

pub(super) fn thread_pointer(thread: ThreadId) -> u64 {
    thread_data(thread) + LIBRARY_BYTES + LOCAL_BYTES
}

/// Where a thread has a block of `bytes` at this distance from its thread pointer.
pub(crate) fn thread_local(thread: ThreadId, offset: i64, bytes: u64) -> Range<u64> {
    let start = thread_pointer(thread).wrapping_add_signed(offset);
    start..start.saturating_add(bytes)
}
