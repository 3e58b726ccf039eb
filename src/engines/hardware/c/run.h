/* One run. It is a process of its own, except on Windows, which cannot fork. */

/* Ends the run with a fault that no thread can carry on from. */
void lit_fail(unsigned fault)
{
    lit.record->fault = 1u << fault;
    lit_end(LIT_FAULTED);
}

static int lit_is_read_only(const void *address)
{
    return (uintptr_t)address - (uintptr_t)lit.arena.fresh_memory < lit.arena.fresh_size;
}

/* Tells whoever listens, once a second, that the machine is still at work. */
static void lit_say_alive(void)
{
    static uint64_t said;
    if (!said)
        said = lit_now();
    if (lit_raw == stdout && lit_now() - said > LIT_SECOND) {
        said = lit_now();
        if (puts("litmus-alive") < 0 || fflush(stdout) != 0)
            lit_die("cannot write the results");
    }
}

#ifdef _WIN32
static void lit_end(uint64_t ending)
{
    lit.record->ending = ending;
    Sleep(INFINITE);
}

static void lit_show_life(void) { lit_say_alive(); }

static LONG WINAPI lit_on_fault(EXCEPTION_POINTERS *fault)
{
    const EXCEPTION_RECORD *what = fault->ExceptionRecord;
    if (what->ExceptionCode == EXCEPTION_ACCESS_VIOLATION && lit_is_read_only((void *)what->ExceptionInformation[1]))
        lit_fail(LIT_READ_ONLY);
    return EXCEPTION_CONTINUE_SEARCH;
}

static int lit_run_apart(lit_sighting *seen)
{
    SetUnhandledExceptionFilter(lit_on_fault);
    lit_watch(seen);
    for (unsigned w = 0; w < lit.workers; w++) {
        TerminateThread(lit.worker[w].handle, 0);
        lit_join(lit.worker[w].handle);
        CloseHandle(lit.worker[w].handle);
    }
    memset(lit.signals, 0, lit.workers * sizeof *lit.signals);
    return 0;
}
#else
static pid_t lit_parent;

static void lit_end(uint64_t ending)
{
    lit.record->ending = ending;
    _exit(0);
}

/* A run does not outlive the program, however that was killed. */
static void lit_show_life(void)
{
    if (getppid() != lit_parent)
        _exit(3);
    lit_say_alive();
}

static void lit_on_fault(int number, siginfo_t *fault, void *context)
{
    (void)context;
    if (lit_is_read_only(fault->si_addr))
        lit_fail(LIT_READ_ONLY);
    signal(number, SIG_DFL);
    raise(number);
}

static void lit_catch_signals(void)
{
    struct sigaction action;
    struct rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    memset(&action, 0, sizeof action);
    action.sa_flags = SA_RESTART;
    action.sa_handler = lit_on_nudge;
    sigaction(SIGURG, &action, NULL);
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = lit_on_fault;
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
}

/* Returns the signal that killed the run, or 0. */
static int lit_run_apart(lit_sighting *seen)
{
    int status;
    lit_parent = getpid();
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child < 0)
        lit_die("cannot start a run");
    if (child == 0) {
        lit_catch_signals();
        lit_watch(seen);
        _exit(0);
    }
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            lit_die("cannot wait for a run");
    /* It has said why. */
    if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
        _exit(3);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}
#endif

/* Gets everything ready for the runs of one program. */
static void lit_set_up(lit_block **blocks, const lit_program *program)
{
    size_t threads = program->threads, slots = program->slots, words = 2 * (1 + (size_t)program->values) + slots;
    lit.program = program;
    lit.cores = (unsigned)lit_min(threads, (unsigned)lit.cpus->usable);
    lit.workers = program->loops ? program->threads : lit.cores;
    lit.crowded = lit.workers > lit.cores;
    lit_make_arena(&lit.arena, blocks, program);
    lit.record->size = 1;
    lit.order = lit_allocate(blocks, 3 * threads * sizeof *lit.order, 0);
    lit.worker_of = lit.order + threads;
    lit.chosen = lit.worker_of + threads;
    lit.out = lit_allocate(blocks, threads * sizeof *lit.out, 0);
    for (size_t t = 0; t < threads; t++)
        lit.out[t] = lit_allocate(blocks, lit.arena.instances * slots * sizeof(uint64_t), 1);
    lit.drag = lit_allocate(blocks, 1, 0);
    lit.signals = lit_allocate(blocks, lit.workers * sizeof *lit.signals, 0);
    lit.worker = lit_allocate(blocks, lit.workers * sizeof *lit.worker, 0);
    for (unsigned w = 0; w < lit.workers; w++) {
        lit_worker *worker = &lit.worker[w];
        worker->own = &lit.signals[w];
        worker->tally = lit_new_tally(blocks, program);
        worker->key = lit_allocate(blocks, words * sizeof(uint64_t) + threads * sizeof(unsigned), 0);
        worker->threads = (unsigned *)(worker->key + words);
    }
}

/* A thread that has faulted may leave the others waiting. Returns that fault, or else the hang. */
static uint64_t lit_cause_of_hang(void)
{
    for (size_t i = 0; i < lit.arena.instances; i++)
        if (lit_faults_of(i))
            return lit_faults_of(i);
    return 1u << LIT_HANG;
}

/* Makes one run and counts it in `tally`. Returns 0, the signal that killed it, or -1 if it stalled. */
static int lit_run(lit_sighting *seen, lit_tally *tally)
{
    const lit_program *program = lit.program;
    lit_record *record = lit.record;
    record->ending = LIT_RUNNING;
    record->iterations = 0;
    for (unsigned w = 0; w < lit.workers; w++)
        lit.signals[w].random = lit_random(&record->random);
    for (unsigned t = 0; t < program->threads; t++)
        memset(lit.out[t], 0, sizeof(uint64_t) * lit.arena.instances * program->slots);
    int killer = lit_run_apart(seen);
    if (killer || record->ending == LIT_RUNNING || record->ending == LIT_STALLED)
        return killer ? killer : -1;
    for (unsigned w = 0; w < lit.workers; w++)
        lit_tally_move(tally, lit.worker[w].tally, program);
    if (record->ending != LIT_FINISHED) {
        uint64_t *key = lit.worker[0].key;
        memset(key, 0, (1 + (size_t)program->values) * sizeof *key);
        key[0] = record->ending == LIT_FAULTED ? record->fault : lit_cause_of_hang();
        lit_tally_add(tally, program, key, 1);
        record->iterations++;
    }
    return 0;
}
