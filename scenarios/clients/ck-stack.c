/* Two threads borrow entries from Concurrency Kit's stack and give them back. Its pop swaps the head and a
 * generation count with one 16-byte compare-and-swap.
 * -DTRY: a pop is a loop of `trypop`, which reads the count and the head again for each try.
 * -DAS_X86: the fences are those of the ck_md.h that an x86 host installs.
 * -DMISUSED: the pop is the one without a generation count, which is not for entries that come back. */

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
#include <ck_stack.h>
#include <pthread.h>

#ifndef CK_F_STACK_POP_MPMC
#error Concurrency Kit has no 16-byte compare-and-swap for this architecture
#endif

#define ENTRIES 3

static ck_stack_t stack CK_CC_ALIGN(16);
static ck_stack_entry_t entries[ENTRIES];

static ck_stack_entry_t *pop(void)
{
#if defined(MISUSED)
    return ck_stack_pop_upmc(&stack);
#elif defined(TRY)
    ck_stack_entry_t *entry;
    while (!ck_stack_trypop_mpmc(&stack, &entry)) {}
    return entry;
#else
    return ck_stack_pop_mpmc(&stack);
#endif
}

static void *keep_one(void *unused)
{
    return pop();
}

/* It puts back the first entry that it took, which a pop that has already read the head may take for no change. */
static void *keep_the_second(void *unused)
{
    ck_stack_entry_t *first = pop(), *second = pop();

    ck_stack_push_mpmc(&stack, first);
    return second;
}

int main(void)
{
    pthread_t threads[2];
    void *kept[2], *left;

    for (int i = 0; i < ENTRIES; i++)
        ck_stack_push_mpmc(&stack, &entries[i]);
    pthread_create(&threads[0], NULL, keep_one, NULL);
    pthread_create(&threads[1], NULL, keep_the_second, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], &kept[i]);
    left = pop();
    assert(left && kept[0] && kept[1] && left != kept[0] && left != kept[1] && kept[0] != kept[1]);
    assert(CK_STACK_ISEMPTY(&stack));
    return 0;
}
