/*
 * What a program that measures a machine needs of its system: clocks, threads, the CPUs that it may
 * use, and pinning. For Linux, FreeBSD, macOS and Windows. Include it before any other header.
 */
#ifndef LIT_PLATFORM_H
#define LIT_PLATFORM_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE 1
#endif
#ifndef _CRT_SECURE_NO_WARNINGS
#define _CRT_SECURE_NO_WARNINGS 1
#endif

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#include <intrin.h>
#include <process.h>
#else
#include <pthread.h>
#include <sched.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>
#endif
#ifdef __FreeBSD__
#include <sys/param.h>
#include <sys/cpuset.h>
#endif
#if defined(__FreeBSD__) || defined(__APPLE__)
#include <sys/sysctl.h>
#endif
#ifdef __APPLE__
#include <mach/mach.h>
#endif

/* This text is pasted into programs that use only some of it. */
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wunused-function"
#endif

#define LIT_MAX_CPUS 1024

/* Ends the program because the machine failed it. */
static inline void lit_die(const char *what)
{
    perror(what);
    _Exit(3);
}

/* Nanoseconds, from some fixed moment. */
static inline uint64_t lit_now(void)
{
#ifdef _WIN32
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return (uint64_t)((double)count.QuadPart * 1e9 / (double)rate.QuadPart);
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
#endif
}

#ifdef _WIN32
typedef HANDLE lit_thread;

static inline lit_thread lit_start(void *(*body)(void *), void *argument)
{
    lit_thread thread = CreateThread(NULL, 0, (LPTHREAD_START_ROUTINE)(void (*)(void))body, argument, 0, NULL);
    if (!thread)
        lit_die("cannot start a thread");
    return thread;
}

static inline void lit_join(lit_thread thread) { WaitForSingleObject(thread, INFINITE); }
static inline void lit_yield(void) { SwitchToThread(); }
#else
typedef pthread_t lit_thread;

static inline lit_thread lit_start(void *(*body)(void *), void *argument)
{
    lit_thread thread;
    if (pthread_create(&thread, NULL, body, argument) != 0)
        lit_die("cannot start a thread");
    return thread;
}

static inline void lit_join(lit_thread thread) { pthread_join(thread, NULL); }
static inline void lit_yield(void) { sched_yield(); }
#endif

