/* Failures that hide in what the search would like to leave out, each beside a twin that has none. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "cases.h"

#define GET(x) atomic_load_explicit(&(x), memory_order_relaxed)
#define SET(x, value) atomic_store_explicit(&(x), value, memory_order_relaxed)
#define ADD(x, value) atomic_fetch_add_explicit(&(x), value, memory_order_relaxed)
#define THREAD(name) static void *name(void *arg)

static atomic_int flag, data, other;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;

static void both(void *(*one)(void *), void *(*two)(void *))
{
    pthread_t a, b;
    pthread_create(&a, NULL, one, (void *)1);
    pthread_create(&b, NULL, two, (void *)2);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
}

THREAD(raises) { flag = 1; return arg; }

/* Whoever lets go last frees it. */

static struct { atomic_int owners; volatile int hits; } *object;
static void share(void *(*one)(void *), void *(*two)(void *)) { object = malloc(sizeof *object); object->owners = 2; both(one, two); }
THREAD(lets_go) { if (object->owners-- == 1) free(object); return arg; }
THREAD(hits_first) { object->hits = 1; return lets_go(arg); }
THREAD(hits_late) { if (object->owners-- == 1) free(object); else object->hits = 1; return arg; }
CASE(either_frees) { share(lets_go, hits_first); }
CASE(used_after_second_frees) { share(lets_go, hits_late); }
CASE(used_after_first_frees) { share(hits_late, lets_go); }

/* A store that only a failed try makes. */

THREAD(holds) { pthread_mutex_lock(&mutex); pthread_mutex_unlock(&mutex); return arg; }
THREAD(tries) { while (pthread_mutex_trylock(&mutex)) SET(data, 1); pthread_mutex_unlock(&mutex); return arg; }
THREAD(swaps) { for (int one; one = 1, !atomic_compare_exchange_strong(&flag, &one, 2);) SET(data, 1); return arg; }
CASE(failed_try_ends) { both(holds, tries); }
CASE(failed_try_stores) { both(holds, tries); assert(!data); }
CASE(failed_swap_stores) { both(raises, swaps); assert(!data); }

/* A spurious wake-up lets go of the mutex. */

static int ready;
THREAD(readies) { pthread_mutex_lock(&mutex); ready = 1; pthread_mutex_unlock(&mutex); data = 1; pthread_cond_signal(&cond); return arg; }
static int awaited(void)
{
    pthread_t thread;
    pthread_mutex_lock(&mutex);
    pthread_create(&thread, NULL, readies, NULL);
    while (!ready) pthread_cond_wait(&cond, &mutex);
    int seen = data;
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
    return seen;
}
CASE(wakes) { awaited(); }
CASE(wakes_before_the_signal) { assert(awaited()); }

/* A count of spins that matters after all. */

static unsigned spin(void) { unsigned spins = 0; while (!flag) spins++; return spins; }
THREAD(counts) { spin(); return arg; }
THREAD(frees_by_count)
{
    int *volatile a = malloc(4), *volatile b = malloc(4);
    if (spin() < 5) free(a); else free(b);
    flag = 2;
    *(volatile int *)b = 1;
    return arg;
}
THREAD(writes_by_count) { volatile int *p = malloc(4); if (spin() < 5) *p = 1; flag = 2; data = *p; return arg; }
static void back_off(unsigned most)
{
    for (unsigned delay = 32; !flag; delay *= delay < most ? 2 : 1)
        for (volatile unsigned char i = 0; i < delay; i++) {}
}
THREAD(delays) { back_off(128); return arg; }
THREAD(overflows) { back_off(1024); return arg; }
CASE(count_unused) { both(raises, counts); }
CASE(count_picks_the_free) { both(raises, frees_by_count); }
CASE(count_skips_the_write) { both(raises, writes_by_count); }
CASE(delay_ends) { both(raises, delays); }
CASE(delay_overflows) { both(raises, overflows); }

/* A spin that gives up, where an assumption says that it never does. */

