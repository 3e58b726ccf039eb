/* What join.c needs of its system, where `simulate` runs it: two cores, and no clock. */
#define _GNU_SOURCE 1
#define SIMULATED 1

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* litmus knows it by its name. It is not from <litmus.h>, whose operations would clash with the backend's. */
__attribute__((weak, noinline, used)) void __litmus_observe(const char *name, uint64_t value)
{
    printf("%s=%lu\n", name, (unsigned long)value);
}

/* A simulation finds a hang by itself. */
#define alarm(seconds) ((void)0)

typedef pthread_t lit_thread;

typedef struct {
    int count, usable;
    struct {
        int id;
    } cpu[1];
} lit_cpus;

static inline void lit_find_cpus(lit_cpus *cpus) { cpus->count = 1, cpus->usable = 2; }
static inline void lit_describe(lit_cpus *cpus) { (void)cpus; }
static inline void lit_pin(int id) { (void)id; }
static inline uint64_t lit_now(void) { return 0; }
static inline void lit_yield(void) { sched_yield(); }
static inline void lit_join(lit_thread thread) { pthread_join(thread, NULL); }
static inline void lit_die(const char *what) { puts(what), abort(); }

static inline lit_thread lit_start(void *(*body)(void *), void *argument)
{
    lit_thread thread;
    pthread_create(&thread, NULL, body, argument);
    return thread;
}
