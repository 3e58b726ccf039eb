/* Failures that need no reordering by the processor. -DCASE chooses one. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { DETOUR, ABA, MOVED, LATE, UNWRITTEN };

struct node { struct node *next; long value; };

static atomic_int count, chosen, detour, top = 1, links[4] = {0, 2, 3, 0};
static _Atomic(struct node *) head;
static struct node bottom;

static int take(void)
{
    int old = top;
    while (old && !atomic_compare_exchange_strong(&top, &old, links[old]))
        ;
    return old;
}

static void push(struct node *node)
{
    struct node *old;
    do {
        old = atomic_load_explicit(&head, memory_order_relaxed);
        if (CASE == MOVED)
            node->next = old;
    } while (!atomic_compare_exchange_weak_explicit(&head, &old, node, memory_order_relaxed, memory_order_relaxed));
    if (CASE == LATE)
        node->next = old;
}

static void *other(void *argument)
{
    if (CASE == DETOUR) {
        chosen = 1 + detour;
        count = count + 1;
    } else if (CASE == ABA) {
        return (void *)(long)take();
    } else {
        struct node *node = calloc(1, sizeof *node);
        push(node);
    }
    return argument;
}

int main(void)
{
    pthread_t thread;
    void *result;
    if (CASE == UNWRITTEN) {
        struct node *node = malloc(sizeof *node);
        head = node;
        return head->value == 1;
    }
    head = &bottom;
    pthread_create(&thread, NULL, other, NULL);
    if (CASE == DETOUR) {
        /* The update is lost either way, and the detour only adds steps. */
        int seen = count;
        for (int turn = chosen ? 3 : 0; turn < 3; turn++)
            detour++;
        count = seen + 1;
        pthread_join(thread, NULL);
        assert(count == 2);
    } else if (CASE == ABA) {
        int first = take(), kept = take(), old = top;
        do
            links[first] = old;
        while (!atomic_compare_exchange_strong(&top, &old, first));
        pthread_join(thread, &result);
        assert(top != kept);
    } else {
        struct node *node = calloc(1, sizeof *node);
        push(node);
        for (node = head; node != &bottom; node = node->next)
            assert(node);
        pthread_join(thread, NULL);
    }
    return 0;
}
