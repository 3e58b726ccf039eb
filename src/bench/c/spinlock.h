/* A test-and-test-and-set lock around a counter. One count is an acquisition and a release. */

struct spinlock {
    BENCH_APART lit_flag flag;
    uint64_t counter;
};

static void spinlock_prepare(void *memory) {
    lit_init_flag(&((struct spinlock *)memory)->flag);
}

BENCH_LOOP spinlock_loop(struct worker *worker, uint64_t count) {
    struct spinlock *lock = worker->memory;
    for (; count; count--) {
        while (!lit_test_set_flag(&lock->flag)) {
            do lit_spin_delay();
            while (!lit_unlocked_test_flag(&lock->flag));
        }
        BENCH_KEEP(++lock->counter);
        lit_clear_flag(&lock->flag);
    }
}

static const struct kernel spinlock = {sizeof(struct spinlock), spinlock_prepare, spinlock_loop};
