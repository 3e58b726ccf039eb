/*
 * Runs a user's program many times, each in a process group of its own, and tells how each ended.
 *
 * The program is the file that --file names. Or else it follows this executable in one file, which ends
 * with its size in 8 bytes.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define LIT_TAIL 2048
#define LIT_MOST_DATA ((rlim_t)4 << 30)

static struct {
    uint64_t runs, iterations;
    double time, hang_time;
    const char *file, *libraries;
    /* The runner's words and then the program's, and where the program's own start. */
    char **words;
    int runner, count;
    FILE *record;
    volatile pid_t child;
} lit;

/* What one execution printed: its end, and the line that it is in. */
typedef struct {
    char tail[2 * LIT_TAIL], line[512];
    size_t kept, length;
    int discarded;
} lit_output;

static void lit_print_bytes(const char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fprintf(lit.record, "%02x", (unsigned char)bytes[i]);
    fputs(" .\n", lit.record);
}

static void lit_hear(lit_output *output, char letter)
{
    if (output->kept == sizeof output->tail) {
        memmove(output->tail, output->tail + LIT_TAIL, LIT_TAIL);
        output->kept = LIT_TAIL;
    }
    output->tail[output->kept++] = letter;
    if (letter != '\n') {
        /* What <litmus.h> prints may follow any amount of the program's own text. */
        if (output->length == sizeof output->line) {
            output->length /= 2;
            memmove(output->line, output->line + output->length, output->length);
        }
        output->line[output->length++] = letter;
        return;
    }
    static const char observed[] = "litmus_observe: ", assumed[] = "litmus_assume: false";
    const char *found = memmem(output->line, output->length, observed, sizeof observed - 1);
    if (found) {
        found += sizeof observed - 1;
        fputs("litmus-observed ", lit.record);
        lit_print_bytes(found, (size_t)(output->line + output->length - found));
    }
    output->discarded |= memmem(output->line, output->length, assumed, sizeof assumed - 1) != NULL;
    output->length = 0;
}

/* Takes what is in the pipe now. Returns what read() does. */
static ssize_t lit_listen(int pipe, lit_output *output)
{
    char bytes[4096];
    ssize_t count = read(pipe, bytes, sizeof bytes);
    for (ssize_t i = 0; i < count; i++)
        lit_hear(output, bytes[i]);
    return count;
}

/* Ends the program's group, and then whatever has left that group and so become our child. */
static void lit_sweep(void)
{
    if (lit.child)
        kill(-lit.child, SIGKILL);
    lit.child = 0;
    while (waitpid(-1, NULL, WNOHANG) >= 0) {
        char list[4096], *rest = list;
        int file = open("/proc/thread-self/children", O_RDONLY);
        ssize_t length = read(file, list, sizeof list - 1);
        close(file);
        if (length < 0)
            return;
        list[length] = 0;
        for (long child; (child = strtol(rest, &rest, 10)) > 0 && *rest == ' ';)
            kill((pid_t)child, SIGKILL);
        sched_yield();
    }
}

static void lit_on_signal(int signal)
{
    if (signal == SIGCHLD)
        return;
    lit_sweep();
    _exit(3);
}

/* It returns only if the program cannot be started. An emulator cannot start one by itself. */
static void lit_become_program(int output, int emulated)
{
    struct rlimit no_core = {0, 0}, data;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &no_core);
    if (getrlimit(RLIMIT_DATA, &data) == 0 && data.rlim_cur > LIT_MOST_DATA) {
        data.rlim_cur = LIT_MOST_DATA;
        setrlimit(RLIMIT_DATA, &data);
    }
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), 0);
    dup2(output, 1);
    dup2(output, 2);
    if (emulated && lit.runner) {
        lit.words[lit.runner] = (char *)lit.file;
        execvp(lit.words[0], lit.words);
    }
    execv(lit.file, lit.words + lit.runner);
}

/* One execution. Returns how it ended, as the record has it. */
static const char *lit_execute(int emulated)
{
    static lit_output output;
    int printed[2], refused[2], cause;
    sigset_t none;
    sigemptyset(&none);
    memset(&output, 0, sizeof output);
    if (pipe2(printed, O_CLOEXEC) || pipe2(refused, O_CLOEXEC) || fflush(lit.record) || (lit.child = fork()) < 0) {
        lit.child = 0;
        lit_die("cannot start a run");
    }
    if (lit.child == 0) {
        lit_become_program(printed[1], emulated);
        cause = errno;
        _exit(write(refused[1], &cause, sizeof cause) < 0);
    }
    close(printed[1]);
    close(refused[1]);
    if (read(refused[0], &cause, sizeof cause) > 0) {
        errno = cause;
        lit_die(cause == ENOENT ? "cannot start the program, or the loader that it names" : "cannot start the program");
    }
    close(refused[0]);
    fcntl(printed[0], F_SETFL, O_NONBLOCK);

    struct pollfd watched = {printed[0], POLLIN, 0};
    siginfo_t ended;
    for (uint64_t started = lit_now();;) {
        struct timespec pause = {0, 20000000};
        /* It stays unreaped, so that its number is still that of its group. */
        ended.si_pid = 0;
        waitid(P_PID, (id_t)lit.child, &ended, WEXITED | WNOHANG | WNOWAIT);
        if (ended.si_pid || (double)(lit_now() - started) > lit.hang_time * 1e9)
            break;
        if (ppoll(&watched, 1, &pause, &none) > 0 && lit_listen(printed[0], &output) == 0)
            watched.fd = -1;
    }
    lit_sweep();
    while (lit_listen(printed[0], &output) > 0) {}
    close(printed[0]);

    int code = ended.si_pid ? ended.si_status : (int)(lit.hang_time * 1000);
    const char *how = output.discarded ? "discarded"
        : !ended.si_pid ? "hung"
        : ended.si_code != CLD_EXITED ? "killed"
        : code ? "exited" : "passed";
    size_t shown = output.discarded || *how == 'p' ? 0 : output.kept < LIT_TAIL ? output.kept : LIT_TAIL;
    fprintf(lit.record, "litmus-ended %s %d ", how, code);
    lit_print_bytes(output.tail + output.kept - shown, shown);
    return how;
}

