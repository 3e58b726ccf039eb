/* Each worker writes its slot, waits at a barrier, and reads every slot. Just one is elected. */
#include "server.h"

#include "storage/barrier.h"

static struct {
    Barrier barrier;
    int slots[WORKERS], elected[WORKERS];
} *shared;

static void work(int me)
{
    shared->slots[me] = 1;
    shared->elected[me] = BarrierArriveAndWait(&shared->barrier, 0);
    for (int i = 0; i < WORKERS; i++)
        assert(shared->slots[i] == 1);
}

int main(void)
{
    int elected = 0;

    shared = shared_memory(sizeof *shared);
    BarrierInit(&shared->barrier, WORKERS);
    run_workers(WORKERS, work);
    for (int i = 0; i < WORKERS; i++)
        elected += shared->elected[i];
    assert(elected == 1 && BarrierPhase(&shared->barrier) == 1);
    return 0;
}
