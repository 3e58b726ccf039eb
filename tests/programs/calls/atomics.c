/* C's atomics and plain accesses, as the c11 engine hears of them. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include "cases.h"

#define RELAXED __ATOMIC_RELAXED
#define ACQUIRE __ATOMIC_ACQUIRE
#define RELEASE __ATOMIC_RELEASE
#define SEQ_CST __ATOMIC_SEQ_CST

typedef unsigned __int128 wide;

/* Each operation, with the top bit set so that a wrong extension shows. */
#define OPERATIONS(type)                                                                                \
    do {                                                                                                \
        type top = (type)1 << (8 * sizeof(type) - 1), *x = malloc(sizeof *x), seen = 1;                 \
        __atomic_store_n(x, top, RELAXED);                                                              \
        assert(__atomic_fetch_sub(x, 1, RELAXED) == top && __atomic_add_fetch(x, 7, SEQ_CST) == top + 6); \
        assert(__atomic_fetch_or(x, 3, ACQUIRE) == top + 6 && __atomic_fetch_xor(x, 1, RELEASE) == top + 7); \
        assert(__atomic_fetch_and(x, top + 2, RELAXED) == top + 6 && __atomic_nand_fetch(x, 3, RELAXED) == (type)~2); \
        assert(__atomic_exchange_n(x, top, RELAXED) == (type)~2);                                       \
        assert(!__atomic_compare_exchange_n(x, &seen, 2, 0, SEQ_CST, RELAXED) && seen == top);          \
        assert(__atomic_compare_exchange_n(x, &seen, top + 5, 0, SEQ_CST, RELAXED));                    \
        assert(__atomic_load_n(x, ACQUIRE) == top + 5);                                                 \
    } while (0)

CASE(operations) { OPERATIONS(uint8_t); OPERATIONS(uint16_t); OPERATIONS(uint32_t); OPERATIONS(uint64_t); OPERATIONS(wide); }

static void *call(void *function) { ((void (*)(void))function)(); return NULL; }

static void both(void (*one)(void), void (*two)(void))
{
    pthread_t thread;
    pthread_create(&thread, NULL, call, (void *)one);
    two();
    pthread_join(thread, NULL);
}

