/* Chooses the workers' CPUs. */

static unsigned lit_distance(const lit_cpu *a, const lit_cpu *b)
{
    if (a->socket != b->socket || a->node != b->node)
        return LIT_FAR;
    return a->core == b->core ? LIT_SIBLINGS : a->cluster == b->cluster ? LIT_CLUSTER : LIT_SOCKET;
}

/*
 * Fills `chosen` with `count` different indexes into `cpus`: one at random, and the others as nearly at
 * the distance `wanted` from it as the machine allows. Returns the greatest distance that it got.
 */
static unsigned lit_place(const lit_cpus *cpus, unsigned wanted, uint64_t *random, unsigned *chosen, unsigned count)
{
    unsigned order[LIT_MAX_CPUS] = {0}, found = 1, got = LIT_SIBLINGS;
    lit_shuffle(random, order, (unsigned)cpus->count);
    chosen[0] = order[0];
    for (int miss = 0; miss < LIT_PLACEMENTS; miss++)
        for (int i = 1; i < cpus->count && found < count; i++) {
            unsigned distance = lit_distance(&cpus->cpu[order[0]], &cpus->cpu[order[i]]);
            if (abs((int)distance - (int)wanted) == miss) {
                chosen[found++] = order[i];
                got = distance > got ? distance : got;
            }
        }
    return got;
}
