/* Prints what machine this is, and whether it is a real one. It needs platform.h. */
#ifndef LIT_DESCRIBE_H
#define LIT_DESCRIBE_H

#if defined(__x86_64__) && !defined(_WIN32)
#include <cpuid.h>
#endif

#define LIT_TEXT 256

/* Copies the value of the first line of /proc/cpuinfo that has this key. Returns 0 if there is none. */
static inline int lit_cpuinfo(const char *key, char value[LIT_TEXT])
{
    char line[LIT_TEXT];
    FILE *file = fopen("/proc/cpuinfo", "r");
    value[0] = '\0';
    while (file && !value[0] && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            sscanf(line + strlen(key), " : %255[^\n]", value);
    if (file)
        fclose(file);
    return value[0] != '\0';
}

static inline int lit_cpuinfo_is_zero(const char *key)
{
    char value[LIT_TEXT];
    return lit_cpuinfo(key, value) && strtol(value, NULL, 0) == 0;
}

/*
 * Apple's hypervisor may name no maker and no part, and its guests have the real cores' 24 MHz timer.
 * QEMU's max CPU names no maker either, but its part is 'Q', and its timer is another.
 */
static inline int lit_is_apple_guest(void)
{
    char speed[LIT_TEXT];
    return lit_cpuinfo_is_zero("CPU implementer") && lit_cpuinfo_is_zero("CPU part")
           && lit_cpuinfo("BogoMIPS", speed) && strcmp(speed, "48.00") == 0;
}

static inline void lit_cpu_name(char name[LIT_TEXT])
{
    char maker[LIT_TEXT], part[LIT_TEXT];
#if defined(__APPLE__) || defined(__FreeBSD__)
    size_t size = LIT_TEXT;
    if (!sysctlbyname("machdep.cpu.brand_string", name, &size, NULL, 0)
        || !sysctlbyname("hw.model", name, &size, NULL, 0))
        return;
#endif
    if (lit_is_apple_guest())
        snprintf(name, LIT_TEXT, "Apple Silicon, in a virtual machine");
    else if (lit_cpuinfo("CPU implementer", maker) && lit_cpuinfo("CPU part", part))
        snprintf(name, LIT_TEXT, "Arm implementer %.16s part %.16s", maker, part);
    else if (!lit_cpuinfo("model name", name) && !lit_cpuinfo("uarch", name) && !lit_cpuinfo("isa", name))
        snprintf(name, LIT_TEXT, "%s", getenv("PROCESSOR_IDENTIFIER") ? getenv("PROCESSOR_IDENTIFIER") : "unknown CPU");
}

#ifdef __linux__
/* An emulator of one process fakes /proc/self, but not the same files under /proc/thread-self. */
static inline const char *lit_process_emulator(void)
{
    char seen[1024] = "", real[1024] = "", kernel[LIT_TEXT];
    struct utsname system;
    if (readlink("/proc/self/exe", seen, sizeof seen - 1) > 0
        && readlink("/proc/thread-self/exe", real, sizeof real - 1) > 0 && strcmp(seen, real) != 0)
        return strstr(real, "qemu") ? "qemu-user" : "a binary translator";
    if (uname(&system) == 0 && lit_read_file("/proc/sys/kernel/arch", kernel, sizeof kernel)[0]
        && strncmp(kernel, system.machine, strlen(system.machine)) != 0)
        return "a binary translator";
#ifdef __x86_64__
    if (lit_cpuinfo("CPU implementer", kernel) || (lit_cpuinfo("vendor_id", kernel) && strstr(kernel, "Apple")))
        return "a binary translator";
#else
    if (lit_cpuinfo("vendor_id", kernel))
        return "a binary translator";
#endif
    return NULL;
}

/* A virtual machine on real cores passes their maker on, but for Apple's. One on emulated cores has none to pass. */
static inline const char *lit_system_emulator(void)
{
    char board[LIT_TEXT], text[LIT_TEXT];
    lit_read_file("/proc/device-tree/compatible", board, sizeof board);
    if (strstr(board, "spike"))
        return "Spike";
    if ((lit_cpuinfo("uarch", text) && strstr(text, "qemu"))
        || (lit_cpuinfo_is_zero("CPU implementer") && !lit_is_apple_guest())
        || (strstr(board, "riscv-virtio") && (!lit_cpuinfo("mvendorid", text) || strtol(text, NULL, 0) == 0)))
        return "QEMU";
    return NULL;
}
#endif

/* The name of the emulator that runs this program, or NULL if none gives itself away. */
static inline const char *lit_emulator(void)
{
#if defined(__linux__)
    if (lit_process_emulator())
        return lit_process_emulator();
    if (lit_system_emulator())
        return lit_system_emulator();
#elif defined(__APPLE__)
    int translated = 0;
    size_t size = sizeof translated;
    if (sysctlbyname("sysctl.proc_translated", &translated, &size, NULL, 0) == 0 && translated)
        return "Rosetta";
#elif defined(_M_X64)
    if (getenv("PROCESSOR_IDENTIFIER") && strstr(getenv("PROCESSOR_IDENTIFIER"), "ARM"))
        return "Windows on Arm";
#endif
#if defined(__x86_64__) && !defined(_WIN32)
    unsigned leaves, hypervisor[3];
    __cpuid(0x40000000, leaves, hypervisor[0], hypervisor[1], hypervisor[2]);
    if (memcmp(hypervisor, "TCGTCGTCGTCG", sizeof hypervisor) == 0)
        return "QEMU";
#endif
    return NULL;
}

static inline void lit_print_field(FILE *to, const char *text)
{
    fputc('\t', to);
    for (; *text; text++)
        fputc(*text == '\t' || *text == '\n' ? ' ' : *text, to);
}

/* Prints one line, with tabs between: litmus-machine, usable CPUs, CPU, kernel, emulator or "-". */
static inline void lit_describe_to(FILE *to, const lit_cpus *cpus)
{
    char cpu[LIT_TEXT], kernel[LIT_TEXT] = "Windows";
    const char *emulator = lit_emulator();
#ifndef _WIN32
    struct utsname system;
    uname(&system);
    snprintf(kernel, sizeof kernel, "%.64s %.64s %.64s", system.sysname, system.release, system.machine);
#endif
    lit_cpu_name(cpu);
    fprintf(to, "litmus-machine\t%d", cpus->usable);
    lit_print_field(to, cpu);
    lit_print_field(to, kernel);
    lit_print_field(to, emulator ? emulator : "-");
    fputc('\n', to);
    fflush(to);
}

static inline void lit_describe(const lit_cpus *cpus) { lit_describe_to(stdout, cpus); }

#endif
