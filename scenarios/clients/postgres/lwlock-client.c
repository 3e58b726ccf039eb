/* Writers add to two counters under an exclusive LWLock. Any other worker compares them under the shared lock. */
#include "server.h"

#include "storage/lwlock.h"

#ifndef WRITERS
#define WRITERS 2
#endif

static struct {
    LWLock lock;
    int first, second;
} *shared;

static void work(int me)
{
    if (me < WRITERS) {
        LWLockAcquire(&shared->lock, LW_EXCLUSIVE);
        shared->first++;
        shared->second++;
    } else {
        LWLockAcquire(&shared->lock, LW_SHARED);
        assert(shared->first == shared->second);
    }
    LWLockRelease(&shared->lock);
}

int main(void)
{
    shared = shared_memory(sizeof *shared);
    LWLockInitialize(&shared->lock, LWTRANCHE_FIRST_USER_DEFINED);
    run_workers(WORKERS, work);
    assert(shared->first == WRITERS && shared->second == WRITERS);
    return 0;
}
