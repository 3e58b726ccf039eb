/*
 * Chooses each batch's settings. It opens with those that make the most iterations, and keeps the few
 * that have hit most often for their time. Then it mostly repeats the best, and spends the rest of the
 * time on its neighbours and on settings drawn at random.
 */

enum { LIT_PLACEMENT, LIT_LAYOUT, LIT_OWNER, LIT_CACHE, LIT_STRIDE, LIT_SKEW, LIT_DRAG, LIT_KNOBS };

/* What the workers' CPUs have in common, at the least. */
enum { LIT_SIBLINGS, LIT_CLUSTER, LIT_SOCKET, LIT_FAR, LIT_PLACEMENTS };
enum { LIT_SEPARATE, LIT_SCATTERED, LIT_SAME_LINE, LIT_DENSE, LIT_LAYOUTS };
/* Which thread's CPU writes a location's initial value, and so holds its line. */
enum { LIT_IN_TURN, LIT_SHIFTED, LIT_FIRST, LIT_LAST, LIT_ANYONE, LIT_OWNERS };
enum { LIT_AS_WRITTEN, LIT_PRELOADED, LIT_EVICTED, LIT_CACHES };

/* How many instances the workers run between two meetings. */
static const unsigned lit_strides[] = {1, 8, 32, 128, 512};
/* The most spins for which a worker lags after a meeting. */
static const unsigned lit_skews[] = {0, 32, 256, 2048};

/* With drag, all workers store to one line this often. That store waits, and the test's queue up behind it. */
#define LIT_DRAG_EVERY 16

static const unsigned lit_choices[LIT_KNOBS] = {
    LIT_PLACEMENTS, LIT_LAYOUTS, LIT_OWNERS, LIT_CACHES, LIT_COUNT(lit_strides), LIT_COUNT(lit_skews), 2,
};

typedef struct {
    unsigned char knob[LIT_KNOBS];
} lit_setting;

typedef struct {
    lit_setting setting;
    uint64_t hits, batches;
    /* Hits a nanosecond, lately. */
    double rate;
} lit_arm;

#define LIT_ARMS 8

typedef struct {
    lit_arm arm[LIT_ARMS];
    unsigned arms;
    /* The arms are the control's: the test itself has not hit yet. */
    int borrowed;
    /* Whether the current batch tries something new, and the time spent on such batches and on all. */
    int exploring;
    uint64_t explored, spent;
    /* How many of the opening settings have had their turn. */
    unsigned opened;
    /* The last batch, and whether it was the first with its layout, which is slow and so is repeated. */
    lit_setting last;
    int cold;
} lit_tuner;

static lit_arm *lit_ranked_arm(lit_tuner *tuner, double sign)
{
    lit_arm *found = tuner->arm;
    for (unsigned i = 1; i < tuner->arms; i++)
        if (sign * tuner->arm[i].rate > sign * found->rate)
            found = &tuner->arm[i];
    return found;
}

#define LIT_OPENINGS (2 * LIT_OWNERS * LIT_LAYOUTS)

/* Every layout, owner and drag, running freely. */
static lit_setting lit_opening(lit_tuner *tuner)
{
    lit_setting setting = tuner->last;
    unsigned number = tuner->opened++;
    setting.knob[LIT_DRAG] = (unsigned char)(number % 2);
    setting.knob[LIT_OWNER] = (unsigned char)(number / 2 % LIT_OWNERS);
    setting.knob[LIT_LAYOUT] = (unsigned char)(number / 2 / LIT_OWNERS);
    setting.knob[LIT_CACHE] = LIT_AS_WRITTEN;
    setting.knob[LIT_STRIDE] = LIT_COUNT(lit_strides) - 1;
    setting.knob[LIT_SKEW] = 1;
    return setting;
}

