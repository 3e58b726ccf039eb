/* A weak compare-and-swap may fail for no reason. FORM chooses how it is spelt, and WEAK whether it is one. */
#include <assert.h>
#include <stdatomic.h>
#include <stdbool.h>

atomic_long atomic;
short small;
void *pointer;

static bool swap(bool weak)
{
    long old = 0;
    short expected = 0, desired = 1;
    void *none = 0;
    switch (FORM) {
    case 0: return weak ? atomic_compare_exchange_weak(&atomic, &old, 1) : atomic_compare_exchange_strong(&atomic, &old, 1);
    case 1: return __atomic_compare_exchange_n(&pointer, &none, &small, weak, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
    default: return __atomic_compare_exchange(&small, &expected, &desired, weak, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
    }
}

int main(void)
{
    assert(swap(WEAK));
    assert(atomic == 1 || pointer == &small || small == 1);
}
