/* A kernel for each portable operation. BENCH_WORD, BENCH_FLAG and BENCH_BARRIER each define one. */

struct line {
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

#define BENCH_OPERATION(name, use, function, field, local, set_up)                                   \
    static void name##_prepare(void *memory) {                                                      \
        __typeof__(((struct line *)0)->field) *x = &((struct line *)memory)->field;                  \
        set_up;                                                                                      \
    }                                                                                                \
    BENCH_LOOP name##_loop(struct worker *worker, uint64_t count) {                                  \
        __typeof__(((struct line *)0)->field) *x = &((struct line *)worker->memory)->field;          \
        local v = (local)worker->state;                                                              \
        for (; count; count -= BENCH_UNROLL) {                                                       \
            BENCH_TWICE(BENCH_TWICE(BENCH_TWICE(BENCH_STEP(use, function))));                        \
        }                                                                                            \
        worker->state = v;                                                                           \
    }                                                                                                \
    static const struct kernel name = {sizeof(struct line), name##_prepare, name##_loop};

#define BENCH_WORD(name, use, operation, bits) \
    BENCH_OPERATION(name, use, lit_##operation##_u##bits, u##bits, uint##bits##_t, LIT_POKE_U##bits(x, 0))
#define BENCH_FLAG(name, use, operation) BENCH_OPERATION(name, use, lit_##operation, flag, uint32_t, lit_init_flag(x))
#define BENCH_BARRIER(name, use, operation) BENCH_OPERATION(name, use, lit_##operation, plain, uint32_t, *x = 0)
