#include <assert.h>
#include <pthread.h>

#ifndef LOAD_ORDER
#define LOAD_ORDER memory_order_relaxed
#endif
#ifndef STORE_ORDER
#define STORE_ORDER memory_order_release
#endif
#ifndef LETTER
#define LETTER 42
#endif
#include "mailbox.h"

static void *send(void *unused)
{
    store(&letter, LETTER); /* writes */
    store(&full, 1); /* publishes */
    return unused;
}

int main(int count, char **words)
{
    pthread_t sender;
    pthread_create(&sender, NULL, send, NULL);
    assert(receive() == 42);
    if (count > 1)
        for (int turn = 0; !load(&closed); turn++) /* counts */
            atomic_store(&letter, turn);
    return pthread_join(sender, NULL);
}
