/* A hash join's probe. One count reads a bucket's head and walks its list to the key. */

BENCH_LOOP bench_hash_probe_loop(struct bench_worker *worker, uint64_t count)
{
    struct bench_join *join = worker->memory;
    uint64_t key = worker->state;
    for (; count; count--) {
        key = key + 1 < BENCH_JOIN_TUPLES ? key + 1 : 0;
        uint64_t link = lit_read_u64(bench_join_bucket(join, key));
        while (link && join->tuples[link - 1].key != key) link = join->tuples[link - 1].next;
        BENCH_KEEP(link);
    }
    worker->state = key;
}

static const struct bench_kernel bench_hash_probe = {
    sizeof(struct bench_join), bench_join_prepare, bench_hash_probe_loop};
