/* Each case runs instructions on edge values, and asserts what plain C makes of the same. Its argument names the one
 * to run, and without one all do. With -DSPOILT the C is wrong. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

typedef uint64_t u64;
typedef uint32_t u32;
typedef unsigned __int128 u128;

#ifndef SPOILT
#define SPOILT 0
#endif
#define SAME(got, wanted) assert((got) == (wanted) + SPOILT)
#define PAIR(low, high) ((u128)(high) << 64 | (low))

#define CASE(name)                                                                                                     \
    static void case_##name(u64 a, u64 b);                                                                             \
    static const struct entry entry_##name __attribute__((used, section("cases"), aligned(16))) = {#name, case_##name}; \
    static void case_##name(u64 a, u64 b)

struct entry {
    const char *name;
    void (*run)(u64, u64);
};

extern const struct entry __start_cases[], __stop_cases[];

static volatile const u64 edges[] = {0, 0x21, 0x80008080, 0x876543217fff7f05, -1};
static union {
    u128 whole;
    u64 words[2];
    unsigned char bytes[48];
} memory;

int main(int argc, char **argv)
{
    for (const struct entry *entry = __start_cases; entry < __stop_cases; entry++)
        for (int i = 0; i < 25 && (argc == 1 || strcmp(entry->name, argv[1]) == 0); i++)
            entry->run(edges[i / 5], edges[i % 5]);
    return 0;
}
