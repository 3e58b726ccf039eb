/*
 * The little of a server that PostgreSQL's files need: processes, semaphores, latches, memory and errors.
 * Whatever else they call stays undefined, and a search that gets there is inconclusive.
 */
#include "server.h"

#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <litmus.h>

#include "common/pg_prng.h"
#include "storage/latch.h"

#define MOST_WORKERS 8

static PROC_HDR header;
static uint32 wait_event;

PROC_HDR *ProcGlobal = &header;
PGPROC *MyProc;
Latch *MyLatch;
MemoryContext CurrentMemoryContext;
bool IsUnderPostmaster;
uint32 *my_wait_event_info = &wait_event;
volatile uint32 InterruptHoldoffCount;
volatile sig_atomic_t InterruptPending;
const char *const IndividualLWLockNames[1];
pg_prng_state pg_global_prng_state;

void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert(memory != MAP_FAILED);
    return memory;
}

void run_workers(int count, void (*work)(int worker))
{
    sem_t *semaphores = shared_memory(count * sizeof(sem_t));
    pid_t workers[MOST_WORKERS];

    assert(count <= MOST_WORKERS);
    header.allProcs = shared_memory(count * sizeof(PGPROC));
    for (int i = 0; i < count; i++) {
        sem_init(&semaphores[i], 1, 0);
        header.allProcs[i].pgprocno = i;
        header.allProcs[i].sem = (PGSemaphore) &semaphores[i];
    }
    for (int i = 0; i < count; i++) {
        if ((workers[i] = fork()) == 0) {
            MyProc = &header.allProcs[i];
            MyLatch = &MyProc->procLatch;
            work(i);
            _exit(0);
        }
    }
    for (int i = 0; i < count; i++) {
        int status;
        waitpid(workers[i], &status, 0);
        assert(WIFEXITED(status) && WEXITSTATUS(status) == 0);
    }
}

void PGSemaphoreLock(PGSemaphore semaphore) { sem_wait((sem_t *) semaphore); }
void PGSemaphoreUnlock(PGSemaphore semaphore) { sem_post((sem_t *) semaphore); }

/*
 * A latch, with a barrier wherever the real one has one on every path. The real one sleeps until a signal comes,
 * and this one spins.
 */
#define IS_SET(latch) (*(volatile sig_atomic_t *) &(latch)->is_set)

void SetLatch(Latch *latch)
{
    pg_memory_barrier();
    if (!IS_SET(latch)) {
        IS_SET(latch) = true;
        pg_memory_barrier();
    }
}

int WaitLatch(Latch *latch, int events, long timeout, uint32 reason)
{
    assert(!(events & WL_TIMEOUT));
    while (!IS_SET(latch))
        ;
    return WL_LATCH_SET;
}

void ResetLatch(Latch *latch)
{
    IS_SET(latch) = false;
    pg_memory_barrier();
}

void *palloc(Size size) { return malloc(size); }
void *MemoryContextAlloc(MemoryContext context, Size size) { return malloc(size); }
void pfree(void *pointer) { free(pointer); }

double pg_prng_double(pg_prng_state *state) { return 0.5; }
void pg_usleep(long microseconds) { usleep(microseconds); }

/*
 * Every error is a failure, but for one. s_lock.c gives up on a spinlock after some minutes, which a holder that is
 * slow enough can always bring about. That is assumed not to happen. A lock that is never freed is still a hang.
 */
bool errstart_cold(int level, const char *domain) { return true; }
int errcode(int code) { return 0; }
int errmsg(const char *format, ...) { return 0; }
int errmsg_internal(const char *format, ...) { return 0; }

void errfinish(const char *file, int line, const char *function)
{
    litmus_assume(strcmp(function, "s_lock_stuck") != 0);
    abort();
}

#ifdef USE_ASSERT_CHECKING
void ExceptionalCondition(const char *condition, const char *kind, const char *file, int line) { abort(); }
#endif
