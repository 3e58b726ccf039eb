/* <litmus.h>: what a program may tell litmus. With any other compiler it builds and runs as it is. */
#ifndef LITMUS_H
#define LITMUS_H

#ifdef __LITMUS__
#include <litmus-operations.h>
#elif !defined(__cplusplus)
/* OPERATIONS */
#endif

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#ifdef __cplusplus
extern "C" {
#endif

/* litmus knows these three by name, and never runs their bodies. */
void __litmus_assume(int holds);
unsigned __litmus_choose(unsigned count);
void __litmus_observe(const char *name, uint64_t value);

#ifdef __clang__
#define LITMUS_HOOK __attribute__((weak, noinline, used))
#else
#define LITMUS_HOOK __attribute__((weak, noipa, used))
#endif

LITMUS_HOOK void __litmus_assume(int holds)
{
    if (!holds) {
        fputs("\nlitmus_assume: false\n", stderr);
        _Exit(0);
    }
}

LITMUS_HOOK unsigned __litmus_choose(unsigned count)
{
    unsigned drawn = 0;
    __litmus_assume(count > 0);
    return getrandom(&drawn, sizeof drawn, 0) > 0 ? drawn % count : 0;
}

LITMUS_HOOK void __litmus_observe(const char *name, uint64_t value)
{
    fprintf(stderr, "litmus_observe: %s=%llu\n", name, (unsigned long long)value);
}

#undef LITMUS_HOOK

#ifdef __cplusplus
}
#endif

/* An execution in which the condition is false does not count. */
#define litmus_assume(condition) __litmus_assume((condition) ? 1 : 0)
/* Any number from 0 to count - 1. Each is explored. */
#define litmus_choose(count) __litmus_choose(count)
/* Makes a value part of the execution's outcome, under a name. */
#define litmus_observe(name, value) __litmus_observe(name, (uint64_t)(value))

#endif
