/*
 * Follows the harness. On two sockets of two clusters of two cores of two threads, it prints a bit for
 * each distance that a placement gave. Then it prints the quota of each cgroup that it is given.
 */
static unsigned distances(const lit_cpus *cpus, unsigned wanted, unsigned count)
{
    unsigned seen = 0, chosen[4];
    uint64_t random = 1;
    for (int trial = 0; trial < 100; trial++) {
        seen |= 1u << lit_place(cpus, wanted, &random, chosen, count);
        for (unsigned i = 1; i < count; i++)
            if (chosen[i] == chosen[i - 1])
                abort();
    }
    return seen;
}

int main(int argc, char **argv)
{
    static lit_cpus cpus;
    for (int id = 0; id < 16; id++) {
        lit_cpu cpu = {id, id / 2, id / 4, id / 8, 0};
        cpus.cpu[cpus.count++] = cpu;
    }
    for (unsigned count = 2; count <= 4; count += 2) {
        printf(count == 2 ? "placements" : ", of four");
        for (unsigned wanted = 0; wanted < LIT_PLACEMENTS; wanted++)
            printf(" %u", distances(&cpus, wanted, count));
    }
    printf(", quotas");
    for (int i = 2; i < argc; i++)
        printf(" %d", lit_quota(argv[1], argv[i]));
    putchar('\n');
    return 0;
}