extern void __VERIFIER_assume(int);
static void watchdog(unsigned most, int is_assumed)
{
    for (unsigned spins = 0; !flag; spins++)
        if (spins == most) {
            if (is_assumed) __VERIFIER_assume(0);
            abort();
        }
}
THREAD(is_patient) { watchdog(100000, 1); return arg; }
THREAD(is_bounded) { watchdog(3, 1); return arg; }
THREAD(is_impatient) { watchdog(3, 0); return arg; }
THREAD(is_watched) { watchdog(100000, 0); return arg; }
THREAD(rests) { flag = 0; return arg; }
CASE(watchdog_assumed_away) { both(raises, is_patient); }
CASE(watchdog_hides_no_hang) { both(rests, is_patient); }
CASE(watchdog_bounds_the_loop) { both(raises, is_bounded); }
CASE(watchdog_barks) { both(raises, is_impatient); }
CASE(watchdog_may_bark) { both(raises, is_watched); }

/* A lock whose first attempt is not made by the code that makes the rest. */

static atomic_int lock;
static int slow;
__attribute__((noinline)) static void slow_path(int is_relaxed)
{
    do while (GET(lock)) {}
    while (is_relaxed ? atomic_exchange_explicit(&lock, 1, memory_order_relaxed)
                      : atomic_exchange_explicit(&lock, 1, memory_order_acquire));
}
static inline void contend(int is_relaxed, int is_counted)
{
    int waited = atomic_exchange_explicit(&lock, 1, memory_order_acquire);
    if (waited) slow_path(is_relaxed);
    SET(data, GET(data) + 1);
    if (is_counted) slow += waited;
    atomic_store_explicit(&lock, 0, memory_order_release);
}
THREAD(contends) { contend(0, 0); return arg; }
THREAD(contends_weakly) { contend(1, 0); return arg; }
THREAD(contends_and_tells) { contend(0, 1); return arg; }
CASE(slow_path_is_alike) { both(contends, contends); assert(data == 2); }
CASE(slow_path_is_weaker) { both(contends_weakly, contends_weakly); assert(data == 2); }
CASE(slow_path_is_noticed) { both(contends_and_tells, contends_and_tells); assert(!slow); }

#define SWAP(x, value) atomic_exchange_explicit(&(x), value, memory_order_relaxed)
THREAD(forgets_after_long)
{
    if (!SWAP(lock, 1)) {
        atomic_thread_fence(memory_order_acquire);
    } else {
        unsigned spins = 0;
        while (SWAP(lock, 1)) spins++;
        if (spins < 3) atomic_thread_fence(memory_order_acquire);
    }
    SET(data, GET(data) + 1);
    atomic_store_explicit(&lock, 0, memory_order_release);
    return arg;
}
THREAD(delays_after_contention)
{
    volatile unsigned delay = 1;
    if (atomic_exchange(&lock, 1)) { while (atomic_exchange(&lock, 1)) {} delay = 300; }
    SET(data, GET(data) + 1);
    lock = 0;
    for (volatile unsigned char i = 0; i < delay; i++) {}
    return arg;
}
static atomic_int slots[2];
THREAD(fills_slot) { SET(slots[1], 1); atomic_store_explicit(&lock, 1, memory_order_release); return arg; }
THREAD(reads_own_write)
{
    int slot = GET(lock);
    if (!slot) {
        if (SWAP(lock, 1) != 1) return arg;
        slot = 5;
        atomic_compare_exchange_strong_explicit(&lock, &slot, 7, memory_order_relaxed, memory_order_relaxed);
    }
    __asm__ volatile("" : "+r"(slot));
    if (slot > 0) assert(GET(slots[slot]) == 1);
    return arg;
}
CASE(slow_path_is_weaker_in_time) { both(forgets_after_long, forgets_after_long); assert(data == 2); }
CASE(slow_path_bounds_a_delay) { both(delays_after_contention, delays_after_contention); }
CASE(retry_reads_its_own_write) { both(fills_slot, reads_own_write); }

/* A dependency that only the way without a wait, or without a vain attempt, has. */

