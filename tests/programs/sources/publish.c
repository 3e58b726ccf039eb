/* One thread publishes a value to another. With -DBROKEN the flag orders nothing. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

#ifdef BROKEN
#define RELEASE memory_order_relaxed
#define ACQUIRE memory_order_relaxed
#else
#define RELEASE memory_order_release
#define ACQUIRE memory_order_acquire
#endif

volatile int value;
atomic_int ready;

static void *producer(void *unused)
{
    value = 42;
    atomic_store_explicit(&ready, 1, RELEASE);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, producer, NULL);
    if (atomic_load_explicit(&ready, ACQUIRE))
        assert(value == 42);
    return pthread_join(thread, NULL);
}
