/* Two producers each send a message through Concurrency Kit's ring, to one consumer.
 * -DAS_X86: the fences are those of the ck_md.h that an x86 host installs.
 * -DMISUSED: both producers call the enqueue that is for a single one. */

/* ck_md.h describes the machine that it was installed for, so put in what ck's configure chooses for this one. */
#include <ck_md.h>
#undef CK_MD_TSO
#undef CK_MD_PSO
#undef CK_MD_RMO
#if defined(__x86_64__) || defined(AS_X86)
#define CK_MD_TSO
#else
#define CK_MD_RMO
#endif

#include <assert.h>
#include <ck_ring.h>
#include <pthread.h>

#define PRODUCERS 2
#define SLOTS 4

static ck_ring_t ring;
static ck_ring_buffer_t slots[SLOTS];
static int messages[PRODUCERS];

static void *producer(void *argument)
{
    int *message = argument;

    *message = 1;
#ifdef MISUSED
    bool sent = ck_ring_enqueue_spsc(&ring, slots, message);
#else
    bool sent = ck_ring_enqueue_mpsc(&ring, slots, message);
#endif
    assert(sent);
    return NULL;
}

int main(void)
{
    pthread_t threads[PRODUCERS];
    int *received[PRODUCERS];

    ck_ring_init(&ring, SLOTS);
    for (int i = 0; i < PRODUCERS; i++)
        pthread_create(&threads[i], NULL, producer, &messages[i]);
    for (int i = 0; i < PRODUCERS; i++) {
        while (!ck_ring_dequeue_mpsc(&ring, slots, &received[i]))
            ck_pr_stall();
        assert(received[i] && *received[i] == 1);
    }
    for (int i = 0; i < PRODUCERS; i++)
        pthread_join(threads[i], NULL);
    assert(received[0] != received[1] && ck_ring_size(&ring) == 0);
    return 0;
}