/* Copies the program out of this executable, to a file that has no name and so cannot be left behind. */
static const char *lit_unpack(const char *own)
{
    static char path[40];
    unsigned char bytes[4096];
    uint64_t size;
    int from = open(own, O_RDONLY | O_CLOEXEC), to = (int)syscall(SYS_memfd_create, "program", 0);
    if (from < 0 || to < 0 || lseek(from, -8, SEEK_END) < 0 || read(from, &size, 8) != 8
        || lseek(from, -8 - (off_t)size, SEEK_END) < 0)
        lit_die("cannot unpack the program");
    for (ssize_t count; size; size -= (uint64_t)count)
        if ((count = read(from, bytes, size < sizeof bytes ? size : sizeof bytes)) <= 0 || write(to, bytes, (size_t)count) != count)
            lit_die("cannot unpack the program");
    snprintf(path, sizeof path, "/proc/self/fd/%d", to);
    return path;
}

static void lit_read_options(int argc, char **argv)
{
    lit.record = stdout;
    lit.words = calloc((size_t)argc + 1, sizeof *lit.words);
    for (int i = 1; i < argc; i += 2) {
        const char *name = argv[i];
        char *value = argv[i + 1], *end = "";
        if (!value)
            end = "?";
        else if (!strcmp(name, "--runs"))
            lit.runs = strtoull(value, &end, 10);
        else if (!strcmp(name, "--iterations"))
            lit.iterations = strtoull(value, &end, 10);
        else if (!strcmp(name, "--time"))
            lit.time = strtod(value, &end);
        else if (!strcmp(name, "--hang-time"))
            lit.hang_time = strtod(value, &end);
        else if (!strcmp(name, "--file"))
            lit.file = value;
        else if (!strcmp(name, "--libraries"))
            lit.libraries = value;
        else if (!strcmp(name, "--runner") && lit.count == lit.runner)
            lit.words[lit.count++] = value, lit.runner++;
        else if (!strcmp(name, "--word"))
            lit.words[lit.count++] = value;
        else if (!strcmp(name, "--record") && strcmp(value, "-") && !(lit.record = fopen(value, "ae")))
            lit_die(value);
        else if (strcmp(name, "--record") && strcmp(name, "--seed"))
            end = "?";
        if (*end) {
            fprintf(stderr, "%s: the options are --runs N, --time SECONDS, --iterations N and --hang-time SECONDS\n", name);
            exit(2);
        }
    }
}

int main(int argc, char **argv)
{
    static lit_cpus cpus;
    static const int caught[] = {SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    struct sigaction action = {.sa_handler = lit_on_signal};
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < sizeof caught / sizeof *caught; i++) {
        sigaddset(&blocked, caught[i]);
        sigaction(caught[i], &action, NULL);
    }
    /* They arrive only while a program is waited for. */
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    lit_read_options(argc, argv);
    lit.file = lit.file ? lit.file : lit_unpack(argv[0]);
    if (lit.libraries)
        setenv("QEMU_LD_PREFIX", lit.libraries, 0);
    lit_find_cpus(&cpus);
    lit_describe_to(lit.record, &cpus);
    /* It tells one record from another. */
    fprintf(lit.record, "litmus-began %llu\n", (unsigned long long)lit_now());
    fprintf(lit.record, "litmus-runs %llu .\n", (unsigned long long)lit.runs);

    int emulated = lit_emulator() != NULL, hung = 0;
    uint64_t runs = 0, broken_runs = 0, most = lit.iterations ? lit.iterations : lit.time > 0 ? UINT64_MAX : 1;
    /* Each hang takes its whole time, so the first is the last. */
    for (; runs < lit.runs && !hung; runs++) {
        uint64_t started = lit_now(), done = 0;
        int broken = 0;
        do {
            const char *how = lit_execute(emulated);
            hung = !strcmp(how, "hung");
            broken |= strcmp(how, "passed") && strcmp(how, "discarded");
        } while (!hung && ++done < most && !(lit.time > 0 && (double)(lit_now() - started) >= lit.time * 1e9 / (double)lit.runs));
        broken_runs += (uint64_t)broken;
        fprintf(lit.record, "litmus-run %llu .\n", (unsigned long long)(lit_now() - started));
    }
    fputs("litmus-done .\n", lit.record);
    if (fflush(lit.record))
        lit_die("cannot write the results");
    if (lit.record == stdout)
        return 0;
    printf("%llu/%llu broken%s\n", (unsigned long long)broken_runs, (unsigned long long)runs, emulated ? ", emulated" : "");
    return broken_runs > 0;
}
