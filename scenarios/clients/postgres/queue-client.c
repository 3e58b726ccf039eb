/*
 * A worker sends rows through a shm_mq and detaches, with the calls that a parallel query makes. The leader
 * receives until it is told of that, and must have them all.
 *
 * A row takes 16 bytes. The sender publishes its rows once they fill more than a quarter of the ring, and the rest
 * when it detaches.
 */
#include "server.h"

#include "storage/shm_mq.h"

#ifndef RING_BYTES
#define RING_BYTES 16
#endif
#ifndef ROWS
#define ROWS 2
#endif

static shm_mq *queue;

static void send_rows(void)
{
    shm_mq_handle *handle;

    shm_mq_set_sender(queue, MyProc);
    handle = shm_mq_attach(queue, NULL, NULL);
    for (uint64 row = 1; row <= ROWS; row++) {
        uint64 value = 100 + row;
        shm_mq_result result = shm_mq_send(handle, sizeof value, &value, false, false);
        assert(result == SHM_MQ_SUCCESS);
    }
    shm_mq_detach(handle);
}

static void receive_rows(void)
{
    shm_mq_handle *handle;
    uint64 rows = 0;
    Size size;
    void *data;

    shm_mq_set_receiver(queue, MyProc);
    handle = shm_mq_attach(queue, NULL, NULL);
    while (shm_mq_receive(handle, &size, &data, false) == SHM_MQ_SUCCESS) {
        rows++;
        assert(size == sizeof(uint64) && *(uint64 *) data == 100 + rows);
    }
    assert(rows == ROWS);
}

static void work(int me) { me == 0 ? send_rows() : receive_rows(); }

int main(void)
{
    Size size = shm_mq_minimum_size - MAXIMUM_ALIGNOF + RING_BYTES;

    queue = shm_mq_create(shared_memory(size), size);
    run_workers(2, work);
    return 0;
}
