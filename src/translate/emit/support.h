#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define LIT_INLINE static inline __attribute__((always_inline, unused))
#define LIT_CLOBBER() __asm__ __volatile__("" ::: "memory")
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#else
/* GNU C's atomic builtins, for a compiler that has only <stdatomic.h>. */
#include <stdatomic.h>
#define LIT_INLINE static inline
#define LIT_CLOBBER() atomic_signal_fence(memory_order_seq_cst)
#define LIT_ATOMIC(p) _Generic(*(p), \
    uint8_t: (_Atomic uint8_t *)(p), uint16_t: (_Atomic uint16_t *)(p), \
    uint32_t: (_Atomic uint32_t *)(p), uint64_t: (_Atomic uint64_t *)(p))
#ifndef __ATOMIC_RELAXED
#define __ATOMIC_RELAXED memory_order_relaxed
#define __ATOMIC_ACQUIRE memory_order_acquire
#define __ATOMIC_RELEASE memory_order_release
#define __ATOMIC_ACQ_REL memory_order_acq_rel
#define __ATOMIC_SEQ_CST memory_order_seq_cst
#endif
#define __atomic_load_n(p, o) atomic_load_explicit(LIT_ATOMIC(p), o)
#define __atomic_store_n(p, v, o) atomic_store_explicit(LIT_ATOMIC(p), v, o)
#define __atomic_exchange_n(p, v, o) atomic_exchange_explicit(LIT_ATOMIC(p), v, o)
#define __atomic_fetch_add(p, v, o) atomic_fetch_add_explicit(LIT_ATOMIC(p), v, o)
#define __atomic_fetch_sub(p, v, o) atomic_fetch_sub_explicit(LIT_ATOMIC(p), v, o)
#define __atomic_fetch_and(p, v, o) atomic_fetch_and_explicit(LIT_ATOMIC(p), v, o)
#define __atomic_fetch_or(p, v, o) atomic_fetch_or_explicit(LIT_ATOMIC(p), v, o)
#define __atomic_fetch_xor(p, v, o) atomic_fetch_xor_explicit(LIT_ATOMIC(p), v, o)
#define __atomic_compare_exchange_n(p, e, v, weak, s, f) \
    ((weak) ? atomic_compare_exchange_weak_explicit(LIT_ATOMIC(p), e, v, s, f) \
            : atomic_compare_exchange_strong_explicit(LIT_ATOMIC(p), e, v, s, f))
#define __atomic_thread_fence(o) atomic_thread_fence(o)
#define __atomic_signal_fence(o) atomic_signal_fence(o)
#endif

/* Access with no ordering to an atomic or plain location, for volatile primitives, set-up and results. */
#define LIT_PEEK_U8(p) (*(volatile uint8_t *)(p))
#define LIT_PEEK_U16(p) (*(volatile uint16_t *)(p))
#define LIT_PEEK_U32(p) (*(volatile uint32_t *)(p))
#define LIT_PEEK_U64(p) (*(volatile uint64_t *)(p))
#define LIT_PEEK_U128(p) (*(volatile __uint128_t *)(p))
#define LIT_POKE_U8(p, v) ((void)(LIT_PEEK_U8(p) = (uint8_t)(v)))
#define LIT_POKE_U16(p, v) ((void)(LIT_PEEK_U16(p) = (uint16_t)(v)))
#define LIT_POKE_U32(p, v) ((void)(LIT_PEEK_U32(p) = (uint32_t)(v)))
#define LIT_POKE_U64(p, v) ((void)(LIT_PEEK_U64(p) = (uint64_t)(v)))
#define LIT_POKE_U128(p, v) ((void)(LIT_PEEK_U128(p) = (__uint128_t)(v)))

/* Hides where a value came from, so that arithmetic on it cannot become a branch, which would order. */
LIT_INLINE uint64_t lit_opaque(uint64_t value)
{
#ifdef __GNUC__
    if (!__builtin_constant_p(value))
        __asm__("" : "+r"(value));
#endif
    return value;
}

/* A fault inside an operation of the backend. Unless the program defines this, it ends the process. */
#ifndef LIT_CHECK
#include <stdlib.h>
#define LIT_CHECK(holds, fault) ((holds) ? (void)0 : abort())
#endif
