/*
 * One whole parallel hash join, over a backend's operations. Each of ROWS keys has one tuple on the
 * left and one on the right, so the join has ROWS rows. It prints the machine, then "rows N done".
 *
 * Arguments: workers (even; 0 to choose), 1 for processes or 0 for threads, a seed.
 * Defined before it: ROWS, FORM, and the atomic join_word, its join_value, and join_OPERATION for each
 * of the backend's operations that the form calls.
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

/* The forms. In all but the last, a worker inserts a tuple and at once probes the other side. */
#define HAND_OFF 1
#define CONSUMER_BARRIER 2
#define MEMBARRIER 3
#define FENCED 4
#define PHASES 5

#define MAX_WORKERS 64
#define MAX_DEFAULT_WORKERS 8
/* Fewer than ROWS, so that buckets have lists. */
#define BUCKETS 8192
/* A row can be lost only while two workers are on it, so a pair keeps in step every so many rows. */
#define STRIDE 32
/* How long to wait for a partner that the scheduler has put aside. */
#define PATIENCE_NS 500000

struct tuple {
    uint32_t key;
    /* An index, from 1, stands for a pointer: 0 ends a list. */
    join_value next;
};

struct side {
    join_word buckets[BUCKETS];
    struct tuple tuples[ROWS + 1];
};

struct worker {
    _Alignas(128) volatile uint32_t pace;
    uint32_t rows;
};

/* All that the workers share, in memory that a child process shares too. */
static struct {
    struct side sides[2];
    join_word claimed[ROWS + 1];
    _Alignas(128) join_word arrived;
    _Alignas(128) join_word phase;
    struct worker workers[MAX_WORKERS];
} *shared;

static lit_cpus cpus;
static uint32_t workers;
static uint32_t seed;

static void arrive_and_wait(void)
{
    join_value current = join_read(&shared->phase);
    if (join_add_fetch(&shared->arrived, 1) == workers) {
        join_write(&shared->arrived, 0);
        join_memory_barrier();
        join_write(&shared->phase, current + 1);
    } else {
        while (join_read(&shared->phase) == current)
            lit_yield();
        join_memory_barrier();
    }
}

/* It only paces: it has no barrier, and no result depends on it. */
static void keep_in_step(uint32_t me, uint32_t step, uint32_t *random)
{
    uint64_t deadline = lit_now() + PATIENCE_NS;
    shared->workers[me].pace = step;
#ifdef SIMULATED
    /* The simulator has its own ways to vary who goes first. */
    while (shared->workers[me ^ 1].pace < step)
        lit_yield();
    return;
#endif
    for (uint32_t spins = 1; shared->workers[me ^ 1].pace < step; spins++)
        if (spins % 1024 == 0 && lit_now() > deadline)
            break;
    *random = *random * 1664525u + 1013904223u;
    for (volatile uint32_t skew = *random >> 26; skew > 0; skew--)
        continue;
}

static uint32_t bucket_of(uint32_t key) { return key * 2654435761u % BUCKETS; }

static void insert(struct side *side, uint32_t key)
{
    join_word *bucket = &side->buckets[bucket_of(key)];
    struct tuple *tuple = &side->tuples[key];
    join_value old = join_read(bucket);
    tuple->key = key;
#if FORM == MEMBARRIER
    /* One worker owns each bucket of a side, so a store will do. */
    tuple->next = old;
    join_write_barrier();
    join_write(bucket, key);
#else
    do
        tuple->next = old;
    while (!join_compare_exchange(bucket, &old, key));
#endif
}

static int probe(struct side *side, uint32_t key)
{
    join_word *bucket = &side->buckets[bucket_of(key)];
#if FORM == FENCED
    join_memory_barrier();
#endif
#if FORM == MEMBARRIER
    join_value at = join_read_membarrier(bucket);
#else
    join_value at = join_read(bucket);
#endif
#if FORM == CONSUMER_BARRIER
    join_read_barrier();
#endif
    /* The count ends the walk even if a bad backend has tied the list in a knot. */
    for (uint32_t steps = 0; at != 0 && at <= ROWS && steps < ROWS; steps++, at = side->tuples[at].next)
        if (side->tuples[at].key == key)
            return 1;
    return 0;
}

