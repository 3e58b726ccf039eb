/* A reader-writer lock in one word, taken as an LWLock's fast path takes it: a read, then a
 * compare-and-swap loop. A waiter spins where an LWLock would sleep. One count is an acquisition and
 * a release, and one in sixteen is exclusive. */

#define BENCH_LWLOCK_EXCLUSIVE (UINT32_C(1) << 24)

struct bench_lwlock {
    BENCH_APART lit_atomic_u32 state;
    BENCH_APART uint64_t data;
};

static void bench_lwlock_prepare(void *memory)
{
    LIT_POKE_U32(&((struct bench_lwlock *)memory)->state, 0);
}

static inline void bench_lwlock_acquire(struct bench_lwlock *lock, uint32_t share, uint32_t blockers)
{
    uint32_t state = lit_read_u32(&lock->state);
    for (;;) {
        if (state & blockers) {
            lit_spin_delay();
            state = lit_read_u32(&lock->state);
        } else if (lit_compare_exchange_u32(&lock->state, &state, state + share)) {
            return;
        }
    }
}

BENCH_LOOP bench_lwlock_loop(struct bench_worker *worker, uint64_t count)
{
    struct bench_lwlock *lock = worker->memory;
    uint64_t turn = worker->state;
    for (; count; count--) {
        int exclusive = ++turn % 16 == 0;
        uint32_t share = exclusive ? BENCH_LWLOCK_EXCLUSIVE : 1;
        bench_lwlock_acquire(lock, share, exclusive ? UINT32_MAX : BENCH_LWLOCK_EXCLUSIVE);
        if (exclusive) lock->data++;
        BENCH_KEEP(lock->data);
        BENCH_KEEP(lit_sub_fetch_u32(&lock->state, share));
    }
    worker->state = turn;
}

static const struct bench_kernel bench_lwlock = {
    sizeof(struct bench_lwlock), bench_lwlock_prepare, bench_lwlock_loop};
