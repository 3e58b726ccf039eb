/* A mailbox for an audit. Each call that a test looks for has its name at the end of its line. */
#include <stdatomic.h>

#define load(x) atomic_load_explicit(x, LOAD_ORDER)
#define peek load

static atomic_int letter, full, closed;

static inline void store(atomic_int *x, int value) { atomic_store_explicit(x, value, STORE_ORDER); }

static inline int receive(void)
{
    while (!peek(&full)) {} /* waits */
    return load(&letter); /* reads */
}

static inline int is_closed(void) { return load(&closed); } /* unused */
