/* A reader-writer lock in one word, taken as an LWLock's fast path takes it: a read, then a
 * compare-and-swap loop. A waiter spins where an LWLock would sleep. One count is an acquisition and
 * a release, and one in sixteen is exclusive. */

#define LWLOCK_EXCLUSIVE (UINT32_C(1) << 24)

struct lwlock {
    BENCH_APART lit_atomic_u32 state;
    BENCH_APART uint64_t data;
};

static void lwlock_prepare(void *memory) {
    LIT_POKE_U32(&((struct lwlock *)memory)->state, 0);
}

static inline void lwlock_acquire(struct lwlock *lock, uint32_t share, uint32_t blockers) {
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

BENCH_LOOP lwlock_loop(struct worker *worker, uint64_t count) {
    struct lwlock *lock = worker->memory;
    uint64_t turn = worker->state;
    for (; count; count--) {
        int exclusive = ++turn % 16 == 0;
        uint32_t share = exclusive ? LWLOCK_EXCLUSIVE : 1;
        lwlock_acquire(lock, share, exclusive ? UINT32_MAX : LWLOCK_EXCLUSIVE);
        if (exclusive) lock->data++;
        BENCH_KEEP(lock->data);
        BENCH_KEEP(lit_sub_fetch_u32(&lock->state, share));
    }
    worker->state = turn;
}

static const struct kernel lwlock = {sizeof(struct lwlock), lwlock_prepare, lwlock_loop};