/* The nanoseconds for which a live thread has really run. */
static inline uint64_t lit_cpu_time(lit_thread thread)
{
#if defined(_WIN32)
    FILETIME created, ended, kernel, user;
    if (!GetThreadTimes(thread, &created, &ended, &kernel, &user))
        return 0;
    return ((uint64_t)user.dwHighDateTime << 32 | user.dwLowDateTime) * 100;
#elif defined(__APPLE__)
    thread_basic_info_data_t info = {0};
    mach_msg_type_number_t size = THREAD_BASIC_INFO_COUNT;
    if (thread_info(pthread_mach_thread_np(thread), THREAD_BASIC_INFO, (thread_info_t)&info, &size) != 0)
        return 0;
    return ((uint64_t)info.user_time.seconds * 1000000u + (uint64_t)info.user_time.microseconds) * 1000u;
#else
    clockid_t clock;
    struct timespec used;
    if (pthread_getcpuclockid(thread, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return 0;
    return (uint64_t)used.tv_sec * 1000000000u + (uint64_t)used.tv_nsec;
#endif
}

/* Reads the start of a file as a string. It is empty if the file cannot be read. */
static inline char *lit_read_file(const char *path, char *text, size_t size)
{
    FILE *file = fopen(path, "r");
    text[file ? fread(text, 1, size - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    return text;
}

typedef struct {
    int id;
    /* CPUs share a core, a cluster, a socket or a NUMA node when these are equal. */
    int core, cluster, socket, node;
} lit_cpu;

typedef struct {
    /* The CPUs of the affinity mask. */
    int count;
    lit_cpu cpu[LIT_MAX_CPUS];
    /* How many of them the cgroup quota lets run at once. */
    int usable;
} lit_cpus;

/* The first number in one of Linux's files about a CPU. */
static inline int lit_cpu_number(int cpu, const char *file, int otherwise)
{
    char path[128], text[32];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/%s", cpu, file);
    return lit_read_file(path, text, sizeof text)[0] ? atoi(text) : otherwise;
}

static inline void lit_add_cpu(lit_cpus *cpus, int id)
{
    lit_cpu *cpu = &cpus->cpu[cpus->count++];
    cpu->id = id;
    cpu->core = lit_cpu_number(id, "topology/thread_siblings_list", id);
    cpu->cluster = lit_cpu_number(id, "topology/cluster_cpus_list", cpu->core);
    /* Where each core is its own cluster, the last-level cache tells more. */
    if (cpu->cluster == cpu->core && lit_cpu_number(id, "cache/index3/level", 0))
        cpu->cluster = lit_cpu_number(id, "cache/index3/shared_cpu_list", cpu->core);
    cpu->socket = lit_cpu_number(id, "topology/physical_package_id", 0);
    cpu->node = 0;
#ifdef __linux__
    for (int node = 0, found = 0; node < 64 && !found; node++) {
        char path[64];
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/node%d", id, node);
        found = access(path, F_OK) == 0;
        cpu->node = found ? node : 0;
    }
#endif
}

/* The whole CPUs, but at least one, that the quota of one cgroup is worth. */
static inline int lit_cgroup_quota(const char *root, const char *group)
{
    char path[1024], text[64];
    double quota = 0, period = 0;
    snprintf(path, sizeof path, "%s%.700s/cpu.max", root, group);
    if (sscanf(lit_read_file(path, text, sizeof text), "%lf %lf", &quota, &period) != 2) {
        snprintf(path, sizeof path, "%s/cpu%.700s/cpu.cfs_quota_us", root, group);
        quota = atof(lit_read_file(path, text, sizeof text));
        snprintf(path, sizeof path, "%s/cpu%.700s/cpu.cfs_period_us", root, group);
        period = atof(lit_read_file(path, text, sizeof text));
    }
    if (quota <= 0 || period <= 0 || quota / period >= LIT_MAX_CPUS)
        return LIT_MAX_CPUS;
    return quota < period ? 1 : (int)(quota / period);
}

/* The tightest quota of the cgroups in `membership` (as in /proc/self/cgroup) and of their parents. */
static inline int lit_quota(const char *root, char *membership)
{
    int least = lit_cgroup_quota(root, "");
    for (char *line = strtok(membership, "\n"); line; line = strtok(NULL, "\n")) {
        char *group = strchr(line, '/');
        if (!group || !(strstr(line, "::") || strstr(line, "cpu,") || strstr(line, "cpu:")))
            continue;
        for (; *group; *strrchr(group, '/') = '\0') {
            int quota = lit_cgroup_quota(root, group);
            least = quota < least ? quota : least;
        }
    }
    return least;
}

/* Call it before pinning anything. */
static inline void lit_find_cpus(lit_cpus *cpus)
{
    char membership[4096];
    int quota = lit_quota("/sys/fs/cgroup", lit_read_file("/proc/self/cgroup", membership, sizeof membership));
    cpus->count = 0;
#if defined(__linux__)
    cpu_set_t mask;
    if (sched_getaffinity(0, sizeof mask, &mask) == 0)
        for (int id = 0; id < CPU_SETSIZE && id < LIT_MAX_CPUS; id++)
            if (CPU_ISSET(id, &mask))
                lit_add_cpu(cpus, id);
#elif defined(__FreeBSD__)
    cpuset_t mask;
    if (cpuset_getaffinity(CPU_LEVEL_WHICH, CPU_WHICH_PID, -1, sizeof mask, &mask) == 0)
        for (int id = 0; id < CPU_SETSIZE && id < LIT_MAX_CPUS; id++)
            if (CPU_ISSET(id, &mask))
                lit_add_cpu(cpus, id);
#elif defined(_WIN32)
    DWORD_PTR mask, all;
    if (GetProcessAffinityMask(GetCurrentProcess(), &mask, &all))
        for (int id = 0; id < 64; id++)
            if (mask >> id & 1)
                lit_add_cpu(cpus, id);
#endif
#ifndef _WIN32
    if (cpus->count == 0)
        for (int id = 0; id < sysconf(_SC_NPROCESSORS_ONLN) && id < LIT_MAX_CPUS; id++)
            lit_add_cpu(cpus, id);
#endif
    if (cpus->count == 0)
        lit_add_cpu(cpus, 0);
    cpus->usable = quota < cpus->count ? quota : cpus->count;
}

/* Keeps the calling thread on one CPU. Returns 0 if the system cannot, as macOS cannot. */
static inline int lit_pin(int id)
{
#if defined(__linux__)
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET(id, &mask);
    return sched_setaffinity(0, sizeof mask, &mask) == 0;
#elif defined(__FreeBSD__)
    cpuset_t mask;
    CPU_ZERO(&mask);
    CPU_SET(id, &mask);
    return cpuset_setaffinity(CPU_LEVEL_WHICH, CPU_WHICH_TID, -1, sizeof mask, &mask) == 0;
#elif defined(_WIN32)
    return SetThreadAffinityMask(GetCurrentThread(), (DWORD_PTR)1 << id) != 0;
#else
    (void)id;
    return 0;
#endif
}

#endif
