/* Two producers each send a message through liburcu's wait-free concurrent queue, to one consumer.
 * -DFENCED: each update has the barrier on both sides that the queue relies on, even a failed compare-and-swap.
 * -DRELAXED: the exchange in the enqueue is no barrier.
 * -DMISUSED: a producer fills its message in after it has sent it. */

/* The queue's code is then inlined from the headers, and no library is linked. */
#define _LGPL_SOURCE
#include <urcu/uatomic.h>

#if (defined(__x86_64__) && !defined(URCU_ARCH_X86)) || (defined(__aarch64__) && !defined(URCU_ARCH_AARCH64)) \
    || (defined(__riscv) && !defined(URCU_ARCH_RISCV))
#error "these liburcu headers do not choose their code by the target: use version 0.13 or later"
#endif

#ifdef FENCED
#define FULLY(update) ({ cmm_smp_mb(); __auto_type seen = (update); cmm_smp_mb(); seen; })
#undef uatomic_cmpxchg
#define uatomic_cmpxchg(address, old, new) FULLY(__sync_val_compare_and_swap(address, old, new))
#undef uatomic_xchg
#define uatomic_xchg(address, value) FULLY(__atomic_exchange_n(address, value, __ATOMIC_RELAXED))
#endif

#ifdef RELAXED
#undef uatomic_xchg
#define uatomic_xchg(address, value) __atomic_exchange_n(address, value, __ATOMIC_RELAXED)
#endif

#include <assert.h>
#include <pthread.h>
#include <urcu/wfcqueue.h>

#define PRODUCERS 2

static struct __cds_wfcq_head head;
static struct cds_wfcq_tail tail;
static struct message {
    struct cds_wfcq_node node;
    int filled;
} messages[PRODUCERS];

static void *producer(void *argument)
{
    struct message *message = argument;

    cds_wfcq_node_init(&message->node);
#ifdef MISUSED
    cds_wfcq_enqueue(&head, &tail, &message->node);
    message->filled = 1;
#else
    message->filled = 1;
    cds_wfcq_enqueue(&head, &tail, &message->node);
#endif
    return NULL;
}

int main(void)
{
    pthread_t threads[PRODUCERS];
    struct cds_wfcq_node *received[PRODUCERS];

    __cds_wfcq_init(&head, &tail);
    for (int i = 0; i < PRODUCERS; i++)
        pthread_create(&threads[i], NULL, producer, &messages[i]);
    for (int i = 0; i < PRODUCERS; i++) {
        while (!(received[i] = __cds_wfcq_dequeue_blocking(&head, &tail)))
            caa_cpu_relax();
        assert(caa_container_of(received[i], struct message, node)->filled);
    }
    for (int i = 0; i < PRODUCERS; i++)
        pthread_join(threads[i], NULL);
    assert(received[0] != received[1] && cds_wfcq_empty(&head, &tail));
    return 0;
}
