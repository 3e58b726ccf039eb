/* Prints what the machine is, and what about it would spoil a measurement. It needs platform.h. */

/* Tests point this at a made-up tree. */
#ifndef BENCH_CPU_FILES
#define BENCH_CPU_FILES "/sys/devices/system/cpu"
#endif

static void print_governor(int cpu)
{
    char path[512], text[64];
    snprintf(path, sizeof path, "%s/cpu%d/cpufreq/scaling_governor", BENCH_CPU_FILES, cpu);
    lit_read_file(path, text, sizeof text);
    printf("governor\t%.*s\n", (int)strcspn(text, "\n"), text);
}

static void print_turbo(const char *path, char off)
{
    char text[8];
    if (lit_read_file(path, text, sizeof text)[0] && text[0] != off)
        printf("turbo\t%s\t%c\n", path, off);
}

/* How many other tasks want a CPU now. The load average would remember our own compilers. */
static double load(void)
{
    const struct timespec pause = {0, 10000000};
    const int looks = 10;
    int others = 0;
    for (int look = 0; look < looks; look++) {
        char text[128];
        int running;
        nanosleep(&pause, NULL);
        if (sscanf(lit_read_file("/proc/loadavg", text, sizeof text), "%*s %*s %*s %d", &running) == 1 && running)
            others += running - 1;
    }
    return (double)others / looks;
}

int main(void)
{
    static lit_cpus cpus;
    lit_find_cpus(&cpus);
    lit_describe(&cpus);
    for (int i = 0; i < cpus.count; i++) {
        const lit_cpu *cpu = &cpus.cpu[i];
        printf("cpu\t%d\t%d\t%d\t%d\n", cpu->id, cpu->core, cpu->socket, cpu->node);
        print_governor(cpu->id);
    }
    print_turbo(BENCH_CPU_FILES "/intel_pstate/no_turbo", '1');
    print_turbo(BENCH_CPU_FILES "/cpufreq/boost", '0');
    printf("load\t%.1f\nend\n", load());
    return 0;
}
