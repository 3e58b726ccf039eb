/*
 * Takes one sample of each cell. It comes after platform.h, the kernels, and the table `bench_kernels`.
 *
 * usage: PROGRAM NANOSECONDS CPU[,CPU]... KERNEL:THREADS:SEPARATE...
 *
 * A CPU is an index into the affinity mask, which a batch system may move from run to run. Each
 * cell prints the nanoseconds for one operation in one thread, whether the sample was disturbed,
 * and whether all threads were pinned.
 */

#include <sys/mman.h>

/* A core that was idle takes about this long to reach its full clock. */
#define BENCH_WAKE_NANOSECONDS 10000000
/* A sample is about this many batches, with one look at the clock between two. */
#define BENCH_BATCHES 64
/* A sample is disturbed if a thread had its core, or all ran together, for less of it than this. */
#define BENCH_UNDISTURBED 0.9
/* How often a disturbed sample is taken at most. */
#define BENCH_TRIES 3

struct bench_cell {
    const struct bench_kernel *kernel;
    unsigned threads, separate;
    uint64_t warm_up, length;
    void *shared;
    BENCH_APART unsigned arrived;
};

struct bench_thread {
    BENCH_APART struct bench_worker worker;
    struct bench_cell *cell;
    lit_thread handle;
    int cpu, pinned;
    uint64_t batch, start, end;
    double per_nanosecond, on_core;
};

struct bench_reading {
    double nanoseconds;
    int disturbed, pinned;
};

/* Fresh pages lie on the NUMA node of the thread that first writes to them. */
static void *bench_prepared_memory(const struct bench_kernel *kernel)
{
    void *memory = mmap(NULL, kernel->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    if (memory == MAP_FAILED)
        lit_die("cannot allocate memory");
    kernel->prepare(memory);
    return memory;
}

/* Waits for all threads to get here for the nth time. It does not rely on the backend. */
static void bench_meet(struct bench_cell *cell, unsigned nth)
{
    __atomic_fetch_add(&cell->arrived, 1, __ATOMIC_ACQ_REL);
    for (unsigned spins = 1; __atomic_load_n(&cell->arrived, __ATOMIC_ACQUIRE) < nth * cell->threads; spins++)
        if (spins > 100000)
            lit_yield();
}

/* All threads run for the same time, not the same count, so that none ends up running alone. The
 * batch is calibrated as it goes, since contention changes the pace a hundredfold. */
static void bench_run_for(struct bench_thread *self, uint64_t length)
{
    const uint64_t target = self->cell->length / BENCH_BATCHES;
    const uint64_t used = lit_cpu_time(pthread_self()), start = lit_now();
    uint64_t done = 0, now = start;
    do {
        const uint64_t before = now;
        self->cell->kernel->loop(&self->worker, self->batch);
        done += self->batch;
        now = lit_now();
        if (now - before < target / 2 && self->batch < UINT32_MAX)
            self->batch *= 2;
        else if (now - before > target * 2 && self->batch > BENCH_UNROLL)
            self->batch /= 2;
    } while (now - start < length);
    self->start = start;
    self->end = now;
    self->per_nanosecond = (double)done / (double)(now - start);
    self->on_core = (double)(lit_cpu_time(pthread_self()) - used) / (double)(now - start);
}

static void *bench_work(void *argument)
{
    struct bench_thread *self = argument;
    struct bench_cell *cell = self->cell;
    const int owns = cell->separate || self->worker.index == 0;
    self->pinned = lit_pin(self->cpu);
    if (owns)
        self->worker.memory = bench_prepared_memory(cell->kernel);
    if (self->worker.index == 0)
        cell->shared = self->worker.memory;
    bench_meet(cell, 1);
    if (!owns)
        self->worker.memory = cell->shared;
    bench_run_for(self, cell->warm_up);
    bench_meet(cell, 2);
    bench_run_for(self, cell->length);
    bench_meet(cell, 3);
    if (owns)
        munmap(self->worker.memory, cell->kernel->bytes);
    return NULL;
}

static struct bench_reading bench_sample(struct bench_cell *cell, const int *cpus, unsigned cpu_count)
{
    static struct bench_thread threads[BENCH_MAX_THREADS];
    struct bench_reading reading = {.pinned = 1};
    double per_nanosecond = 0;
    uint64_t last_start = 0, first_end = UINT64_MAX;
    cell->arrived = 0;
    for (unsigned i = 0; i < cell->threads; i++) {
        threads[i] = (struct bench_thread){
            .worker = {.index = i, .threads = cell->threads},
            .cell = cell,
            .cpu = cpus[i % cpu_count],
            .batch = BENCH_UNROLL,
        };
        threads[i].handle = lit_start(bench_work, &threads[i]);
    }
    for (unsigned i = 0; i < cell->threads; i++) {
        lit_join(threads[i].handle);
        per_nanosecond += threads[i].per_nanosecond;
        last_start = threads[i].start > last_start ? threads[i].start : last_start;
        first_end = threads[i].end < first_end ? threads[i].end : first_end;
        reading.disturbed |= threads[i].on_core < BENCH_UNDISTURBED;
        reading.pinned &= threads[i].pinned;
    }
    reading.disturbed |= first_end < last_start + (uint64_t)((double)cell->length * BENCH_UNDISTURBED);
    reading.nanoseconds = cell->threads / per_nanosecond;
    return reading;
}

/* Whether a sample is taken again never depends on what it measured. */
static void bench_report(struct bench_cell *cell, const int *cpus, unsigned cpu_count, int *spare_samples)
{
    struct bench_reading reading = bench_sample(cell, cpus, cpu_count);
    for (int tries = 1; reading.disturbed && tries < BENCH_TRIES && *spare_samples > 0; tries++) {
        --*spare_samples;
        reading = bench_sample(cell, cpus, cpu_count);
    }
    printf("sample\t%.7g\t%d\t%d\n", reading.nanoseconds, reading.disturbed, reading.pinned);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    static lit_cpus allowed;
    static int cpus[LIT_MAX_CPUS];
    unsigned cpu_count = 0, awake = 0;
    /* However busy the machine, a run takes at most half as many samples again. */
    int spare_samples = argc / 2;
    if (argc < 3)
        return 2;
    const uint64_t length = strtoull(argv[1], NULL, 10);
    lit_find_cpus(&allowed);
    lit_describe(&allowed);
    for (char *word = strtok(argv[2], ","); word && cpu_count < LIT_MAX_CPUS; word = strtok(NULL, ","))
        cpus[cpu_count++] = allowed.cpu[strtoul(word, NULL, 10) % (unsigned)allowed.count].id;
    for (int i = 3; i < argc; i++) {
        struct bench_cell cell = {.length = length, .warm_up = length / 4};
        unsigned kernel;
        if (sscanf(argv[i], "%u:%u:%u", &kernel, &cell.threads, &cell.separate) != 3 || !cpu_count
            || kernel >= sizeof bench_kernels / sizeof *bench_kernels || cell.threads > BENCH_MAX_THREADS)
            return 2;
        cell.kernel = bench_kernels[kernel];
        if (cell.threads > awake) {
            awake = cell.threads;
            cell.warm_up += BENCH_WAKE_NANOSECONDS;
        }
        bench_report(&cell, cpus, cpu_count, &spare_samples);
    }
    puts("end");
    return 0;
}