/* Workers 2n and 2n + 1 hold the left and the right tuples of the same buckets. */
static uint32_t rows_by_hand_off(uint32_t me)
{
    uint32_t rows = 0, done = 0, random = seed * (me + 1) + me;
    for (uint32_t key = 1; key <= ROWS; key++) {
        if (bucket_of(key) % (workers / 2) != me / 2)
            continue;
        if (done++ % STRIDE == 0)
            keep_in_step(me, done, &random);
        insert(&shared->sides[me & 1], key);
        if (probe(&shared->sides[~me & 1], key) && !join_exchange(&shared->claimed[key], 1))
            rows++;
    }
    return rows;
}

/* All build the left side's table together. Then each probes for tuples that another inserted. */
static uint32_t rows_in_phases(uint32_t me)
{
    uint32_t rows = 0;
    for (uint32_t i = me; i < ROWS; i += workers)
        insert(&shared->sides[0], i + 1);
    arrive_and_wait();
    for (uint32_t i = me ^ 1; i < ROWS; i += workers)
        rows += (uint32_t)probe(&shared->sides[0], i + 1);
    return rows;
}

static void *work(void *argument)
{
    uint32_t me = (uint32_t)(uintptr_t)argument;
    lit_pin(cpus.cpu[(me + seed) % (uint32_t)cpus.count].id);
    arrive_and_wait();
    shared->workers[me].rows = FORM == PHASES ? rows_in_phases(me) : rows_by_hand_off(me);
    return NULL;
}

static void work_in_threads(void)
{
    lit_thread threads[MAX_WORKERS];
    for (uint32_t i = 0; i < workers; i++)
        threads[i] = lit_start(work, (void *)(uintptr_t)i);
    for (uint32_t i = 0; i < workers; i++)
        lit_join(threads[i]);
}

/* When a worker fails, the others are ended, or they would wait for it for ever. */
static void work_in_processes(void)
{
    pid_t children[MAX_WORKERS];
    uint32_t started = 0, finished = 0;
    int status = 0;
    for (; started < workers && (children[started] = fork()) >= 0; started++)
        if (children[started] == 0) {
            alarm(60);
            work((void *)(uintptr_t)started);
            _Exit(0);
        }
    for (pid_t child; started == workers && status == 0 && (child = wait(&status)) > 0;) {
        finished += status == 0;
        for (uint32_t i = 0; i < started; i++)
            if (children[i] == child)
                children[i] = 0;
    }
    if (finished == workers)
        return;
    for (uint32_t i = 0; i < started; i++)
        if (children[i] > 0)
            kill(children[i], SIGKILL);
    fputs("a worker process did not finish\n", stderr);
    _Exit(3);
}

int main(int argc, char **argv)
{
    uint32_t rows = 0;
    if (argc != 4)
        return 2;
    lit_find_cpus(&cpus);
    lit_describe(&cpus);
    workers = (uint32_t)strtoul(argv[1], NULL, 10);
    seed = (uint32_t)strtoul(argv[3], NULL, 10);
    if (workers == 0)
        workers = cpus.usable < 2 ? 2 : cpus.usable > MAX_DEFAULT_WORKERS ? MAX_DEFAULT_WORKERS : cpus.usable & ~1;
    if (workers % 2 != 0 || workers > MAX_WORKERS)
        return 2;

    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    if (shared == MAP_FAILED)
        lit_die("cannot map shared memory");
    memset(shared, 0, sizeof *shared);
    for (uint32_t i = 0; i < 2 * BUCKETS; i++)
        join_init(&shared->sides[i % 2].buckets[i / 2], 0);
    for (uint32_t key = 0; key <= ROWS; key++)
        join_init(&shared->claimed[key], 0);
    join_init(&shared->arrived, 0);
    join_init(&shared->phase, 0);

    if (argv[2][0] == '1')
        work_in_processes();
    else
        work_in_threads();
    for (uint32_t i = 0; i < workers; i++)
        rows += shared->workers[i].rows;
#ifdef SIMULATED
    __litmus_observe("rows", rows);
#endif
    printf("rows %lu done\n", (unsigned long)rows);
    return 0;
}
