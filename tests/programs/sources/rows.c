/* One worker fills a table of ROWS rows, and the other counts them. With BROKEN, nothing orders that. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_int rows[ROWS], ready;

static void *fill(void *unused)
{
    for (int i = 0; i < ROWS; i++) {
        atomic_store_explicit(&rows[i], 1, memory_order_relaxed);
#ifdef BROKEN
        atomic_store_explicit(&ready, i + 1, memory_order_relaxed);
#else
        atomic_store_explicit(&ready, i + 1, memory_order_release);
#endif
    }
    return NULL;
}

int main(void)
{
    pthread_t worker;
    int found = 0;
    pthread_create(&worker, NULL, fill, NULL);
    while (atomic_load_explicit(&ready, memory_order_acquire) < ROWS)
        ;
    for (int i = ROWS - 1; i >= 0; i--)
        found += atomic_load_explicit(&rows[i], memory_order_relaxed);
    pthread_join(worker, NULL);
    printf("<%d> of %d rows\n", found, ROWS);
    assert(found == ROWS);
}
