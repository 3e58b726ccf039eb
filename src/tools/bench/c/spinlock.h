/* A test-and-test-and-set lock around a counter. One count is an acquisition and a release. */

struct bench_spinlock {
    BENCH_APART lit_flag flag;
    uint64_t counter;
};

static void bench_spinlock_prepare(void *memory)
{
    lit_flag_reset(&((struct bench_spinlock *)memory)->flag);
}

BENCH_LOOP bench_spinlock_loop(struct bench_worker *worker, uint64_t count)
{
    struct bench_spinlock *lock = worker->memory;
    for (; count; count--) {
        while (!lit_test_set_flag(&lock->flag)) {
            do lit_spin_delay();
            while (!lit_unlocked_test_flag(&lock->flag));
        }
        BENCH_KEEP(++lock->counter);
        lit_clear_flag(&lock->flag);
    }
}

static const struct bench_kernel bench_spinlock = {
    sizeof(struct bench_spinlock), bench_spinlock_prepare, bench_spinlock_loop};
