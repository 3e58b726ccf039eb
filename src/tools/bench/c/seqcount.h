/* Readers of a sequence counter. One count is a consistent read of two words. Every thread reads,
 * and the first also writes, once in 4096 reads. */

struct bench_seqcount {
    BENCH_APART lit_atomic_u32 sequence;
    lit_atomic_u64 first;
    lit_atomic_u64 second;
};

static void bench_seqcount_prepare(void *memory)
{
    struct bench_seqcount *shared = memory;
    LIT_POKE_U32(&shared->sequence, 0);
    LIT_POKE_U64(&shared->first, 0);
    LIT_POKE_U64(&shared->second, 0);
}

static inline void bench_seqcount_write(struct bench_seqcount *shared, uint64_t value)
{
    uint32_t sequence = lit_read_u32(&shared->sequence);
    lit_write_u32(&shared->sequence, sequence + 1);
    lit_write_barrier();
    LIT_POKE_U64(&shared->first, value);
    LIT_POKE_U64(&shared->second, value);
    lit_write_release_u32(&shared->sequence, sequence + 2);
}

static inline uint64_t bench_seqcount_read(struct bench_seqcount *shared)
{
    for (;;) {
        uint32_t sequence = lit_read_acquire_u32(&shared->sequence);
        uint64_t sum = LIT_PEEK_U64(&shared->first) + LIT_PEEK_U64(&shared->second);
        lit_read_barrier();
        if (sequence % 2 == 0 && lit_read_u32(&shared->sequence) == sequence) return sum;
        lit_spin_delay();
    }
}

BENCH_LOOP bench_seqcount_loop(struct bench_worker *worker, uint64_t count)
{
    struct bench_seqcount *shared = worker->memory;
    uint64_t turn = worker->state;
    int writes = worker->index == 0;
    for (; count; count--) {
        if (++turn % 4096 == 0 && writes) bench_seqcount_write(shared, turn);
        BENCH_KEEP(bench_seqcount_read(shared));
    }
    worker->state = turn;
}

static const struct bench_kernel bench_seqcount = {
    sizeof(struct bench_seqcount), bench_seqcount_prepare, bench_seqcount_loop};
