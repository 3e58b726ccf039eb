/* A parallel hash join's table: each bucket heads a list of tuples, linked by their numbers from 1. */

#define BENCH_JOIN_BUCKET_BITS 14
#define BENCH_JOIN_TUPLES 20000

struct bench_join_tuple {
    uint64_t key;
    uint64_t next;
};

struct bench_join {
    BENCH_APART lit_atomic_u64 buckets[1 << BENCH_JOIN_BUCKET_BITS];
    BENCH_APART struct bench_join_tuple tuples[BENCH_JOIN_TUPLES];
};

static inline lit_atomic_u64 *bench_join_bucket(struct bench_join *join, uint64_t key)
{
    return &join->buckets[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BENCH_JOIN_BUCKET_BITS)];
}

/* Leaves a built table, in which tuple i has key i. */
static void bench_join_prepare(void *memory)
{
    struct bench_join *join = memory;
    for (size_t i = 0; i < 1 << BENCH_JOIN_BUCKET_BITS; i++) LIT_POKE_U64(&join->buckets[i], 0);
    for (uint64_t i = 0; i < BENCH_JOIN_TUPLES; i++) {
        lit_atomic_u64 *bucket = bench_join_bucket(join, i);
        join->tuples[i] = (struct bench_join_tuple){i, LIT_PEEK_U64(bucket)};
        LIT_POKE_U64(bucket, i + 1);
    }
}
