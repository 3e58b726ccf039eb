/* A hash join's build. One count fills a tuple and pushes it on its bucket. Each thread goes round its
 * own share of the tuples, which tangles the lists: nothing walks them here. */

BENCH_LOOP hash_build_loop(struct worker *worker, uint64_t count) {
    struct join *join = worker->memory;
    uint64_t share = JOIN_TUPLES / worker->threads;
    uint64_t first = share * worker->index;
    uint64_t turn = worker->state;
    for (; count; count--) {
        turn = turn + 1 < share ? turn + 1 : 0;
        struct join_tuple *tuple = &join->tuples[first + turn];
        tuple->key = first + turn;
        lit_atomic_u64 *bucket = join_bucket(join, tuple->key);
        uint64_t head = lit_read_u64(bucket);
        do tuple->next = head;
        while (!lit_compare_exchange_u64(bucket, &head, first + turn + 1));
    }
    worker->state = turn;
}

static const struct kernel hash_build = {sizeof(struct join), join_prepare, hash_build_loop};
