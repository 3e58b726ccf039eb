/* Each worker adds to two counters under a spinlock. */
#include "server.h"

#include "storage/spin.h"

static struct {
    slock_t lock;
    int first, second;
} *shared;

static void work(int me)
{
    SpinLockAcquire(&shared->lock);
    assert(shared->first == shared->second);
    shared->first++;
    shared->second++;
    SpinLockRelease(&shared->lock);
}

int main(void)
{
    shared = shared_memory(sizeof *shared);
    SpinLockInit(&shared->lock);
    run_workers(WORKERS, work);
    assert(shared->first == WORKERS && shared->second == WORKERS);
    return 0;
}
