/* A value is published through a 16-byte atomic, and ordered by fences of the order FENCE. */
#include <pthread.h>
#include <stdatomic.h>

struct pair {
    long first, second;
};

_Atomic struct pair ready;
int value;

static void *producer(void *unused)
{
    struct pair none = {0, 0}, both = {1, 2};
    value = 42;
    atomic_thread_fence(FENCE);
    while (!atomic_compare_exchange_weak_explicit(&ready, &none, both, memory_order_relaxed, memory_order_relaxed)) {}
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, producer, NULL);
    struct pair seen = atomic_load_explicit(&ready, memory_order_relaxed);
    atomic_thread_fence(FENCE);
    int wrong = seen.second != 2 * seen.first || (seen.first && value != 42);
    return pthread_join(thread, NULL) || wrong;
}
