/* One executable holds many small programs, and its argument names the one to run. */
#include <assert.h>
#include <string.h>

#define CASE(name)                                                                                                     \
    static void case_##name(void);                                                                                     \
    static const struct entry entry_##name __attribute__((used, section("cases"), aligned(16))) = {#name, case_##name}; \
    static void case_##name(void)

struct entry {
    const char *name;
    void (*run)(void);
};

extern const struct entry __start_cases[], __stop_cases[];

int main(int argc, char **argv)
{
    for (const struct entry *entry = __start_cases; argc == 2 && entry < __stop_cases; entry++) {
        if (strcmp(entry->name, argv[1]) == 0) {
            entry->run();
            return 0;
        }
    }
    return 99;
}
