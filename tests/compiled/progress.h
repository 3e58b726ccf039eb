/* An update and a lock, each with the faults that the macros switch on. */
#include <stdint.h>

#define ASM(...) __asm__ volatile(__VA_ARGS__ : "memory")
#define TEXT(word) #word
#define BARRIER(kind) TEXT(kind) " ish"

static inline uint32_t reserve(uint32_t *p)
{
    uint32_t value;
#ifdef __riscv
    ASM("lr.w.aqrl %0, %1" : "=r"(value) : "A"(*p));
#else
    ASM("ldaxr %w0, %1" : "=r"(value) : "Q"(*p));
#endif
#ifdef CLREX
    ASM("clrex" : :);
#endif
    return value;
}

static inline uint32_t fails(uint32_t *p, uint32_t value)
{
    uint32_t status;
#ifdef __riscv
    ASM("sc.w.aqrl %0, %2, %1" : "=&r"(status), "+A"(*p) : "r"(value));
#else
    ASM("stlxr %w0, %w2, %1" : "=&r"(status), "+Q"(*p) : "r"(value));
#endif
    return status;
}

static inline uint32_t add(uint32_t *p, uint32_t value)
{
#ifdef ONLY_IF_LUCKY
    if (fails(p, reserve(p)))
        return __atomic_fetch_add(p, value, __ATOMIC_SEQ_CST);
#endif
#ifdef ROTATED
    uint32_t seen = 0, sum = value, status;
    ASM("1: stlxr %w2, %w1, [%3]; cbz %w2, 2f; ldaxr %w0, [%3]; add %w1, %w0, %w4; b 1b; 2:"
        : "+&r"(seen), "+&r"(sum), "=&r"(status) : "r"(p), "r"(value));
    return seen;
#endif
#ifdef TRIES
    for (int tries = 0; tries < TRIES; tries++) {
#else
    for (;;) {
#endif
        uint32_t old = reserve(p);
        if (!fails(p, old + value))
            return old;
#ifdef BACK_OFF
        ASM("fence r, r" : :);
#endif
    }
    return __atomic_fetch_add(p, value, __ATOMIC_SEQ_CST);
}

static inline int take(uint32_t *p)
{
#ifdef __aarch64__
#ifdef WAKES_EARLY
    if (reserve(p))
        __asm__ volatile("wfe; clrex; 1: ldar w9, [%0]; cbz w9, 2f; wfe; b 1b; 2:" : : "r"(p) : "x9", "memory");
#endif
#ifndef NO_SEVL
    ASM("sevl" : :);
#endif
    do
        ASM("wfe" : :);
#ifdef BLIND
    while (__atomic_load_n(p, __ATOMIC_ACQUIRE));
#else
    while (reserve(p));
#endif
#endif
    return !__atomic_exchange_n(p, 1, __ATOMIC_ACQUIRE);
}

static inline void give(uint32_t *p)
{
    __atomic_store_n(p, 0, __ATOMIC_RELEASE);
#ifdef SEND
    ASM(BARRIER(SEND) "\nsev" : :);
#endif
}
