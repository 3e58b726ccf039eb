/* A hash join's build. One count fills a tuple and pushes it on its bucket. Each thread goes round its
 * own share of the tuples, which tangles the lists: nothing walks them here. */

BENCH_LOOP bench_hash_build_loop(struct bench_worker *worker, uint64_t count)
{
    struct bench_join *join = worker->memory;
    uint64_t share = BENCH_JOIN_TUPLES / worker->threads;
    uint64_t first = share * worker->index;
    uint64_t turn = worker->state;
    for (; count; count--) {
        turn = turn + 1 < share ? turn + 1 : 0;
        struct bench_join_tuple *tuple = &join->tuples[first + turn];
        tuple->key = first + turn;
        lit_atomic_u64 *bucket = bench_join_bucket(join, tuple->key);
        uint64_t head = lit_read_u64(bucket);
        do tuple->next = head;
        while (!lit_compare_exchange_u64(bucket, &head, first + turn + 1));
    }
    worker->state = turn;
}

static const struct bench_kernel bench_hash_build = {
    sizeof(struct bench_join), bench_join_prepare, bench_hash_build_loop};
