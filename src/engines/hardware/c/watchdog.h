/*
 * Watches a run from outside the test, whose code has no hook for it.
 *
 * A hang is told by CPU time and never by the clock: nothing has moved while every worker inside the
 * test has spun for the hang time, and every other has looked again at the meeting that it waits for.
 */

/* A run that stands still for this many hang times, and at least as many seconds, is given up. */
#define LIT_STALL 60

typedef struct {
    uint64_t position, cpu_time, polls;
} lit_sighting;

#ifdef _WIN32
#define LIT_NUDGES 0
static void lit_nudge(lit_worker *worker) { (void)worker; }
#else
#define LIT_NUDGES 1
static void lit_on_nudge(int number)
{
    (void)number;
    for (unsigned w = 0; w < lit.workers; w++)
        if (pthread_equal(lit.worker[w].handle, pthread_self())) {
            lit.signals[w].yielding = 1;
            sched_yield();
            lit.signals[w].yielding = 0;
        }
}

/* A worker that spins for one with no CPU would keep its own for milliseconds. This makes it yield. */
static void lit_nudge(lit_worker *worker)
{
    if (worker->own->inside && !worker->own->yielding)
        pthread_kill(worker->handle, SIGURG);
}
#endif

/* Returns whether any worker has moved since the last look. */
static int lit_look(lit_sighting *seen)
{
    int moved = 0;
    for (unsigned w = 0; w < lit.workers; w++) {
        uint64_t position = lit.signals[w].arrived * (LIT_MAX_INSTANCES + 1) + lit.signals[w].inside;
        if (position != seen[w].position)
            moved = 1;
        else if (lit.crowded)
            lit_nudge(&lit.worker[w]);
        seen[w].position = position;
    }
    return moved;
}

static void lit_mark(lit_sighting *seen)
{
    for (unsigned w = 0; w < lit.workers; w++) {
        seen[w].cpu_time = lit_cpu_time(lit.worker[w].handle);
        seen[w].polls = lit.signals[w].polls;
    }
}

static int lit_all_stuck(const lit_sighting *seen)
{
    int inside = 0;
    for (unsigned w = 0; w < lit.workers; w++) {
        if (lit.signals[w].inside ? lit_cpu_time(lit.worker[w].handle) < seen[w].cpu_time + lit.budget.hang_time
                                  : lit.signals[w].polls < seen[w].polls + 2)
            return 0;
        inside |= lit.signals[w].inside != 0;
    }
    return inside;
}

static void lit_show_life(void);

/* Starts the workers, and returns when the run has ended. */
static void lit_watch(lit_sighting *seen)
{
    uint64_t tick = lit.crowded && LIT_NUDGES ? 20 * LIT_MICROSECOND : 5 * LIT_MILLISECOND, still = 0, last = lit_now();
    uint64_t stall = LIT_STALL * (lit.budget.hang_time > LIT_SECOND ? lit.budget.hang_time / LIT_SECOND : 1);
    for (unsigned w = 0; w < lit.workers; w++)
        lit.worker[w].handle = lit_start(lit_work, &lit.worker[w]);
    while (lit.record->ending == LIT_RUNNING) {
        lit_sleep(still > LIT_MILLISECOND && tick < LIT_MILLISECOND ? LIT_MILLISECOND : tick);
        lit_show_life();
        uint64_t now = lit_now();
        if (lit_look(seen)) {
            still = 0;
        } else {
            if (still == 0)
                lit_mark(seen);
            /* The time for which the whole process was stopped does not count. */
            still += 1 + lit_min(now - last, 100 * LIT_MILLISECOND);
            if (still > lit.budget.hang_time && lit_all_stuck(seen) && !lit_look(seen))
                lit.record->ending = LIT_HUNG;
            else if (still / LIT_SECOND >= stall)
                lit.record->ending = LIT_STALLED;
        }
        last = now;
    }
}
