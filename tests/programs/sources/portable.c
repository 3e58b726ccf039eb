/* The same through a backend's operations, and what the reader saw. */
#include <litmus.h>

#include <assert.h>
#include <pthread.h>

litmus_atomic_u32 value, ready;

static void *producer(void *unused)
{
    litmus_write_u32(&value, 42);
    litmus_write_barrier();
    litmus_write_u32(&ready, 1);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, producer, NULL);
    uint32_t seen = litmus_read_u32(&ready);
    if (seen)
        assert(litmus_read_u32(&value) == 42);
    litmus_observe("seen", seen);
    return pthread_join(thread, NULL);
}
