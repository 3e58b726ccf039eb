/* A kernel for each portable operation. BENCH_WORD, BENCH_FLAG and BENCH_BARRIER each define one. */

struct bench_line {
    BENCH_APART lit_atomic_u32 u32;
    lit_atomic_u64 u64;
    lit_flag flag;
    volatile uint32_t plain;
};

/* One use of each operation on the word `x`, with `v` a local of its width. */
#define BENCH_READS(f) BENCH_KEEP(f(x))
#define BENCH_WRITES(f) f(x, v)
#define BENCH_UPDATES(f) BENCH_KEEP(f(x, 1))
#define BENCH_SWAPS(f) v += f(x, &v, v + 1)
#define BENCH_ADVANCES(f) v = f(x, v + 1)

/* The same for the flag `x`. A barrier follows a store, so that it has something to wait for. */
#define BENCH_CALLS(f) f(x)
#define BENCH_FENCES(f) *x = (uint32_t)v, f()

#define BENCH_TWICE(statement) statement; statement
#define BENCH_STEP(use, function) use(function); __asm__ volatile("" : : : "memory")

#define BENCH_FIELD(memory, field) \
    __typeof__(((struct bench_line *)0)->field) *x = &((struct bench_line *)(memory))->field

#define BENCH_OPERATION(name, use, function, field, local, set_up)             \
    static void name##_prepare(void *memory)                                   \
    {                                                                          \
        BENCH_FIELD(memory, field);                                            \
        set_up;                                                                \
    }                                                                          \
    BENCH_LOOP name##_loop(struct bench_worker *worker, uint64_t count)        \
    {                                                                          \
        BENCH_FIELD(worker->memory, field);                                    \
        local v = (local)worker->state;                                        \
        for (; count; count -= BENCH_UNROLL) {                                 \
            BENCH_TWICE(BENCH_TWICE(BENCH_TWICE(BENCH_STEP(use, function))));  \
        }                                                                      \
        worker->state = v;                                                     \
    }                                                                          \
    static const struct bench_kernel name = {sizeof(struct bench_line), name##_prepare, name##_loop};

#define BENCH_WORD(name, use, function, bits) \
    BENCH_OPERATION(name, use, function, u##bits, uint##bits##_t, LIT_POKE_U##bits(x, 0))
#define BENCH_FLAG(name, use, function) BENCH_OPERATION(name, use, function, flag, uint32_t, lit_flag_reset(x))
#define BENCH_BARRIER(name, use, function) BENCH_OPERATION(name, use, function, plain, uint32_t, *x = 0)
