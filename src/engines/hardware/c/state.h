/* A backend's own variables, which every iteration must find as the program began. */

typedef struct {
    /* From `lit_state`, or for a thread-local one from `lit_thread_state`. */
    int64_t offset;
    uint64_t size, per_thread;
} lit_variable;

/* litmus lists the variables here once the program is linked. The last one's value keeps this in the file. */
volatile lit_variable lit_state[LIT_MOST_VARIABLES + 1] = {[LIT_MOST_VARIABLES] = {1, 0, 0}};
#ifdef __GNUC__
__thread char lit_thread_state;
#else
static char lit_thread_state;
#endif

static int lit_has_state(void) { return lit_state[0].size != 0; }

/* Copies the variables of one kind to `saved`, or back. Returns their size, and with NULL only that. */
static size_t lit_copy_state(char *saved, uint64_t per_thread, int back)
{
    uintptr_t base = per_thread ? (uintptr_t)&lit_thread_state : (uintptr_t)lit_state;
    size_t total = 0;
    for (const volatile lit_variable *variable = lit_state; variable->size; variable++)
        if (variable->per_thread == per_thread) {
            char *own = (char *)(base + (uintptr_t)variable->offset);
            if (saved)
                memcpy(back ? own : saved + total, back ? saved + total : own, variable->size);
            total += variable->size;
        }
    return total;
}

/* It is never freed, since a run is a process of its own. */
static char *lit_save_state(uint64_t per_thread)
{
    char *saved = malloc(lit_copy_state(NULL, per_thread, 0) + 1);
    if (!saved)
        lit_die("cannot keep the backend's variables");
    lit_copy_state(saved, per_thread, 0);
    return saved;
}
