/* Two producers each send a message through DPDK's ring, to one consumer.
 * -DAS_X86: the ring has the form that x86 builds, whose barriers only stop the compiler.
 * -DMISUSED: both producers call the enqueue that is for a single one. */
#include <rte_config.h>

/* Only one architecture's headers are installed. For any other, this takes the ring's C11 form, which needs
 * nothing of them but a pause, and keeps out the headers that it does not use. */
#if !(defined(__x86_64__) && defined(RTE_ARCH_X86_64)) && !(defined(__aarch64__) && defined(RTE_ARCH_ARM64)) \
    || defined(AS_X86)
#define _RTE_MEMORY_H_
#define _RTE_MEMZONE_H_
#define _RTE_LCORE_H_
#define _RTE_ATOMIC_H_
#define _RTE_ATOMIC_X86_H_
#define _RTE_ATOMIC_ARM_H_
#define _RTE_PAUSE_X86_H_
#define _RTE_PAUSE_ARM_H_
#define RTE_MEMZONE_NAMESIZE 32
#include <generic/rte_pause.h>

typedef struct {
    uint64_t val[2];
} rte_int128_t;

static inline void rte_pause(void)
{
}

#undef RTE_USE_C11_MEM_MODEL
#ifdef AS_X86
#define rte_smp_rmb() __asm__ volatile("" ::: "memory")
#define rte_smp_wmb() __asm__ volatile("" ::: "memory")
#define rte_atomic32_cmpset __sync_bool_compare_and_swap
#else
#define RTE_USE_C11_MEM_MODEL
#endif
#endif

#include <assert.h>
#include <pthread.h>
#include <rte_ring.h>

#define PRODUCERS 2
#define SLOTS 4

/* As rte_ring_init leaves it. That function is in the library, and not in the header. */
static struct {
    struct rte_ring ring;
    void *slots[SLOTS];
} memory = {.ring = {.size = SLOTS, .mask = SLOTS - 1, .capacity = SLOTS - 1}};
static struct rte_ring *const ring = &memory.ring;
static int messages[PRODUCERS];

static void *producer(void *argument)
{
    int *message = argument;

    *message = 1;
#ifdef MISUSED
    int error = rte_ring_sp_enqueue(ring, message);
#else
    int error = rte_ring_mp_enqueue(ring, message);
#endif
    assert(!error);
    return NULL;
}

int main(void)
{
    pthread_t threads[PRODUCERS];
    void *received[PRODUCERS];

    for (int i = 0; i < PRODUCERS; i++)
        pthread_create(&threads[i], NULL, producer, &messages[i]);
    for (int i = 0; i < PRODUCERS; i++) {
        while (rte_ring_sc_dequeue(ring, &received[i]))
            rte_pause();
        assert(received[i] && *(int *)received[i] == 1);
    }
    for (int i = 0; i < PRODUCERS; i++)
        pthread_join(threads[i], NULL);
    assert(received[0] != received[1] && rte_ring_empty(ring));
    return 0;
}
