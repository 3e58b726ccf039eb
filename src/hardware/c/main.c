/*
 * The program: its options, the runs of each test and its control, and what it prints.
 *
 * With --raw it prints these lines for litmus, which trusts a run only once its `litmus-run` has come:
 *
 *   litmus-machine ...                            see lit_describe
 *   litmus-outcome COUNT MARKS FAULT VALUE...
 *   litmus-run CASE test|control NUMBER ITERATIONS BROKEN UNLISTED NANOSECONDS .
 *   litmus-lost CASE SIGNAL                       a run was killed, or with -1 it stalled
 *   litmus-best SETTINGS
 *   litmus-done CASE
 *   litmus-alive
 */

typedef struct {
    uint64_t runs, broken_runs, iterations, broken;
    /* As lit_run returns it. */
    int lost;
} lit_totals;

static void lit_flush_output(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        lit_die("cannot write the results");
}

static void lit_print_raw(lit_tally *tally)
{
    for (uint64_t i = 0; i < tally->rows; i++) {
        const uint64_t *row = lit_row(tally, lit.program, i);
        printf("litmus-outcome %llu %u", (unsigned long long)row[LIT_ROW_COUNT], (unsigned)row[LIT_ROW_MARKS]);
        for (unsigned word = 0; word <= lit.program->values; word++)
            printf(" %llu", (unsigned long long)row[LIT_ROW_KEY + word]);
        putchar('\n');
    }
}

static void lit_print_outcomes(lit_tally *tally)
{
    for (uint64_t i = 0; i < tally->rows; i++) {
        const uint64_t *row = lit_row(tally, lit.program, i), *key = row + LIT_ROW_KEY;
        printf("%14llu ", (unsigned long long)row[LIT_ROW_COUNT]);
        if (key[0] >= LIT_READ_ONLY)
            printf(" %s", key[0] == LIT_HANG ? "hang" : "write to read-only memory");
        else if (key[0])
            printf(" thread %u returned fault %u", (unsigned)(key[0] >> 32), (unsigned)key[0]);
        for (unsigned v = 0; v < lit.program->values && !key[0]; v++)
            printf(" %s=%llu", lit.program->value[v].name, (unsigned long long)key[1 + v]);
        puts(row[LIT_ROW_MARKS] & LIT_FORBIDDEN ? "  forbidden" : row[LIT_ROW_MARKS] ? "  allowed" : "");
    }
    if (tally->unlisted)
        printf("%14llu  others\n", (unsigned long long)tally->unlisted);
}

static lit_totals lit_repeat(size_t number, const lit_program *program, int control, lit_budget budget)
{
    lit_block *blocks = NULL;
    lit_totals totals = {0, 0, 0, 0, 0};
    lit_set_up(&blocks, program);
    lit.budget = budget;
    lit_sighting *seen = lit_allocate(&blocks, lit.workers * sizeof *seen, 0);
    lit_tally *tally = lit_new_tally(&blocks, program), *all = lit_new_tally(&blocks, program);
    while (totals.runs < budget.runs) {
        uint64_t began = lit_now();
        lit_flush_output();
        if ((totals.lost = lit_run(seen, tally)) != 0)
            break;
        if (budget.raw && !control)
            lit_print_raw(tally);
        if (budget.raw)
            printf("litmus-run %zu %s %llu %llu %llu %llu %llu .\n", number, control ? "control" : "test",
                   (unsigned long long)totals.runs, (unsigned long long)lit.record->iterations,
                   (unsigned long long)tally->broken, (unsigned long long)tally->unlisted,
                   (unsigned long long)(lit_now() - began));
        totals.runs++;
        totals.broken_runs += tally->broken > 0;
        totals.iterations += lit.record->iterations;
        totals.broken += tally->broken;
        lit_tally_move(all, tally, program);
        /* One hang is all that a control has to show, and for a test the first proves it broken. */
        if (lit.record->ending == LIT_HUNG && control)
            break;
        if (lit.record->ending == LIT_HUNG)
            lit.budget.hang_time = budget.hang_time / 20;
    }
    if (!budget.raw && !control)
        lit_print_outcomes(all);
    lit_free(blocks);
    return totals;
}