static lit_setting lit_choose(lit_tuner *tuner, uint64_t *random)
{
    if (tuner->cold)
        return tuner->last;
    if (tuner->opened < LIT_OPENINGS)
        return lit_opening(tuner);
    /* An eighth of the time goes to trying settings out, or half while the test itself has not hit. */
    uint64_t share = tuner->borrowed ? 2 : 8;
    lit_arm *arm = tuner->borrowed ? &tuner->arm[lit_below(random, tuner->arms)] : lit_ranked_arm(tuner, 1);
    lit_setting setting = arm->setting;
    tuner->exploring = tuner->arms == 0 || tuner->explored * share <= tuner->spent;
    if (tuner->exploring) {
        int afresh = tuner->arms == 0 || lit_below(random, 2);
        unsigned changed = lit_below(random, LIT_KNOBS);
        for (unsigned knob = 0; knob < LIT_KNOBS; knob++)
            if (afresh || knob == changed)
                setting.knob[knob] = (unsigned char)lit_below(random, lit_choices[knob]);
    }
    return setting;
}

/* A batch that was not `typical`, the first of a run for one, says little about its settings' speed. */
static void lit_learn(lit_tuner *tuner, lit_setting setting, uint64_t hits, uint64_t time, int typical)
{
    double rate = (double)hits / (double)(time + 1);
    lit_arm *arm = NULL;
    typical = typical && setting.knob[LIT_LAYOUT] == tuner->last.knob[LIT_LAYOUT];
    tuner->cold = !typical && !tuner->cold;
    tuner->last = setting;
    tuner->spent += lit_min(time, LIT_MILLISECOND);
    tuner->explored += tuner->exploring ? lit_min(time, LIT_MILLISECOND) : 0;
    if (tuner->borrowed && !hits)
        return;
    if (tuner->borrowed)
        tuner->arms = 0;
    tuner->borrowed = 0;
    for (unsigned i = 0; i < tuner->arms; i++)
        if (memcmp(&tuner->arm[i].setting, &setting, sizeof setting) == 0)
            arm = &tuner->arm[i];
    if (!arm) {
        arm = tuner->arms < LIT_ARMS ? &tuner->arm[tuner->arms] : lit_ranked_arm(tuner, -1);
        if (!hits || (tuner->arms == LIT_ARMS && rate <= arm->rate))
            return;
        tuner->arms += tuner->arms < LIT_ARMS;
        memset(arm, 0, sizeof *arm);
        arm->setting = setting;
        arm->rate = rate;
    }
    arm->hits += hits;
    if (typical)
        arm->rate += (rate - arm->rate) / (double)lit_min(++arm->batches, 32);
}

/* Passes from a control to its test, which starts with the settings that made the control fail. */
static void lit_lend(lit_tuner *tuner)
{
    tuner->borrowed = tuner->arms > 0;
    tuner->explored = tuner->spent = tuner->opened = 0;
}

/* Prints the settings that hit most, in words, if any did. */
static void lit_print_best(const lit_tuner *tuner, FILE *to, const char *before)
{
    static const char *const placements[] = {
        "sibling threads", "cores of one cluster", "cores of one socket", "separate sockets",
    };
    static const char *const layouts[] = {
        "separate cache lines", "scattered cache lines", "one cache line", "instances packed together",
    };
    static const char *const owners[] = {
        "in turn", "in shifted turn", "by the first thread", "by the last thread", "by any thread",
    };
    static const char *const caches[] = {"", ", preloaded", ", evicted"};
    const lit_arm *best = tuner->arm;
    if (tuner->borrowed || tuner->arms == 0)
        return;
    for (unsigned i = 1; i < tuner->arms; i++)
        best = tuner->arm[i].hits > best->hits ? &tuner->arm[i] : best;
    const unsigned char *knob = best->setting.knob;
    fprintf(to, "%s%s, %s, initialised %s%s, stride %u, skew %u%s\n", before, placements[knob[LIT_PLACEMENT]],
           layouts[knob[LIT_LAYOUT]], owners[knob[LIT_OWNER]], caches[knob[LIT_CACHE]],
           lit_strides[knob[LIT_STRIDE]], lit_skews[knob[LIT_SKEW]], knob[LIT_DRAG] ? ", drag" : "");
}
