/* Calls that need only one thread. */
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <unistd.h>

#include "cases.h"

#define SAME(a, b) assert(strcmp(a, b) == 0)

static char buffer[256];

CASE(memory)
{
    unsigned char bytes[200];
    for (int i = 0; i < 200; i++)
        bytes[i] = i;
    assert(memmove(bytes + 3, bytes, 190) == bytes + 3);
    assert(bytes[2] == 2 && bytes[3] == 0 && bytes[100] == 97 && bytes[192] == 189 && bytes[193] == 193);
    memmove(bytes, bytes + 3, 190);
    assert(bytes[3] == 3 && bytes[100] == 100 && bytes[189] == 189);
    assert(mempcpy(buffer, bytes, 150) == buffer + 150 && memcmp(buffer, bytes, 150) == 0);
    assert(memcmp(buffer, bytes, 151) < 0 && memchr(bytes, 130, 200) == bytes + 130 && !memchr(bytes, 130, 130));
    assert(memset(bytes + 1, 0x1ff, 150) == bytes + 1 && bytes[0] == 0 && bytes[150] == 255 && bytes[151] == 151);
}

CASE(strings)
{
    char *next;
    assert(stpcpy(buffer, "a,b") == buffer + 3 && strlen(strcat(buffer, ",,cd")) == 7);
    SAME(strncat(buffer, "efg", 1), "a,b,,cde");
    assert(strcmp("a", "b") < 0 && strcmp("\xff", "b") > 0 && strncmp("abc", "abd", 2) == 0 && !strcasecmp("aB", "Ab"));
    assert(strchr(buffer, ',') == buffer + 1 && strrchr(buffer, ',') == buffer + 4 && strchr(buffer, 0) == buffer + 8);
    assert(!strchr(buffer, 'z') && strstr(buffer, ",c") == buffer + 4 && !strstr(buffer, "ef"));
    assert(strspn(buffer, ",a") == 2 && strcspn(buffer, "c") == 5 && strpbrk(buffer, "db") == buffer + 2);
    SAME(strtok_r(buffer, ",", &next), "a");
    SAME(strtok_r(NULL, ",", &next), "b");
    SAME(strtok_r(NULL, ",", &next), "cde");
    assert(!strtok_r(NULL, ",", &next));
    assert(strncpy(buffer, "x", 7) == buffer && buffer[6] == 0 && buffer[7] == 'e');
    SAME(strndup("hello", 4), "hell");
    assert(isdigit('7') && !isdigit('a') && isspace('\v') && ispunct('!') && isupper('Q') && !isalpha(EOF) && !isprint(200));
    assert(toupper('a') == 'A' && tolower('A') == 'a' && tolower(EOF) == EOF && (isxdigit)('f') && !(isblank)('\n'));
}

CASE(numbers)
{
    const char *text = " -0x1fg";
    char *end;
    assert(strtol(text, &end, 0) == -31 && *end == 'g' && strtol(text, &end, 10) == 0 && *end == 'x');
    assert(strtol("z", &end, 10) == 0 && *end == 'z' && strtol("017", NULL, 0) == 15 && atoi("-12x") == -12);
    assert(strtoul("-1", NULL, 10) == ULONG_MAX && errno == 0);
    assert(strtol("9223372036854775808", NULL, 10) == LONG_MAX && errno == ERANGE);
    assert(strtod("1.5e2e", &end) == 150 && *end == 'e');
    assert(abs(-3) == 3 && labs(LONG_MIN + 1) == LONG_MAX && pow(2, 10) == 1024 && floorf(-1.5f) == -2 && lround(2.5) == 3);
    unsigned seed = 1, same = 1;
    assert(rand() != rand() && rand() >= 0 && rand_r(&seed) == rand_r(&same) && seed != 1);
}

static const char *format(const char *template, ...)
{
    va_list values;
    va_start(values, template);
    vsnprintf(buffer, sizeof buffer, template, values);
    va_end(values);
    return buffer;
}

#define FORMATS(expected, ...) (SAME(format(__VA_ARGS__), expected), sprintf(buffer, __VA_ARGS__), SAME(buffer, expected))