static void lit_print_summary(lit_totals test, lit_totals control)
{
    printf("  %llu/%llu broken, %llu of %llu iterations\n", (unsigned long long)test.broken_runs,
           (unsigned long long)test.runs, (unsigned long long)test.broken, (unsigned long long)test.iterations);
    if (control.runs)
        printf("  control: %llu of %llu iterations%s\n", (unsigned long long)control.broken,
               (unsigned long long)control.iterations, control.broken || test.broken ? "" : ", no evidence on this machine");
    if (lit.cores < lit.program->threads)
        printf("  %u threads had to share %u of the CPUs\n", lit.program->threads, lit.cores);
    lit_print_best(&lit.record->tuner, "  provoked by: ");
    if (test.lost)
        printf(test.lost > 0 ? "  cut short: a run was killed by signal %d\n" : "  cut short: a run stalled\n", test.lost);
}

/* An emulator shows nothing about ordering, so there a control would be time lost. */
static lit_totals lit_run_case(size_t number, const lit_case *which, lit_budget budget, int emulated)
{
    lit_totals control = {0, 0, 0, 0, 0};
    memset(lit.record, 0, sizeof *lit.record);
    lit.record->random = budget.seed;
    for (const char *letter = which->name; *letter; letter++)
        lit.record->random = lit_random(&lit.record->random) + (unsigned char)*letter;
    if (!budget.raw)
        printf("\n%s\n", which->name);
    if (which->control && !emulated)
        control = lit_repeat(number, which->control, 1, budget);
    lit_lend(&lit.record->tuner);
    lit_totals test = lit_repeat(number, which->test, 0, budget);
    if (!budget.raw) {
        lit_print_summary(test, control);
    } else if (test.lost) {
        printf("litmus-lost %zu %d\n", number, test.lost);
    } else {
        lit_print_best(&lit.record->tuner, "litmus-best ");
        printf("litmus-done %zu\n", number);
    }
    lit_flush_output();
    return test;
}

/* Returns 0 if the option is unknown or its value is bad. */
static int lit_set_option(lit_budget *budget, const char *name, const char *value)
{
    char *end;
    if (!value || *value < '0' || *value > '9')
        return 0;
    if (!strcmp(name, "--time") || !strcmp(name, "--hang-time")) {
        double time = strtod(value, &end) * 1e9;
        *(name[2] == 't' ? &budget->time : &budget->hang_time) = time < 1e18 ? (uint64_t)time + 1 : (uint64_t)1e18;
        return !*end && time > 0;
    }
    uint64_t *field = !strcmp(name, "--runs") ? &budget->runs
                    : !strcmp(name, "--iterations") ? &budget->iterations
                    : !strcmp(name, "--seed") ? &budget->seed : NULL;
    if (!field)
        return 0;
    *field = strtoull(value, &end, 10);
    return !*end && (*field || field == &budget->seed);
}

/* Exits with 1 if a test broke, 2 on bad usage and 3 if one was cut short; with --raw, never for a test. */
static int lit_main(int argc, char **argv, const lit_case *cases, size_t count)
{
    static lit_cpus cpus;
    lit_block *blocks = NULL;
    lit_budget budget = {20, 0, 0, lit_now() & UINT32_MAX, LIT_SECOND, 0};
    int broken = 0, lost = 0;
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "--raw")) {
            budget.raw = 1;
        } else if (lit_set_option(&budget, argv[i], argv[i + 1])) {
            i++;
        } else {
            fprintf(stderr, "usage: %s [--runs N] [--time SECONDS] [--iterations N] [--seed N] [--hang-time SECONDS]\n", argv[0]);
            return 2;
        }
    }
    budget.time = (budget.time + budget.runs - 1) / budget.runs;
    lit_find_cpus(&cpus);
    lit.cpus = &cpus;
    lit.record = lit_allocate(&blocks, sizeof *lit.record, 1);
    lit_describe(&cpus);
    const char *emulator = lit_emulator();
    printf(budget.raw ? "litmus-seed %llu\n" : "seed %llu\n", (unsigned long long)budget.seed);
    if (emulator && !budget.raw)
        printf("emulated by %s: this is no evidence about ordering\n", emulator);
    for (size_t number = 0; number < count; number++) {
        lit_totals totals = lit_run_case(number, &cases[number], budget, emulator != NULL);
        broken |= totals.broken > 0;
        lost |= totals.lost;
    }
    return budget.raw ? 0 : broken ? 1 : lost ? 3 : 0;
}
