/* What a kernel is: a loop that the driver times. The backend's layer comes before this file,
 * with the user's own headers, which is why every name has a prefix. */

#include <stddef.h>
#include <stdint.h>

/* Larger than any cache line, and than the pairs of lines that some prefetchers fetch together. */
#define BENCH_APART _Alignas(256)

/* Every loop starts on a page, so that equal code in two programs is also laid out equally. */
#define BENCH_LOOP static __attribute__((noinline, aligned(4096))) void

/* Costs no instruction, but the compiler must compute the value, and may not merge or drop accesses. */
#define BENCH_KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

struct bench_worker {
    unsigned index;
    unsigned threads;
    /* Zeroed memory of the kernel's size: the same for all threads, or this thread's own. */
    void *memory;
    /* Whatever the kernel carries from one call of its loop to the next. */
    uint64_t state;
};

struct bench_kernel {
    size_t bytes;
    void (*prepare)(void *memory);
    /* Does the measured thing this many times. It is a multiple of BENCH_UNROLL. */
    void (*loop)(struct bench_worker *worker, uint64_t count);
};

#define BENCH_UNROLL 8
