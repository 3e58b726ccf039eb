/* In place of the tree's port/atomics.h: the same names, over the operations of a backend. */
#ifndef ATOMICS_H
#define ATOMICS_H

#include <limits.h>

#include <litmus.h>

#define PG_HAVE_ATOMIC_U32_SUPPORT
#define PG_HAVE_ATOMIC_U64_SUPPORT
#define PG_HAVE_8BYTE_SINGLE_COPY_ATOMICITY

typedef struct { litmus_atomic_u32 value; } pg_atomic_uint32;
typedef struct { litmus_atomic_u64 value; } pg_atomic_uint64;
typedef struct { litmus_flag value; } pg_atomic_flag;

#define pg_compiler_barrier() litmus_compiler_barrier()
#define pg_memory_barrier() litmus_memory_barrier()
#define pg_read_barrier() litmus_read_barrier()
#define pg_write_barrier() litmus_write_barrier()
#define pg_spin_delay() litmus_spin_delay()

#define pg_atomic_init_flag(flag) litmus_init_flag((litmus_flag *) &(flag)->value)
#define pg_atomic_test_set_flag(flag) litmus_test_set_flag((litmus_flag *) &(flag)->value)
#define pg_atomic_unlocked_test_flag(flag) litmus_unlocked_test_flag((litmus_flag *) &(flag)->value)
#define pg_atomic_clear_flag(flag) litmus_clear_flag((litmus_flag *) &(flag)->value)

#define LITMUS_WORD(bits) ((litmus_atomic_u##bits *) &x->value)
#define LITMUS_STORE(name, bits) \
    static inline void pg_atomic_##name##_u##bits(volatile pg_atomic_uint##bits *x, uint##bits v) \
    { litmus_##name##_u##bits(LITMUS_WORD(bits), v); }
#define LITMUS_UPDATE(name, bits) \
    static inline uint##bits pg_atomic_##name##_u##bits(volatile pg_atomic_uint##bits *x, uint##bits v) \
    { return litmus_##name##_u##bits(LITMUS_WORD(bits), v); }
#define LITMUS_OPERATIONS(bits) \
    static inline uint##bits pg_atomic_read_u##bits(volatile pg_atomic_uint##bits *x) \
    { return litmus_read_u##bits(LITMUS_WORD(bits)); } \
    static inline bool \
    pg_atomic_compare_exchange_u##bits(volatile pg_atomic_uint##bits *x, uint##bits *expected, uint##bits v) \
    { return litmus_compare_exchange_u##bits(LITMUS_WORD(bits), expected, v); } \
    LITMUS_STORE(init, bits) LITMUS_STORE(write, bits) LITMUS_STORE(unlocked_write, bits) \
    LITMUS_UPDATE(exchange, bits) LITMUS_UPDATE(fetch_and, bits) LITMUS_UPDATE(fetch_or, bits) \
    LITMUS_UPDATE(fetch_add, bits) LITMUS_UPDATE(add_fetch, bits) \
    LITMUS_UPDATE(fetch_sub, bits) LITMUS_UPDATE(sub_fetch, bits)

LITMUS_OPERATIONS(32)
LITMUS_OPERATIONS(64)

/* The controls. Each takes away one thing that a client cannot do without. */
#ifdef CONTROL_RELAXED_UPDATES
#define CONTROL_RELAXED_RELEASE
#define pg_atomic_fetch_and_u32(x, v) __atomic_fetch_and((uint32 *) (x), v, __ATOMIC_RELAXED)
#define pg_atomic_fetch_or_u32(x, v) __atomic_fetch_or((uint32 *) (x), v, __ATOMIC_RELAXED)
#endif

#ifdef CONTROL_RELAXED_RELEASE
#define pg_atomic_sub_fetch_u32(x, v) __atomic_sub_fetch((uint32 *) (x), v, __ATOMIC_RELAXED)
#endif

#ifdef CONTROL_NO_READ_BARRIER
#undef pg_read_barrier
/* Not a signal fence, which clang 14 makes a real one on RISC-V. */
#define pg_read_barrier() __asm__ __volatile__("" ::: "memory")
#endif

#ifdef CONTROL_BLIND_PUSH
#define pg_atomic_compare_exchange_u64(x, expected, v) (pg_atomic_write_u64(x, v), true)
#endif

#endif