#define BOTH(name, one, two)              \
    static void name##_one(void) { one; } \
    static void name##_two(void) { two; } \
    CASE(name) { both(name##_one, name##_two); }

static int data, flag, zero, seen[2];
static wide pair;
static char byte;

#define PASSES(name, send, receive) BOTH(name, data = 1; send, if (receive) assert(data))
#define SEND(order) __atomic_store_n(&flag, 1, order)
#define RECEIVE(order) __atomic_load_n(&flag, order)
#define FENCE(order) __atomic_thread_fence(order)
#define FAILS(success, failure) !__atomic_compare_exchange_n(&flag, &zero, 0, 0, success, failure)

PASSES(released, SEND(RELEASE), RECEIVE(ACQUIRE))
PASSES(consumed, SEND(RELEASE), RECEIVE(__ATOMIC_CONSUME))
PASSES(not_released, SEND(RELAXED), RECEIVE(SEQ_CST))
PASSES(not_acquired, SEND(SEQ_CST), RECEIVE(RELAXED))
PASSES(fenced, FENCE(RELEASE); SEND(RELAXED), RECEIVE(RELAXED) && (FENCE(ACQUIRE), 1))
PASSES(fenced_backwards, FENCE(ACQUIRE); SEND(RELAXED), RECEIVE(ACQUIRE))
PASSES(signal_fenced, __atomic_signal_fence(SEQ_CST); SEND(RELAXED), RECEIVE(ACQUIRE))
PASSES(updated, __atomic_fetch_add(&flag, 1, RELEASE), __atomic_exchange_n(&flag, 0, ACQUIRE))
PASSES(update_only_acquires, __atomic_fetch_add(&flag, 1, ACQUIRE), RECEIVE(ACQUIRE))
PASSES(update_only_releases, SEND(RELEASE), __atomic_exchange_n(&flag, 0, RELEASE))
PASSES(failure_acquires, SEND(RELEASE), FAILS(ACQUIRE, ACQUIRE))
PASSES(failure_relaxed, SEND(RELEASE), FAILS(SEQ_CST, RELAXED))
PASSES(legacy, __sync_fetch_and_add(&flag, 1), __sync_val_compare_and_swap(&flag, 1, 2))
PASSES(test_and_set, __atomic_test_and_set(&byte, RELEASE), __atomic_test_and_set(&byte, ACQUIRE))
PASSES(wide_released, __atomic_store_n(&pair, 1, RELEASE), __atomic_load_n(&pair, ACQUIRE))
PASSES(wide_relaxed, __atomic_store_n(&pair, 1, RELAXED), __atomic_load_n(&pair, ACQUIRE))
BOTH(wide_whole, __atomic_store_n(&pair, -1, RELAXED), assert(__atomic_load_n(&pair, RELAXED) + 1 <= 1))

/* Another thread's update goes on with a release sequence, and its store ends one. */
#define RELAYS(name, relay)                                                       \
    static void name##_relay(void) { if (__atomic_load_n(&pair, RELAXED)) relay; } \
    static void name##_send(void) { data = 1; __atomic_store_n(&pair, 1, RELEASE); } \
    BOTH(name, both(name##_relay, name##_send), if (__atomic_load_n(&pair, ACQUIRE) == 2) assert(data))
RELAYS(relayed, __atomic_exchange_n(&pair, 2, RELAXED))
RELAYS(overwritten, __atomic_store_n(&pair, 2, RELAXED))

#define SEES(index, own, other, store, between, load) \
    __atomic_store_n(&own, 1, store); between; seen[index] = __atomic_load_n(&other, load)
#define BUFFERS(name, ...)                                         \
    static void name##_one(void) { SEES(0, data, flag, __VA_ARGS__); } \
    static void name##_two(void) { SEES(1, flag, data, __VA_ARGS__); } \
    CASE(name) { both(name##_one, name##_two); assert(seen[0] || seen[1]); }
BUFFERS(sequential, SEQ_CST, , SEQ_CST)
BUFFERS(sequential_fence, RELAXED, FENCE(SEQ_CST), RELAXED)
BUFFERS(sequential_stores, SEQ_CST, , ACQUIRE)
BUFFERS(lesser_fence, RELEASE, FENCE(__ATOMIC_ACQ_REL), ACQUIRE)

static struct record { long words[5]; char bytes[2]; unsigned low : 4, high : 4; } record, copy;

BOTH(neighbours, record.bytes[0] = 1, record.bytes[1] = 1)
BOTH(bit_fields, record.low = 1, record.high = 1)
BOTH(copied, record.words[3] = 1, copy = record)
BOTH(copied_twice, struct record own = record; assert(!own.low), copy = record)
BOTH(cleared, memset(&record, 0, sizeof record), assert(!record.words[3]))
BOTH(half_atomic, SEND(SEQ_CST), data = flag)
BOTH(expectation, FAILS(SEQ_CST, SEQ_CST), SEND(SEQ_CST); data = zero)

static int *block;
#define GIVES(name, order) \
    BOTH(name, __atomic_store_n(&block, malloc(sizeof(int)), order), int *x = __atomic_load_n(&block, ACQUIRE); if (x) *x = 1)
GIVES(allocation_published, RELEASE)
GIVES(allocation_unordered, RELAXED)

CASE(unwritten) { int *x = malloc(sizeof *x); __atomic_fetch_add(x, 1, RELAXED); }
CASE(unwritten_padding) { struct record *fresh = malloc(sizeof *fresh); fresh->low = 1; copy = *fresh; assert(copy.low); }
