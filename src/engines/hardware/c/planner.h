/* What worker 0 does between batches: it learns from the last, and plans the next or ends the run. */

/* A run without a budget gets this much time in which its workers really ran, or gives up waiting. */
#define LIT_DEFAULT_TIME (3 * LIT_MILLISECOND)
#define LIT_DEFAULT_PATIENCE (50 * LIT_MILLISECOND)
/* A batch that took longer than this was probably held up by another process. */
#define LIT_HELD_UP (1500 * LIT_MICROSECOND)
/* Moving a thread costs as much as several batches, so workers stay for at least this many. */
#define LIT_STAY 16

static struct {
    uint64_t run_began, batch_began, useful, moved_at;
    unsigned placement;
} lit_planner;

static void lit_move_workers(uint64_t batch)
{
    int has_choice = (unsigned)lit.cpus->count > lit.cores;
    uint64_t stayed = batch - lit_planner.moved_at;
    unsigned wanted = lit.setting.knob[LIT_PLACEMENT];
    if (batch == 0 || (has_choice && stayed >= (wanted == lit_planner.placement ? 4 * LIT_STAY : LIT_STAY))) {
        lit_planner.placement = lit_place(lit.cpus, wanted, &lit.record->random, lit.chosen, lit.cores);
        lit_planner.moved_at = batch;
        lit.moves++;
    }
    lit.setting.knob[LIT_PLACEMENT] = (unsigned char)lit_planner.placement;
}

static void lit_plan(uint64_t batch)
{
    lit_record *record = lit.record;
    if (batch == 0) {
        lit_planner.run_began = lit_planner.batch_began = lit_now();
        lit_planner.useful = 0;
    }
    lit.setting = lit_choose(&record->tuner, &record->random);
    lit_move_workers(batch);
    lit.owner_seed = lit_random(&record->random);
    lit_shuffle(&record->random, lit.order, lit.program->threads);
    for (unsigned i = 0; i < lit.program->threads; i++)
        lit.worker_of[lit.order[i]] = i % lit.workers;
    /* Meetings are the slow part, so a batch has no more than 32. */
    lit.size = (unsigned)lit_min(record->size, 32 * lit_strides[lit.setting.knob[LIT_STRIDE]]);
    /* The instances of a batch would share the backend's variables. */
    if (lit_has_state())
        lit.size = 1;
    if (lit.budget.iterations)
        lit.size = (unsigned)lit_min(lit.size, lit.budget.iterations - record->iterations);
}

static int lit_budget_is_spent(uint64_t elapsed)
{
    const lit_budget *budget = &lit.budget;
    if (!budget->time && !budget->iterations)
        return lit_planner.useful >= LIT_DEFAULT_TIME || elapsed >= LIT_DEFAULT_PATIENCE;
    return (budget->time && elapsed >= budget->time) || lit.record->iterations == budget->iterations;
}

static void lit_review(void)
{
    lit_record *record = lit.record;
    uint64_t now = lit_now(), time = now - lit_planner.batch_began, hits = 0;
    for (unsigned w = 0; w < lit.workers; w++)
        hits += lit.signals[w].hits;
    unsigned size = record->size;
    /* Short batches keep a slow test, or one on a busy machine, within its time. */
    if (time < LIT_HELD_UP / 4)
        record->size = (unsigned)lit_min(record->size * 2, lit.arena.instances);
    else if (time > LIT_HELD_UP && !lit.budget.iterations)
        record->size -= record->size / 2;
    lit_learn(&record->tuner, lit.setting, hits, time, record->iterations > 0 && record->size <= size);
    record->iterations += lit.size;
    lit_planner.useful += time < LIT_HELD_UP ? time : LIT_HELD_UP / 8;
    lit_planner.batch_began = now;
    if (lit_budget_is_spent(now - lit_planner.run_began))
        lit_end(LIT_FINISHED);
}
