/* A hash join's probe. One count reads a bucket's head and walks its list to the key. */

BENCH_LOOP hash_probe_loop(struct worker *worker, uint64_t count) {
    struct join *join = worker->memory;
    uint64_t key = worker->state;
    for (; count; count--) {
        key = key + 1 < JOIN_TUPLES ? key + 1 : 0;
        uint64_t link = lit_read_u64(join_bucket(join, key));
        while (link && join->tuples[link - 1].key != key) link = join->tuples[link - 1].next;
        BENCH_KEEP(link);
    }
    worker->state = key;
}

static const struct kernel hash_probe = {sizeof(struct join), join_prepare, hash_probe_loop};
