/* The classic shapes, each as a case that fails if its weak outcome can happen. */
#include <pthread.h>
#include <stdint.h>

#include "cases.h"

typedef uint64_t u64;
typedef struct {
    _Alignas(16) volatile u64 low;
    volatile u64 high;
} pair;

static pair x, y;

#define THREADS(name, first, second, weak)                                                                             \
    static void *name##_first(void *r) { first; return r; }                                                            \
    static void *name##_second(void *r) { second; return r; }                                                          \
    CASE(name)                                                                                                         \
    {                                                                                                                  \
        pthread_t one, other;                                                                                          \
        void *a, *b;                                                                                                   \
        pthread_create(&one, NULL, name##_first, NULL);                                                                \
        pthread_create(&other, NULL, name##_second, NULL);                                                             \
        pthread_join(one, &a);                                                                                         \
        pthread_join(other, &b);                                                                                       \
        assert(!(weak));                                                                                               \
    }

/* A `store` puts 1 in both halves of a pair, or in a word, and a `load` gives the low half plus twice the high. */
#define SEEN(value) r = (void *)(u64)(value)
#define TEARS(name, store, load, halves) THREADS(name, store(&x), SEEN(load(&x)), b == (void *)(halves))
#define LOW_ONLY 1
#define HIGH_ONLY 2
#define MESSAGE(name, store, load) THREADS(name, y.low = 1; store(&x), u64 flag = load(&x); SEEN(!y.low & !!flag), b)
#define BUFFERING(name, store, load) THREADS(name, store(&x); SEEN(load(&y)), store(&y); SEEN(load(&x)), !a && !b)
