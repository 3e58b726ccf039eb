/* Two workers and one mistake, which -DFAULT chooses. A comment names each line that an explanation must. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { NONE, LOST, DEADLOCK, SPIN, FREED, TWICE, WAKE, WEAK, LOCAL, OVERRUN };

struct ring {
    volatile long head, tail;
    struct {
        atomic_int state[2][3];
    } slots[2];
};

struct ring *ring;
pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
_Thread_local volatile struct { int pad, count; } mine;
volatile int *_Atomic theirs;

static void advance(struct ring *r)
{
    r->tail = r->tail - 1; /* advance */
}

static void *worker(void *argument)
{
    long me = *(volatile long *)argument;
    int expected = 0;
    switch (FAULT) {
    case LOST:
        advance(ring); /* call */
        break;
    case DEADLOCK:
        pthread_mutex_lock(&locks[me]); /* first */
        pthread_mutex_lock(&locks[1 - me]); /* second */
        pthread_mutex_unlock(&locks[0]);
        pthread_mutex_unlock(&locks[1]);
        break;
    case SPIN:
        while (me && ring->slots[1].state[1][2] != 2) /* spin */
            ;
        ring->slots[1].state[1][2] = 1; /* set */
        break;
    case FREED:
        if (me)
            free(ring); /* free */
        else
            advance(ring);
        break;
    case WAKE:
        pthread_mutex_lock(&locks[0]);
        if (me && !ring->head)
            pthread_cond_wait(&filled, &locks[0]); /* wait */
        assert(!me || ring->head);
        ring->head = 1;
        pthread_cond_signal(&filled);
        pthread_mutex_unlock(&locks[0]);
        break;
    case WEAK:
        assert(atomic_compare_exchange_weak(&ring->slots[me].state[0][0], &expected, 1)); /* weak */
        break;
    }
    return NULL;
}

static void *meddler(void *argument)
{
    ++*theirs;
    return (void *)++((volatile long *)argument)[1];
}

int main(void)
{
    pthread_t threads[2];
    volatile long numbers[2] = {0, 1};
    ring = calloc(1, sizeof *ring); /* allocate */
    printf("<b>%d workers\033[2J\n", 2);
    theirs = &mine.count;
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, FAULT == LOCAL ? meddler : worker, (void *)&numbers[FAULT == LOCAL ? 0 : i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert(FAULT != LOST || ring->tail == -2); /* count */
    assert(FAULT != LOCAL || numbers[1] == 3 || mine.count == 2);
    struct ring *volatile again = ring;
    if (FAULT == OVERRUN)
        again[1].tail = 1; /* overrun */
    if (FAULT != FREED)
        free(ring); /* release */
    if (FAULT == TWICE)
        free(again); /* again */
}
