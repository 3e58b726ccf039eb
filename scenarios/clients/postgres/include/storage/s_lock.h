/* The tree's own spinlocks, but for a control. */
#include_next "storage/s_lock.h"

#ifdef CONTROL_RELAXED_SPIN_UNLOCK
#undef S_UNLOCK
#define S_UNLOCK(lock) do { __asm__ __volatile__("" ::: "memory"); *(volatile slock_t *) (lock) = 0; } while (0)
#endif
