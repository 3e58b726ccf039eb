/* The instances of a test, and the ways of laying their locations out over cache lines. */

#define LIT_MAX_INSTANCES 512u
#define LIT_ARENA_BYTES (256u << 10)

typedef struct {
    /* A power of two. */
    unsigned instances;
    /* For each layout, the addresses of each instance's locations. The layouts share their memory. */
    void **table[LIT_LAYOUTS];
    /* One instance as it starts. Every instance uses its read-only locations in place. */
    void **fresh;
    char *fresh_memory;
    size_t fresh_size;
} lit_arena;

/* Sizes are multiples of their alignment, so the lowest set bit of a size is alignment enough. */
static size_t lit_align(size_t offset, size_t size)
{
    return lit_round_up(offset, (size_t)lit_min(size & (0 - size), LIT_LINE));
}

/* `pitch` is the room that an instance takes when each location has lines of its own. */
static void lit_lay_out(lit_arena *arena, const lit_program *program, unsigned layout, char *memory, size_t pitch)
{
    unsigned slot[LIT_MAX_INSTANCES] = {0};
    uint64_t random = 0;
    size_t offset = 0;
    lit_shuffle(&random, slot, arena->instances);
    for (unsigned l = 0; l < program->locations; l++) {
        size_t size = program->location[l].size, room = lit_round_up(size, LIT_LINE);
        offset = lit_align(offset, size);
        for (size_t i = 0; i < arena->instances; i++) {
            size_t place = layout == LIT_SCATTERED ? slot[(i + 97 * l) % arena->instances] : i;
            size_t at = layout == LIT_SAME_LINE ? i * pitch + offset
                      : offset * arena->instances + place * (layout == LIT_DENSE ? size : room);
            void *address = program->location[l].read_only ? arena->fresh[l] : memory + at;
            arena->table[layout][i * program->locations + l] = address;
        }
        offset += layout == LIT_SAME_LINE ? size : room;
    }
}

static void lit_make_arena(lit_arena *arena, lit_block **blocks, const lit_program *program)
{
    size_t pitch = 0;
    for (unsigned l = 0; l < program->locations; l++)
        pitch += lit_round_up(program->location[l].size, LIT_LINE);
    arena->fresh_size = pitch;
    arena->fresh_memory = lit_allocate(blocks, pitch, 0);
    arena->fresh = lit_allocate(blocks, program->locations * sizeof(void *), 0);
    for (size_t l = 0, offset = 0; l < program->locations; l++) {
        arena->fresh[l] = arena->fresh_memory + offset;
        offset += lit_round_up(program->location[l].size, LIT_LINE);
    }
    program->init(arena->fresh, NULL);
    lit_make_read_only(arena->fresh_memory);

    for (arena->instances = LIT_MAX_INSTANCES; arena->instances > 1 && arena->instances * pitch > LIT_ARENA_BYTES;)
        arena->instances /= 2;
    char *memory = lit_allocate(blocks, arena->instances * pitch, 0);
    for (unsigned layout = 0; layout < LIT_LAYOUTS; layout++) {
        arena->table[layout] = lit_allocate(blocks, sizeof(void *) * arena->instances * program->locations, 0);
        lit_lay_out(arena, program, layout, memory, pitch);
    }
}

/* Gives location `l` its initial value in the first `count` instances of `table`. */
static void lit_reset(const lit_arena *arena, const lit_program *program, void *const *table, unsigned l, size_t count)
{
    const void *fresh = arena->fresh[l];
    size_t size = program->location[l].size, step = program->locations;
    for (size_t i = 0; i < count; i++) {
        void *to = table[i * step + l];
        if (size == 4)
            memcpy(to, fresh, 4);
        else if (size == 8)
            memcpy(to, fresh, 8);
        else
            memcpy(to, fresh, size);
    }
}

/* Reads or flushes every line of location `l` in the same instances. */
static void lit_touch(const lit_program *program, void *const *table, unsigned l, size_t count, int flush)
{
    size_t size = program->location[l].size, step = program->locations;
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0; at < size; at += LIT_LINE) {
            const char *line = (const char *)table[i * step + l] + at;
            if (flush)
                lit_flush(line);
            else
                (void)*(const volatile char *)line;
        }
}

/* Reading all of it pushes everything out of a CPU's own caches, where no instruction flushes a line. */
static char lit_filler[256 << 10];

static void lit_sweep(void)
{
    for (size_t at = 0; at < sizeof lit_filler; at += LIT_LINE)
        (void)((volatile char *)lit_filler)[at];
}
