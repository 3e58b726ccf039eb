/* The threads of a run, and the batch that they repeat. */

/* How a run ended. */
enum { LIT_RUNNING, LIT_FINISHED, LIT_HUNG, LIT_FAULTED, LIT_STALLED };

/* What outlives a run. */
typedef struct {
    volatile uint64_t ending;
    /* `fault` is the one that ended it. */
    uint64_t iterations, random, fault;
    /* How many instances a batch has, at most. */
    unsigned size;
    lit_tuner tuner;
} lit_record;

/* Each group of fields has cache lines to itself. */
typedef struct {
    /* How many meetings it has come to. */
    volatile uint64_t arrived;
    char pad0[LIT_APART - 8];
    /* For the watchdog: the instance that it is in, from 1, and how often it has given way at a meeting. */
    volatile uint64_t inside, polls, yielding;
    uint64_t hits, random;
    char pad1[LIT_APART - 40];
} lit_signals;

typedef struct {
    lit_signals *own;
    lit_tally *tally;
    /* Room for two outcomes' keys and for the final values, and for the numbers of its threads. */
    uint64_t *key;
    unsigned *threads;
    /* The first values of the backend's thread-local variables. */
    char *state;
    lit_thread handle;
} lit_worker;

static struct {
    const lit_program *program;
    const lit_cpus *cpus;
    lit_budget budget;
    lit_record *record;
    lit_arena arena;
    /*
     * With fewer CPUs than threads, a worker takes several threads in turn. If those may wait for each
     * other it cannot, and the workers are `crowded` on the CPUs.
     */
    unsigned workers, cores;
    int crowded;
    lit_worker *worker;
    lit_signals *signals;
    /* For each thread, the `out` of every instance. */
    uint64_t **out;
    volatile char *drag;

    /* Worker 0 plans each batch. Thread order[i] goes to worker i % workers. */
    lit_setting setting;
    unsigned size, *order, *worker_of, *chosen, moves;
    uint64_t owner_seed;
} lit;

static void lit_end(uint64_t ending);

/* On a busy machine a sleeper keeps its claim to a CPU, and is soon back when the others have theirs. */
static LIT_NOINLINE void lit_give_way(lit_signals *own)
{
    own->polls++;
    own->yielding = 1;
    if (lit.crowded)
        lit_yield();
    else
        lit_sleep(LIT_MICROSECOND);
    own->yielding = 0;
}

/* Waits for every worker, and orders nothing. One that may be sharing its CPU is not `patient`. */
static inline void lit_line_up(lit_signals *own, uint64_t meeting, int patient)
{
    uint64_t spins = patient ? 1u << 19 : 1u << 6;
    own->arrived = meeting;
    for (const lit_signals *other = lit.signals; other < lit.signals + lit.workers; other++)
        while (other->arrived < meeting) {
            if (spins)
                spins--;
            else
                lit_give_way(own);
        }
}

/* What any worker did before, every worker sees after. */
static void lit_meet(lit_signals *own, int patient)
{
    lit_fence();
    lit_line_up(own, own->arrived + 1, patient && !lit.crowded);
    lit_fence();
}

static inline void lit_start_stride(lit_signals *own, unsigned skew)
{
    volatile unsigned lag = lit_below(&own->random, skew);
    own->inside = 0;
    lit_line_up(own, own->arrived + 1, !lit.crowded);
    while (lag)
        lag = lag - 1;
}

/* The hot loop. It has no fence and no atomic operation, which a test checks in its machine code. */
static LIT_NOINLINE void lit_hot_loop(lit_signals *own, unsigned thread, unsigned stride, unsigned skew)
{
    lit_body *body = lit.program->thread[thread];
    void *const *locations = lit.arena.table[lit.setting.knob[LIT_LAYOUT]];
    uint64_t *out = lit.out[thread];
    size_t step = lit.program->locations, slots = lit.program->slots, size = lit.size;
    /* A store takes room in the store buffer from the test's, so only a test that may spin has one each time. */
    size_t reports = lit.program->loops ? 0 : stride - 1;
    volatile char *drag = lit.setting.knob[LIT_DRAG] ? lit.drag : NULL;
    for (size_t i = 0; i < size; i++, locations += step, out += slots) {
        if ((i & (stride - 1)) == 0)
            lit_start_stride(own, skew);
        if ((i & reports) == 0)
            own->inside = i + 1;
        if (drag && i % LIT_DRAG_EVERY == 0)
            *drag = 1;
        body(locations, out);
    }
    own->inside = 0;
}

/*
 * The same for a worker with several threads. The fence between two of them is the one that a context
 * switch has: without it, the second could read the first's stores before any other CPU can.
 */
static LIT_NOINLINE void lit_shared_loop(lit_worker *self, unsigned count, unsigned stride, unsigned skew)
{
    const lit_program *program = lit.program;
    void *const *table = lit.arena.table[lit.setting.knob[LIT_LAYOUT]];
    for (size_t i = 0; i < lit.size; i++) {
        if ((i & (stride - 1)) == 0)
            lit_start_stride(self->own, skew);
        self->own->inside = i + 1;
        if (lit.setting.knob[LIT_DRAG] && i % LIT_DRAG_EVERY == 0)
            *lit.drag = 1;
        for (unsigned turn = 0; turn < count; turn++) {
            unsigned thread = self->threads[turn];
            if (turn) {
                lit_copy_state(self->state, 1, 1);
                lit_fence();
            }
            program->thread[thread](table + i * program->locations, lit.out[thread] + i * program->slots);
        }
    }
    self->own->inside = 0;
}

