/*
 * The harness, which repeats tests and counts what they do.
 *
 * A run is a fresh process. It works in batches: its workers set up an array of instances of the test,
 * meet, each call their thread of the test on one instance after another, meet again, and only then
 * count. A thread of a test is a function of its own, called through a pointer, so nothing of the
 * harness can end up inside it.
 */
#include <signal.h>
#ifndef _WIN32
#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#endif

#define LIT_MICROSECOND UINT64_C(1000)
#define LIT_MILLISECOND UINT64_C(1000000)
#define LIT_SECOND UINT64_C(1000000000)
#define LIT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Two cache lines, since some CPUs have lines this long and others fetch them in pairs. */
#define LIT_APART 128
#define LIT_LINE 64
#define LIT_MOST_VARIABLES 1024

typedef struct {
    /* `time` and `iterations` are for one run, and 0 is no limit. */
    uint64_t runs, time, iterations, seed, hang_time;
} lit_budget;

/* Where lines for litmus go, if anywhere, and whether standard output is for a person. */
static FILE *lit_raw;
static int lit_readable;

#ifdef __GNUC__
#define LIT_NOINLINE __attribute__((noinline))
static inline void lit_fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
#else
#define LIT_NOINLINE __declspec(noinline)
static inline void lit_fence(void) { MemoryBarrier(); }
#endif

/* Takes a line out of every cache. Returns 0 where a program has no instruction for that. */
static inline int lit_flush(const void *line)
{
#if defined(__GNUC__) && defined(__x86_64__)
    __asm__ volatile("clflush (%0)" : : "r"(line) : "memory");
    return 1;
#elif defined(__GNUC__) && defined(__aarch64__) && defined(__linux__)
    __asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
    return 1;
#elif defined(_M_X64)
    _mm_clflush(line);
    return 1;
#else
    (void)line;
    return 0;
#endif
}

/* For less than a second. */
static void lit_sleep(uint64_t time)
{
#ifdef _WIN32
    Sleep((DWORD)(time / LIT_MILLISECOND));
#else
    struct timespec nap = {0, (long)time};
    nanosleep(&nap, NULL);
#endif
}

/* SplitMix64. */
static inline uint64_t lit_random(uint64_t *state)
{
    uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

static inline unsigned lit_below(uint64_t *state, uint64_t limit)
{
    return (unsigned)((lit_random(state) >> 32) * limit >> 32);
}

static void lit_shuffle(uint64_t *state, unsigned *items, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        unsigned j = lit_below(state, i + 1);
        items[i] = items[j];
        items[j] = i;
    }
}

static inline size_t lit_round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }
static inline uint64_t lit_min(uint64_t a, uint64_t b) { return a < b ? a : b; }

/* Pages, all of which are given back together. */
typedef struct lit_block {
    struct lit_block *next;
    size_t size;
} lit_block;

/* Zeroed memory on pages of its own. The caller sees what a run writes to it only if it is `shared`. */
static void *lit_allocate(lit_block **blocks, size_t size, int shared)
{
    size += LIT_APART;
#ifdef _WIN32
    lit_block *block = VirtualAlloc(NULL, size, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
    (void)shared;
    if (!block)
#else
    lit_block *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_ANON | (shared ? MAP_SHARED : MAP_PRIVATE), -1, 0);
    if (block == MAP_FAILED)
#endif
        lit_die("cannot get memory");
    block->next = *blocks;
    block->size = size;
    *blocks = block;
    return (char *)block + LIT_APART;
}

static void lit_make_read_only(void *memory)
{
    lit_block *block = (lit_block *)(void *)((char *)memory - LIT_APART);
#ifdef _WIN32
    DWORD before;
    if (!VirtualProtect(block, block->size, PAGE_READONLY, &before))
#else
    if (mprotect(block, block->size, PROT_READ) != 0)
#endif
        lit_die("cannot make memory read-only");
}

static void lit_free(lit_block *block)
{
    for (lit_block *next; block; block = next) {
        next = block->next;
#ifdef _WIN32
        VirtualFree(block, 0, MEM_RELEASE);
#else
        munmap(block, block->size);
#endif
    }
}