static int early, late;
#define HIDE(x) __asm__ volatile("" : "+r"(x) :: "memory")
THREAD(closes_ring) { late = GET(other); atomic_store_explicit(&data, 1, memory_order_release); return arg; }
THREAD(raises_two) { SET(flag, 1); SET(slots[0], 1); return arg; }
enum use { BRANCH, MASK, HALF, ACQUIRE };
static inline void after_a_wait(enum use use)
{
    long seen = early = GET(data);
    while (!GET(flag)) { seen = 0; HIDE(seen); }
    HIDE(seen);
    (void)GET(slots[0]);
    long zero = 0;
    HIDE(zero);
    if (use == MASK) SET(other, 1 + (seen & zero));
    else if (use == HALF) {
        seen &= ~0xffffffffL;
        HIDE(seen);
        volatile union { long whole; int halves[2]; } word;
        word.whole = seen;
        SET(other, 1 + word.halves[0]);
    } else if (use == ACQUIRE) {
        volatile atomic_long own;
        *(volatile long *)&own = seen;
        __asm__ volatile("" :: "r"(&own) : "memory");
        atomic_load_explicit(&own, memory_order_acquire);
        SET(other, 1);
    } else { if (seen) __asm__ volatile("nop"); SET(other, 1); }
}
THREAD(branches_after_a_wait) { after_a_wait(BRANCH); return arg; }
THREAD(masks_after_a_wait) { after_a_wait(MASK); return arg; }
THREAD(halves_after_a_wait) { after_a_wait(HALF); return arg; }
THREAD(acquires_after_a_wait) { after_a_wait(ACQUIRE); return arg; }
THREAD(half_ring) { both(closes_ring, halves_after_a_wait); return arg; }
THREAD(acquire_ring) { both(closes_ring, acquires_after_a_wait); return arg; }
THREAD(branch_ring) { both(closes_ring, branches_after_a_wait); return arg; }
THREAD(mask_ring) { both(closes_ring, masks_after_a_wait); return arg; }
CASE(wait_drops_a_branch) { both(raises_two, branch_ring); assert(!(early && late)); }
CASE(wait_drops_a_half) { both(raises_two, half_ring); assert(!(early && late)); }
CASE(wait_drops_an_acquire) { both(raises_two, acquire_ring); assert(!(early && late)); }
CASE(wait_drops_a_mask) { both(raises_two, mask_ring); assert(!(early && late)); }
THREAD(fills_and_looks) { fills_slot(arg); return (void *)(long)GET(other); }
THREAD(forwards_a_constant)
{
    int slot = GET(lock);
    if (slot <= 0) {
        int seen = 5;
        atomic_compare_exchange_strong_explicit(&lock, &seen, 6, memory_order_relaxed, memory_order_relaxed);
        if (seen <= 0) return arg;
        slot = 1;
    }
    HIDE(slot);
    *(volatile int *)&other = slot;
    HIDE(arg);
    (void)GET(lock);
    assert(GET(slots[GET(other)]) == 1);
    return arg;
}
CASE(retry_forwards_a_constant) { both(fills_and_looks, forwards_a_constant); }

/* Waits that keep overwriting each other. */

THREAD(scribbles) { do SET(data, (long)arg + GET(flag)); while (!flag); return arg; }
THREAD(lowers) { flag = 0; return arg; }
THREAD(scribblers) { both(scribbles, scribbles); return arg; }
CASE(scribblers_released) { both(scribblers, raises); }
CASE(scribblers_stuck) { both(scribblers, lowers); }

/* Load buffering. */

THREAD(counts_twice) { for (int i = 0; i < 2; i++) { ADD(data, 1); SET(other, i); (void)GET(other); } return arg; }
CASE(relaxed_counter) { both(counts_twice, counts_twice); assert(data == 4); }

#ifdef __ARM_FEATURE_ATOMICS
/* The barrier orders the write of the compare-and-swap, and one that fails has none. */
static int found, seen;
THREAD(answers) { seen = atomic_load_explicit(&data, memory_order_acquire); (void)GET(flag); SET(flag, 1); return arg; }
#define SWAPS(name, barrier) \
    THREAD(name) { \
        int old = 0; \
        __asm__ volatile("cas %w0, wzr, %1; dmb " barrier : "+r"(old), "+Q"(flag) : : "memory"); \
        SET(data, 1); \
        found = old; \
        return arg; \
    }