static unsigned lit_owner(unsigned l)
{
    uint64_t seed = lit.owner_seed + l;
    unsigned threads = lit.program->threads;
    switch (lit.setting.knob[LIT_OWNER]) {
    case LIT_IN_TURN: return lit.worker_of[l % threads];
    case LIT_SHIFTED: return lit.worker_of[(l + 1) % threads];
    case LIT_FIRST: return lit.worker_of[0];
    case LIT_LAST: return lit.worker_of[threads - 1];
    default: return lit.worker_of[lit_below(&seed, threads)];
    }
}

static void lit_prepare(lit_worker *self, unsigned id, int patient)
{
    const lit_program *program = lit.program;
    void *const *table = lit.arena.table[lit.setting.knob[LIT_LAYOUT]];
    unsigned cache = lit.setting.knob[LIT_CACHE];
    for (unsigned l = 0; l < program->locations; l++)
        if (!program->location[l].read_only && lit_owner(l) == id) {
            lit_reset(&lit.arena, program, table, l, lit.size);
            if (cache == LIT_EVICTED)
                lit_touch(program, table, l, lit.size, 1);
        }
    if (cache == LIT_EVICTED && !lit_flush(self->key))
        lit_sweep();
    lit_meet(self->own, patient);
    for (unsigned l = 0; l < program->locations && cache == LIT_PRELOADED; l++)
        lit_touch(program, table, l, lit.size, 0);
}

static void lit_execute(lit_worker *self, unsigned id)
{
    unsigned stride = lit_strides[lit.setting.knob[LIT_STRIDE]], skew = lit_skews[lit.setting.knob[LIT_SKEW]];
    unsigned count = 0;
    for (unsigned i = id; i < lit.program->threads; i += lit.workers)
        self->threads[count++] = lit.order[i];
    if (count == 1)
        lit_hot_loop(self->own, self->threads[0], stride, skew);
    else
        lit_shared_loop(self, count, stride, skew);
}

/* The faults of the first thread that had any in this instance, with its number, from 1, above them. */
static inline uint64_t lit_faults_of(size_t instance)
{
    for (unsigned t = 0; t < lit.program->threads; t++) {
        uint64_t faults = lit.out[t][instance * lit.program->slots];
        if (faults)
            return (uint64_t)(t + 1) << 32 | faults;
    }
    return 0;
}

/* Leaves the outcome of an instance in `key`, and returns 0 if that is what was there. */
static inline uint64_t lit_observe(void *const *table, size_t instance, uint64_t *key, uint64_t *final)
{
    const lit_program *program = lit.program;
    uint64_t faults = lit_faults_of(instance), change = key[0] ^ faults;
    key[0] = faults;
    if (program->final)
        program->final(table + instance * program->locations, final);
    for (unsigned v = 0; v < program->values; v++) {
        unsigned thread = program->value[v].thread, slot = program->value[v].slot;
        uint64_t value = thread == program->threads ? final[slot] : lit.out[thread][instance * program->slots + slot];
        value = faults ? 0 : value;
        change |= key[1 + v] ^ value;
        key[1 + v] = value;
    }
    return change;
}

/* Counts this worker's share of the batch. Neighbours mostly end alike, and are then added at once. */
static void lit_count(lit_worker *self, size_t id)
{
    const lit_program *program = lit.program;
    void *const *table = lit.arena.table[lit.setting.knob[LIT_LAYOUT]];
    size_t words = 1 + (size_t)program->values, end = lit.size * (id + 1) / lit.workers;
    uint64_t *key = self->key, *last = key + words, *final = last + words, alike = 0, hits = 0;
    for (size_t i = lit.size * id / lit.workers; i <= end; i++, alike++) {
        if (i < end && !lit_observe(table, i, key, final) && alike)
            continue;
        if (alike && lit_tally_add(self->tally, program, last, alike) & (program->sought | LIT_FORBIDDEN))
            hits += alike;
        for (size_t word = 0; word < words; word++)
            last[word] = key[word];
        alike = 0;
    }
    self->own->hits = hits;
}

static void lit_plan(uint64_t batch);
static void lit_review(void);

static void *lit_work(void *argument)
{
    lit_worker *self = argument;
    unsigned id = (unsigned)(self - lit.worker), moves = 0;
    char *state = id == 0 ? lit_save_state(0) : NULL;
    self->state = lit_save_state(1);
    for (uint64_t batch = 0;; batch++) {
        lit_copy_state(self->state, 1, 1);
        if (id == 0) {
            lit_copy_state(state, 0, 1);
            lit_plan(batch);
        }
        lit_meet(self->own, batch > 0);
        /* While workers move, two may share a CPU. */
        int settled = moves == lit.moves;
        if (!settled)
            lit_pin(lit.cpus->cpu[lit.chosen[id % lit.cores]].id);
        moves = lit.moves;
        lit_prepare(self, id, settled);
        lit_execute(self, id);
        lit_meet(self->own, 1);
        lit_count(self, id);
        lit_meet(self->own, 1);
        if (id == 0)
            lit_review();
    }
    return NULL;
}