CASE(formats)
{
    FORMATS("-1 4294967295 ff -0042 +7 |5  | 0x1f 017", "%d %u %hhx %05d %+d |%-3d| %#x %#o", -1, -1, -1, -42, 7, 5, 31, 15);
    FORMATS("-9223372036854775808 18446744073709551615", "%ld %zu", LONG_MIN, SIZE_MAX);
    FORMATS("  ab|c  |%|(nil)|0x10|  007", "%4.2s|%-3c|%%|%p|%p|%*.*d", "abc", 'c', NULL, (void *)16, 5, 3, 7);
    FORMATS("1.500000 1.23e+04 0.0001 1e-05 -inf", "%f %.2e %g %g %f", 1.5, 12345.0, 1e-4, 1e-5, -INFINITY);
    /* More of each kind than there are registers for. */
    FORMATS("1a2b3c4d5e6f7a8b9c10d", "%g%x%g%x%g%x%g%x%g%x%g%x%g%x%g%x%g%x%g%x", 1., 10, 2., 11, 3., 12, 4., 13, 5., 14,
            6., 15, 7., 10, 8., 11, 9., 12, 10., 13);
    assert(snprintf(buffer, 3, "%d", 12345) == 5 && snprintf(NULL, 0, "%s", "four") == 4);
    SAME(buffer, "12");
    assert(printf("%d\n", 123) == 4 && fputs("a", stdout) >= 0 && fwrite("abcd", 2, 2, stderr) == 2 && putchar('\n') == '\n');
}

static int by_first(const void *a, const void *b) { return *(const char *)a - *(const char *)b; }

CASE(sorting)
{
    char words[][3] = {"d1", "b1", "e1", "a1", "b2", "c1"};
    qsort(words, 6, 3, by_first);
    SAME(format("%s%s%s%s%s%s", words[0], words[1], words[2], words[3], words[4], words[5]), "a1b1b2c1d1e1");
    assert((bsearch)("e", words, 6, 3, by_first) == words[5] && !(bsearch)("f", words, 6, 3, by_first));
}

CASE(heap)
{
    void *aligned;
    long *numbers = calloc(20, sizeof(long));
    numbers[19] = 5;
    numbers = realloc(numbers, 40 * sizeof(long));
    assert(numbers[0] == 0 && numbers[19] == 5);
    free(numbers);
    free(NULL);
    assert(posix_memalign(&aligned, 256, 1) == 0 && (uintptr_t)aligned % 256 == 0 && posix_memalign(&aligned, 3, 1) == EINVAL);
    volatile size_t huge = SIZE_MAX / 2;
    assert(!calloc(huge, 4) && errno == ENOMEM);
}

CASE(heap_moved) { volatile char *old = calloc(1, 1); assert(realloc((char *)old, 2)); assert(*old == 0); }
CASE(heap_twice) { void *volatile block = malloc(1); free(block); free(block); }
CASE(heap_overrun) { volatile size_t size = 9; memset(malloc(8), 0, size); }

static int handled;
static void first(void) { _exit(handled == 1 ? 0 : 1); }
static void second(void) { handled++; }
CASE(handlers) { atexit(first); atexit(second); exit(1); }
CASE(sleeps) { assert(poll(NULL, 0, 1) == 0 && select(0, NULL, NULL, NULL, &(struct timeval){0, 1}) == 0); }
CASE(sleeps_for_ever) { select(0, NULL, NULL, NULL, NULL); }
CASE(moves) { int first = sched_getcpu(); assert(sched_getcpu() == first); }
CASE(status) { exit(1); }
CASE(aborts) { raise(SIGABRT); }
CASE(maps_file) { mmap(NULL, 1, PROT_READ, MAP_PRIVATE, 0, 0); }

#ifndef NATIVE
int __VERIFIER_nondet_int(void);
_Bool __VERIFIER_nondet_bool(void);
void __VERIFIER_assume(int);

CASE(assumes) { _Bool chosen = __VERIFIER_nondet_bool(); __VERIFIER_assume(chosen); assert(chosen); }
CASE(chooses) { assert(!__VERIFIER_nondet_bool()); }
CASE(any_int) { assert(__VERIFIER_nondet_int() != 12345); }
CASE(any_int_negative) { assert(__VERIFIER_nondet_int() >= 0); }
#endif
