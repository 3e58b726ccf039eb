/*
 * Each worker of a parallel hash join pushes a tuple on the same bucket, waits at the barrier that ends the build,
 * and walks the bucket, where it must find every tuple. Each starts with a chunk of its own, so the table never grows.
 */
#include "server.h"

#include "access/htup_details.h"
#include "executor/hashjoin.h"
#include "executor/nodeHash.h"

#define HASH 7

typedef union {
    MinimalTupleData header;
    struct {
        char padding[MAXALIGN(sizeof(MinimalTupleData))];
        uint64 key;
    };
} Row;

static struct {
    ParallelHashJoinState state;
    dsa_pointer_atomic bucket;
    uint64 chunks[WORKERS][32];
} *shared;

/* A slot is its tuple, and an offset into the shared area is one into `shared`. */
MinimalTuple ExecFetchSlotMinimalTuple(TupleTableSlot *slot, bool *should_free)
{
    *should_free = false;
    return (MinimalTuple) slot;
}

TupleTableSlot *ExecStoreMinimalTuple(MinimalTuple tuple, TupleTableSlot *slot, bool should_free)
{
    return (TupleTableSlot *) tuple;
}

void *dsa_get_address(dsa_area *area, dsa_pointer offset)
{
    return DsaPointerIsValid(offset) ? (char *) shared + offset : NULL;
}

void MemoryContextReset(MemoryContext context) {}

static void work(int me)
{
    static ParallelHashJoinBatchAccessor batch;
    static HashJoinTableData table;
    static HashJoinState join;
    static ExprContext context;
    static Row row;
    uint64 found = 0;

    table.parallel_state = &shared->state;
    table.batches = &batch;
    table.nbatch = table.nbuckets = 1;
    table.buckets.shared = &shared->bucket;
    table.current_chunk = (HashMemoryChunk) shared->chunks[me];
    table.current_chunk_shared = (char *) table.current_chunk - (char *) shared;
    table.current_chunk->maxlen = sizeof shared->chunks[me] - HASH_CHUNK_HEADER_SIZE;

    row.header.t_len = sizeof row;
    row.key = 1 << me;
    ExecParallelHashTableInsert(&table, (TupleTableSlot *) &row, HASH);
    BarrierArriveAndWait(&shared->state.build_barrier, 0);

    join.hj_HashTable = &table;
    join.hj_CurHashValue = HASH;
    while (ExecParallelScanHashBucket(&join, &context)) {
        uint64 key = ((Row *) context.ecxt_innertuple)->key;
        assert(key != 0 && (found & key) == 0);
        found |= key;
    }
    assert(found == (1 << WORKERS) - 1);
}

int main(void)
{
    shared = shared_memory(sizeof *shared);
    dsa_pointer_atomic_init(&shared->bucket, InvalidDsaPointer);
    BarrierInit(&shared->state.build_barrier, WORKERS);
    shared->state.build_barrier.phase = PHJ_BUILD_HASHING_INNER;
    run_workers(WORKERS, work);
    return 0;
}
