/* Counts outcomes in a table of fixed size, so that memory stays flat however long a run is. */

#define LIT_ROWS 32768u
#define LIT_BUCKETS (2 * LIT_ROWS)
/* The last rows are kept for failures, which a flood of other outcomes must not push out. */
#define LIT_ROWS_FOR_FAILURES 256u

/* A row's words. Its key is the faults, and then the observed values or, after a fault, zeros. */
enum { LIT_ROW_COUNT, LIT_ROW_MARKS, LIT_ROW_BUCKET, LIT_ROW_KEY };

typedef struct {
    /* `unlisted` counts the iterations whose outcome found no row. */
    uint64_t rows, unlisted, broken;
    /* A row's number, from 1. */
    uint16_t bucket[LIT_BUCKETS];
    /* The rows follow. */
} lit_tally;

static size_t lit_row_words(const lit_program *program) { return LIT_ROW_KEY + 1 + (size_t)program->values; }

static lit_tally *lit_new_tally(lit_block **blocks, const lit_program *program)
{
    return lit_allocate(blocks, sizeof(lit_tally) + LIT_ROWS * lit_row_words(program) * sizeof(uint64_t), 1);
}

static inline uint64_t *lit_row(lit_tally *tally, const lit_program *program, uint64_t index)
{
    return (uint64_t *)(tally + 1) + index * lit_row_words(program);
}

static uint64_t *lit_new_row(lit_tally *tally, const lit_program *program, const uint64_t *key, unsigned marks,
                             unsigned bucket)
{
    if (tally->rows >= LIT_ROWS - (marks & LIT_FORBIDDEN ? 0 : LIT_ROWS_FOR_FAILURES))
        return NULL;
    uint64_t *row = lit_row(tally, program, tally->rows);
    row[LIT_ROW_COUNT] = 0;
    row[LIT_ROW_MARKS] = marks;
    row[LIT_ROW_BUCKET] = bucket;
    memcpy(row + LIT_ROW_KEY, key, (1 + (size_t)program->values) * sizeof *key);
    tally->bucket[bucket] = (uint16_t)++tally->rows;
    return row;
}

/* Returns the outcome's marks. A fault is forbidden. */
static inline unsigned lit_tally_add(lit_tally *tally, const lit_program *program, const uint64_t *key, uint64_t count)
{
    unsigned words = 1 + program->values, bucket, marks;
    uint64_t hash = 0, *row = NULL;
    for (unsigned i = 0; i < words; i++)
        hash = (hash + key[i]) * UINT64_C(0x9e3779b97f4a7c15);
    for (bucket = (unsigned)(hash >> 48); tally->bucket[bucket]; bucket = (bucket + 1) % LIT_BUCKETS) {
        uint64_t *candidate = lit_row(tally, program, tally->bucket[bucket] - 1u), difference = 0;
        for (unsigned i = 0; i < words; i++)
            difference |= candidate[LIT_ROW_KEY + i] ^ key[i];
        if (!difference) {
            row = candidate;
            break;
        }
    }
    marks = row ? (unsigned)row[LIT_ROW_MARKS] : key[0] ? LIT_FORBIDDEN : program->judge(key + 1);
    if (!row)
        row = lit_new_row(tally, program, key, marks, bucket);
    *(row ? &row[LIT_ROW_COUNT] : &tally->unlisted) += count;
    tally->broken += marks & LIT_FORBIDDEN ? count : 0;
    return marks;
}

static void lit_tally_clear(lit_tally *tally, const lit_program *program)
{
    for (uint64_t i = 0; i < tally->rows; i++)
        tally->bucket[lit_row(tally, program, i)[LIT_ROW_BUCKET]] = 0;
    tally->rows = tally->unlisted = tally->broken = 0;
}

/* Empties `from` into `to`. */
static void lit_tally_move(lit_tally *to, lit_tally *from, const lit_program *program)
{
    uint64_t broken = to->broken + from->broken;
    for (uint64_t i = 0; i < from->rows; i++) {
        const uint64_t *row = lit_row(from, program, i);
        lit_tally_add(to, program, row + LIT_ROW_KEY, row[LIT_ROW_COUNT]);
    }
    to->broken = broken;
    to->unlisted += from->unlisted;
    lit_tally_clear(from, program);
}