SWAPS(orders_stores, "ishst")
SWAPS(orders_all, "ish")
CASE(failed_swap_is_overtaken) { both(answers, orders_stores); assert(!(found && seen)); }
CASE(failed_swap_is_fenced) { both(answers, orders_all); assert(!(found && seen)); }

/* The swap succeeds unless the first load is overtaken, and its success hides the write that would do so. */
static int swap_unless_raised(void)
{
    int old = found = GET(flag);
    __asm__ volatile("cas %w0, %w2, %1" : "+r"(old), "+Q"(other) : "r"(1) : "memory");
    return old;
}
THREAD(reads_back) { swap_unless_raised(); if (!GET(other)) SET(data, 1); return arg; }
THREAD(reads_back_late) { swap_unless_raised(); atomic_thread_fence(memory_order_acquire); if (!GET(other)) SET(data, 1); return arg; }
THREAD(takes_the_result) { if (!swap_unless_raised()) SET(data, 1); return arg; }
THREAD(copies) { SET(flag, GET(data)); return arg; }
THREAD(copies_if_first) { int is_first = !ADD(other, 2); SET(flag, GET(data) & is_first); return arg; }
THREAD(raises_if_told) { if (GET(data)) SET(flag, 1); return arg; }
CASE(success_hides_sharing) { both(reads_back, raises_if_told); assert(!found); }

/* These start only after the other thread has written, and so a success leaves no way to read an old value. */
static atomic_int started, stale;
THREAD(starts_and_copies) { SET(stale, 2); atomic_store(&started, 1); return copies(arg); }
#define AFTER_START(name, instruction, cell, then) \
    THREAD(name) { \
        if (!GET(started)) \
            return arg; \
        int old = found = GET(flag); \
        __asm__ volatile(instruction " %w0, %w2, %1" : "+r"(old), "+Q"(cell) : "r"(1) : "memory"); \
        if (then) \
            SET(data, 1); \
        return arg; \
    }
AFTER_START(swaps_an_old_value, "cas", stale, !old)
AFTER_START(reads_an_old_value, "casal", other, !GET(stale))
CASE(success_has_no_place) { both(swaps_an_old_value, starts_and_copies); assert(!found); }
CASE(success_hides_an_old_value) { both(reads_an_old_value, starts_and_copies); assert(!found); }
CASE(success_hides_a_write) { both(reads_back, copies); assert(!found); }
CASE(success_hides_no_write) { both(reads_back_late, copies); assert(!found); }
CASE(success_hides_anothers_write) { both(takes_the_result, copies_if_first); assert(!found); }
#endif

/* One cycle of load buffering within another: the first read waits for a write that needs the second's guess. */

static int early;
THREAD(passes_on) { int seen = GET(flag); SET(other, GET(data)); early = seen; return arg; }
THREAD(passes_on_in_order) { int seen = flag; SET(other, GET(data)); early = seen; return arg; }
THREAD(starts_and_ends) { int back = GET(other); SET(data, 1); if (back) SET(flag, 1); return arg; }
CASE(nested_cycles) { both(passes_on, starts_and_ends); assert(!early); }
CASE(nested_cycles_turned) { both(starts_and_ends, passes_on); assert(!early); }
CASE(nested_cycles_cut) { both(passes_on_in_order, starts_and_ends); assert(!early); }

/* Long enough to spread over the cores. */

static int tickets[8];
THREAD(draws) { tickets[(long)arg] = ADD(data, 1); return arg; }
static void draw(void)
{
    pthread_t threads[8];
    for (long i = 0; i < 8; i++) pthread_create(&threads[i], NULL, draws, (void *)i);
    for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);
}
CASE(every_order) { draw(); assert(data == 8); }
CASE(one_order) { draw(); int same = 0; for (int i = 0; i < 8; i++) same += tickets[i] == 7 - i; assert(same < 8); }
