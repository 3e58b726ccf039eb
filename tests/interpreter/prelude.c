/* The fixed part of every random program. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int8_t i8;
typedef uint8_t u8;
typedef int16_t i16;
typedef uint16_t u16;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;
typedef __int128 i128;
typedef unsigned __int128 u128;
typedef float f32;
typedef double f64;
#ifdef __x86_64__
typedef double f128; /* Anything wider needs x87. */
#else
typedef long double f128;
#endif

#define APART __attribute__((noinline))

/* The test replaces these bytes of the executable with the checksum. */
volatile u64 expected = 0x8d1f5ac3e7b29406;
volatile u64 seed = 1;
static u64 checksum;

APART static void mix(u64 value) { checksum = (checksum ^ checksum >> 29 ^ value) * 0x9e3779b97f4a7c15u; }

APART static void mix_bytes(const void *start, size_t size) {
    const unsigned char *bytes = start;
    for (u64 word; size >= 8; size -= 8, bytes += 8) memcpy(&word, bytes, 8), mix(word);
    while (size--) mix(*bytes++);
}

#define MIX(T, value) do { T mixed = (value); mix_bytes(&mixed, sizeof mixed); } while (0)

/* Of any size, and often small or just below 0. */
APART static i64 next(void) {
    u64 bits = seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (i64)(bits ^ bits >> 32) >> (bits >> 63 ? 0 : bits >> 57);
}

/* Each `i` of the format is an int, each `l` a long and each `d` a double. */
APART static void mix_all(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format == 'i') MIX(i32, va_arg(arguments, i32));
        if (*format == 'l') MIX(i64, va_arg(arguments, i64));
        if (*format == 'd') MIX(f64, va_arg(arguments, f64));
    }
    va_end(arguments);
}

static int finish(void) {
    if (expected == checksum) return 0;
    printf("%llu\n", (unsigned long long)checksum);
    return 1;
}
