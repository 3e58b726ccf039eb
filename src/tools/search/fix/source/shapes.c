/* Shapes of C that an edit must not disturb. It prints what it computes. memory_order_relaxed { */
#include <stdatomic.h>
#include <stdio.h>

#define MY_RELAXED memory_order_relaxed
#define MY_ACQUIRE memory_order_acquire
#define PEEK_ORDER (1 ? memory_order_relaxed : memory_order_acquire)
#define PUT(p, v, order) atomic_store_explicit(p, v, order)
#define SWAP(p, v) atomic_exchange_explicit(p, v, memory_order_relaxed)
#define compiler_barrier() __asm__ __volatile__("" ::: "memory")
#define no_barrier() do { } while (0)
#define BUMP(x) do { \
        (x)++; \
        (x) *= 2; \
    } while (0)
#define TWICE(x) __extension__({ int once = (x); once + once; })
#define EACH(i) for (int i = 0; i < 3; i++)

static atomic_int cell;

static inline int peek(atomic_int *p) { return atomic_load_explicit(p, PEEK_ORDER); }

static const char *name(memory_order order)
{
    return order == memory_order_relaxed ? "memory_order_relaxed; }" : "other";
}

static long choose(int n)
{
    long result = 0;
    switch (n) {
    case 0: return peek(&cell) + 1;
    case 1:
        result += 2; // falls through
    default:
        if (n > 2)
            return SWAP(&cell, n) * 3;
        else if (n > 1)
            result += 5;
        else
            goto out;
    }
    do
        result++;
    while (result < 9);
out:
    return result + '}';
}

int main(void)
{
    int sum = 1, expected = 7, list[] = {1, 2};
#if 0
    if (sum > 5)
#else
    sum += 3;
#endif
    sum += 10;
#ifdef NEVER
    if (sum) {
#else
    if (!sum) {
#endif
        sum = 100;
    }
    if (sum < 0)
        BUMP(sum);
    else
        no_barrier();
    if (sum > 0)
        if (sum > 1000) compiler_barrier();
        else BUMP(sum);
    EACH(i) {
        sum += TWICE(i) + list[i % 2]; /* a comment
        that goes on */
    }
    PUT(&cell, 7, MY_RELAXED);
    atomic_thread_fence(memory_order_acquire);
    atomic_compare_exchange_strong_explicit(&cell, &expected, 8,
                                            memory_order_release, memory_order_relaxed);
    atomic_fetch_add(&cell, 1);
    for (int n = 0; n < 5; n++)
        printf("%ld ", choose(n));
    printf("%d %d %c\n", sum, atomic_load(&cell), *name(0));
    return 0;
}
