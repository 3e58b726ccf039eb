/* All that the tests and the harness know of each other. They are compiled apart. */
#ifndef LIT_INTERFACE_H
#define LIT_INTERFACE_H

#include <stddef.h>
#include <stdint.h>

#define LIT_FORBIDDEN 1u
#define LIT_ALLOWED 2u

/* The bit of each fault. */
enum { LIT_ASSERTION, LIT_INDEX, LIT_DIVISION, LIT_SHIFT, LIT_READ_ONLY, LIT_BAD_ADDRESS, LIT_HANG, LIT_FAULTS };

/* A thread of a test. It leaves its observed locals after out[0], and there any faults, a bit for each. */
typedef void lit_body(void *const *locations, uint64_t *out);

typedef struct {
    size_t size;
    int read_only;
} lit_location;

/* An observed value: out[slot] of a thread, or of `final` when `thread` is the number of threads. */
typedef struct {
    const char *name;
    unsigned thread, slot;
} lit_value;

typedef struct {
    unsigned threads, locations, values;
    /* The length of the longest `out`, at least 1. */
    unsigned slots;
    /* Whether a thread may wait for another. */
    int loops;
    lit_body *const *thread;
    const lit_location *location;
    const lit_value *value;
    /* Its `out` is NULL. */
    lit_body *init;
    /* NULL if no location is observed. */
    lit_body *final;
    /* LIT_FORBIDDEN and LIT_ALLOWED. */
    unsigned (*judge)(const uint64_t *values);
    /* Which of the two is worth provoking. */
    unsigned sought;
} lit_program;

typedef struct {
    const char *name;
    /* The control is the test with its ordering removed. It may be NULL. */
    const lit_program *test, *control;
} lit_case;

/* A condition never fails, even where it divides by zero. */
static inline uint64_t lit_quotient(uint64_t a, uint64_t b) { return b ? a / b : 0; }
static inline uint64_t lit_remainder(uint64_t a, uint64_t b) { return b ? a % b : a; }

int lit_main(int argc, char **argv, const lit_case *cases, size_t count);

#endif
