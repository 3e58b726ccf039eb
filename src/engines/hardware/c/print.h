/*
 * What the program prints: a summary for a person, or these lines for litmus, which trusts a run only
 * once its `litmus-run` has come and agrees with the counts before it.
 *
 *   litmus-machine ...                    see lit_describe_to
 *   litmus-seed SEED RUNS
 *   litmus-outcome COUNT MARKS FAULTS VALUE...
 *   litmus-run CASE test|control NUMBER ITERATIONS BROKEN UNLISTED NANOSECONDS .
 *   litmus-best SETTINGS
 *   litmus-done CASE .
 *   litmus-lost CASE SIGNAL .             a run was killed or, with 0, it stalled
 *   litmus-alive
 */

typedef unsigned long long lit_number;

typedef struct {
    lit_number runs, broken_runs, iterations, broken;
    /* As lit_run returns it. */
    int lost;
} lit_totals;

static void lit_flush_output(void)
{
    if (fflush(NULL) != 0 || ferror(stdout) || (lit_raw && ferror(lit_raw)))
        lit_die("cannot write the results");
}

static void lit_print_start(const lit_budget *budget)
{
    char cpu[LIT_TEXT];
    if (lit_raw) {
        lit_describe_to(lit_raw, lit.cpus);
        fprintf(lit_raw, "litmus-seed %llu %llu\n", (lit_number)budget->seed, (lit_number)budget->runs);
    }
    if (!lit_readable)
        return;
    lit_cpu_name(cpu);
    printf("%s, %d usable, seed %llu\n", cpu, lit.cpus->usable, (lit_number)budget->seed);
    if (lit_emulator())
        printf("emulated by %s: this is no evidence about ordering\n", lit_emulator());
}

static void lit_print_run(size_t number, int control, lit_number run, lit_tally *tally, lit_number time)
{
    for (uint64_t i = 0; i < tally->rows && !control; i++) {
        const uint64_t *row = lit_row(tally, lit.program, i);
        fprintf(lit_raw, "litmus-outcome %llu %u", (lit_number)row[LIT_ROW_COUNT], (unsigned)row[LIT_ROW_MARKS]);
        for (unsigned word = 0; word <= lit.program->values; word++)
            fprintf(lit_raw, " %llu", (lit_number)row[LIT_ROW_KEY + word]);
        fputc('\n', lit_raw);
    }
    fprintf(lit_raw, "litmus-run %zu %s %llu %llu %llu %llu %llu .\n", number, control ? "control" : "test", run,
            (lit_number)lit.record->iterations, (lit_number)tally->broken, (lit_number)tally->unlisted, time);
}

static void lit_print_outcomes(lit_tally *tally)
{
    static const char *const faults[LIT_FAULTS] = {
        "false assertion", "index out of range", "division by zero", "shift by 64 or more",
        "write to read-only memory", "access outside every location", "hang",
    };
    for (uint64_t i = 0; i < tally->rows; i++) {
        const uint64_t *row = lit_row(tally, lit.program, i), *key = row + LIT_ROW_KEY;
        printf("%14llu ", (lit_number)row[LIT_ROW_COUNT]);
        for (unsigned fault = 0; fault < LIT_FAULTS; fault++)
            if (key[0] >> fault & 1)
                printf(" %s", faults[fault]);
        for (unsigned v = 0; v < lit.program->values && !key[0]; v++)
            printf(" %s=%llu", lit.program->value[v].name, (lit_number)key[1 + v]);
        puts(row[LIT_ROW_MARKS] & LIT_FORBIDDEN ? "  forbidden" : row[LIT_ROW_MARKS] ? "  allowed" : "");
    }
    if (tally->unlisted)
        printf("%14llu  others\n", (lit_number)tally->unlisted);
}

static void lit_print_summary(lit_totals test, lit_totals control)
{
    printf("  %llu/%llu broken, %llu of %llu iterations\n", test.broken_runs, test.runs, test.broken, test.iterations);
    if (control.runs)
        printf("  control: %llu of %llu iterations%s\n", control.broken, control.iterations,
               control.broken || test.broken ? "" : ", no evidence on this machine");
    if (lit.cores < lit.program->threads)
        printf("  more threads (%u) than cores (%u)\n", lit.program->threads, lit.cores);
    lit_print_best(&lit.record->tuner, stdout, "  provoked by: ");
    if (test.lost > 0)
        printf("  cut short: a run was killed by signal %d\n", test.lost);
    else if (test.lost)
        puts("  cut short: a run stalled");
}

static void lit_print_end(size_t number, int lost)
{
    lit_print_best(&lit.record->tuner, lit_raw, "litmus-best ");
    if (lost)
        fprintf(lit_raw, "litmus-lost %zu %d .\n", number, lost > 0 ? lost : 0);
    else
        fprintf(lit_raw, "litmus-done %zu .\n", number);
}
