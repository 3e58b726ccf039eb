/* The program: its options, and the runs of each test and of its control. */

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
        if (lit_raw)
            lit_print_run(number, control, totals.runs, tally, lit_now() - began);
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
    if (lit_readable && !control)
        lit_print_outcomes(all);
    lit_free(blocks);
    return totals;
}

/* An emulator shows nothing about ordering, so there a control would be time lost. */
static lit_totals lit_run_case(size_t number, const lit_case *which, lit_budget budget, int emulated)
{
    lit_totals control = {0, 0, 0, 0, 0};
    memset(lit.record, 0, sizeof *lit.record);
    lit.record->random = budget.seed;
    for (const char *letter = which->name; *letter; letter++)
        lit.record->random = lit_random(&lit.record->random) + (unsigned char)*letter;
    if (lit_readable)
        printf("\n%s\n", which->name);
    if (which->control && !emulated)
        control = lit_repeat(number, which->control, 1, budget);
    lit_lend(&lit.record->tuner);
    lit_totals test = lit_repeat(number, which->test, 0, budget);
    if (lit_readable)
        lit_print_summary(test, control);
    if (lit_raw)
        lit_print_end(number, test.lost);
    lit_flush_output();
    return test;
}

/* Returns 0 if the option is unknown or its value is bad. */
static int lit_set_option(lit_budget *budget, const char *name, const char *value)
{
    char *end;
    if (value && !strcmp(name, "--record")) {
        lit_raw = strcmp(value, "-") ? fopen(value, "a") : stdout;
        if (!lit_raw)
            lit_die(value);
        return 1;
    }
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

/*
 * Returns 1 if a test broke, 2 on bad usage, and 3 if a test was cut short or the machine failed. With
 * `--record -` the lines say what became of the tests, and the status does not.
 */
int lit_main(int argc, char **argv, const lit_case *cases, size_t count)
{
    static lit_cpus cpus;
    lit_block *blocks = NULL;
    lit_budget budget = {20, 0, 0, lit_now() & UINT32_MAX, LIT_SECOND};
    int broken = 0, lost = 0, emulated = lit_emulator() != NULL;
    for (int i = 1; i < argc; i += 2)
        if (!lit_set_option(&budget, argv[i], argv[i + 1])) {
            fprintf(stderr, "usage: %s [--runs N] [--time SECONDS] [--iterations N] [--seed N]"
                            " [--hang-time SECONDS] [--record FILE]\n", argv[0]);
            return 2;
        }
    budget.time = budget.time ? (budget.time - 1) / budget.runs + 1 : 0;
    lit_readable = lit_raw != stdout;
    /* Until it is written, all of it is one page of zeros. */
    if (!lit_flush(lit_filler))
        memset(lit_filler, 1, sizeof lit_filler);
    lit_find_cpus(&cpus);
    lit.cpus = &cpus;
    lit.record = lit_allocate(&blocks, sizeof *lit.record, 1);
    lit_print_start(&budget);
    for (size_t number = 0; number < count; number++) {
        lit_totals totals = lit_run_case(number, &cases[number], budget, emulated);
        broken |= totals.broken > 0;
        lost |= totals.lost;
    }
    return !lit_readable ? 0 : broken ? 1 : lost ? 3 : 0;
}
