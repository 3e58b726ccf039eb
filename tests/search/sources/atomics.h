#include <stdint.h>

#define my_barrier() __asm__ __volatile__("" ::: "memory")

static inline uint32_t my_load(uint32_t *a) { return __atomic_load_n(a, __ATOMIC_RELAXED); }
static inline void my_store(uint32_t *a, uint32_t v) { __atomic_store_n(a, v, __ATOMIC_RELAXED); }

/* A full barrier. */
static inline uint32_t my_swap(uint32_t *a, uint32_t v)
{
    return __atomic_exchange_n(a, v, __ATOMIC_SEQ_CST);
}
