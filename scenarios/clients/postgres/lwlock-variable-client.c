/*
 * One worker writes a record under an LWLock, and reports its progress in the lock's variable. The other waits
 * for that progress, or for the lock to be free, as a flush of the WAL does. With READS it then reads the record.
 */
#include "server.h"

#include <litmus.h>

#include "storage/lwlock.h"
#include "storage/spin.h"

static struct {
    LWLock lock;
    uint64 progress;
    slock_t mutex;
    bool reserved;
    int record;
} *shared;

static void insert(void)
{
    LWLockAcquire(&shared->lock, LW_EXCLUSIVE);
    SpinLockAcquire(&shared->mutex);
    shared->reserved = true;
    SpinLockRelease(&shared->mutex);
    shared->record = 42;
    if (litmus_choose(2))
        LWLockUpdateVar(&shared->lock, &shared->progress, 1);
    LWLockReleaseClearVar(&shared->lock, &shared->progress, 0);
}

static void flush(void)
{
    uint64 progress;
    bool reserved;

    SpinLockAcquire(&shared->mutex);
    reserved = shared->reserved;
    SpinLockRelease(&shared->mutex);
    if (reserved) {
        bool is_free = LWLockWaitForVar(&shared->lock, &shared->progress, 0, &progress);
        assert(is_free || progress == 1);
#ifdef READS
        assert(shared->record == 42);
#endif
    }
}

static void work(int me) { me == 0 ? insert() : flush(); }

int main(void)
{
    shared = shared_memory(sizeof *shared);
    LWLockInitialize(&shared->lock, LWTRANCHE_FIRST_USER_DEFINED);
    SpinLockInit(&shared->mutex);
    run_workers(2, work);
    return 0;
}
