/* Three threads take four tickets each, in any of 34,650 orders. With RARE, one of those fails. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

static atomic_uint next;

static void *take(void *unused)
{
    unsigned long tickets = 0;
    for (int i = 0; i < 4; i++)
        tickets |= 1ul << atomic_fetch_add(&next, 1);
    return (void *)tickets;
}

int main(void)
{
    pthread_t threads[3];
    void *tickets[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, take, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], &tickets[i]);
#ifdef RARE
    assert(tickets[0] != (void *)0xa28 || tickets[1] != (void *)0x494);
#endif
    return next != 12;
}
