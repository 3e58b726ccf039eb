/*
 * One worker writes a record under an LWLock, and reports its progress in the lock's variable. The other waits
 * for that progress, or for the lock to be free, and then reads the record. Like a flush of the WAL, it takes a second
 * lock first, unless it reads AT_ONCE.
 */
#include "server.h"

#include <litmus.h>

#include "storage/lwlock.h"
#include "storage/spin.h"

static struct {
    LWLock lock, write_lock;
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
        LWLockWaitForVar(&shared->lock, &shared->progress, 0, &progress);
#ifndef AT_ONCE
        LWLockAcquire(&shared->write_lock, LW_EXCLUSIVE);
#endif
        assert(shared->record == 42);
    }
}

static void work(int me) { me == 0 ? insert() : flush(); }

int main(void)
{
    shared = shared_memory(sizeof *shared);
    LWLockInitialize(&shared->lock, LWTRANCHE_FIRST_USER_DEFINED);
    LWLockInitialize(&shared->write_lock, LWTRANCHE_FIRST_USER_DEFINED);
    SpinLockInit(&shared->mutex);
    run_workers(2, work);
    return 0;
}
