/* Each thread raises its flag and looks at the other's, through plain volatile accesses. */
#include <assert.h>
#include <pthread.h>
#include <stdint.h>

static volatile int flags[2];

static void *enter(void *side)
{
    flags[(intptr_t)side] = 1;
    return (void *)(intptr_t)flags[!side];
}

int main(void)
{
    pthread_t thread;
    void *theirs;

    pthread_create(&thread, 0, enter, (void *)1);
    void *ours = enter(0);
    pthread_join(thread, &theirs);
    assert(ours || theirs);
}
