/* Two threads count under one of Concurrency Kit's spin locks: -DFAS, -DTICKET, -DMCS or -DCLH.
 * -DAS_X86: the fences are those of the ck_md.h that an x86 host installs.
 * -DMISUSED: the new count is stored after the unlock. */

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
#include <ck_spinlock.h>
#include <pthread.h>

#define THREADS 2

#if defined(FAS)
typedef char node_t;
static ck_spinlock_fas_t lock;
#define INIT() ck_spinlock_fas_init(&lock)
#define LOCK(node) ck_spinlock_fas_lock(&lock)
#define UNLOCK(node) ck_spinlock_fas_unlock(&lock)
#elif defined(TICKET)
typedef char node_t;
static ck_spinlock_ticket_t lock;
#define INIT() ck_spinlock_ticket_init(&lock)
#define LOCK(node) ck_spinlock_ticket_lock(&lock)
#define UNLOCK(node) ck_spinlock_ticket_unlock(&lock)
#elif defined(MCS)
typedef ck_spinlock_mcs_context_t node_t;
static ck_spinlock_mcs_t lock;
#define INIT() ck_spinlock_mcs_init(&lock)
#define LOCK(node) ck_spinlock_mcs_lock(&lock, node)
#define UNLOCK(node) ck_spinlock_mcs_unlock(&lock, node)
#elif defined(CLH)
typedef ck_spinlock_clh_t node_t;
static ck_spinlock_clh_t *lock, unowned;
#define INIT() ck_spinlock_clh_init(&lock, &unowned)
#define LOCK(node) ck_spinlock_clh_lock(&lock, node)
#define UNLOCK(node) ck_spinlock_clh_unlock(&node)
#endif

static node_t nodes[THREADS];
static int count;

static void *worker(void *argument)
{
    node_t *node = argument;

    LOCK(node);
    int next = count + 1;
#ifdef MISUSED
    UNLOCK(node);
    count = next;
#else
    count = next;
    UNLOCK(node);
#endif
    return node;
}

int main(void)
{
    pthread_t threads[THREADS];

    INIT();
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, worker, &nodes[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert(count == THREADS);
    return 0;
}
