/* A load-exclusive of a pair is atomic only if a store-exclusive follows and succeeds. */
#include <assert.h>
#include <pthread.h>

static _Alignas(16) volatile struct { long low, high; } pair;

static void *writer(void *argument)
{
    long low, high;
    int failed;
    __asm__ volatile("1: ldxp %0, %1, %3\n stxp %w2, %4, %4, %3\n cbnz %w2, 1b"
                     : "=&r"(low), "=&r"(high), "=&r"(failed), "+Q"(pair) : "r"(1L));
    return argument;
}

int main(void)
{
    pthread_t thread;
    long low, high;
    pthread_create(&thread, NULL, writer, NULL);
#ifdef WHOLE
    __asm__ volatile("ldxp %0, %1, %2" : "=&r"(low), "=&r"(high) : "Q"(pair));
#else
    low = pair.low;
    high = pair.high;
#endif
    assert(low == high);
    return pthread_join(thread, NULL);
}
