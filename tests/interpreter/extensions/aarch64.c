#include "cases.h"

#define RUN(text) asm volatile(text : [x] "+&r"(x), [y] "+&r"(y), [p] "+&r"(p) : [a] "r"(a), [b] "r"(b) \
                               : "x4", "x5", "x6", "x7", "v0", "v1", "cc", "memory")
/* From a and b in x and y, and OLD in memory. */
#define OLD PAIR(b ^ 5, ~a)
#define CHECK(text, registers, stored, moved)                                                                          \
    do {                                                                                                               \
        u64 x = a, y = b;                                                                                              \
        unsigned char *p = memory.bytes;                                                                               \
        memory.whole = OLD;                                                                                            \
        RUN(text);                                                                                                     \
        SAME(PAIR(x, y), registers);                                                                                   \
        SAME(memory.whole, stored);                                                                                    \
        SAME(p - memory.bytes, moved);                                                                                 \
    } while (0)
#define COMPUTES(text, first, second) CHECK(text, PAIR((u64)(first), (u64)(second)), OLD, 0)
#define NEW PAIR(a, b)
#define CASP(name, spoil) "ldp x4, x5, [%[p]];" spoil "; mov x6, %[a]; mov x7, %[b];" name " x4, x5, x6, x7, [%[p]];" \
                          "mov %[x], x4; mov %[y], x5"

CASE(casp)
{
    CHECK(CASP("casp", ""), OLD, NEW, 0);
    CHECK(CASP("caspal", ""), OLD, NEW, 0);
    CHECK(CASP("caspa", "add x4, x4, #1"), OLD, OLD, 0);
    CHECK(CASP("caspl", "add x5, x5, #1"), OLD, OLD, 0);
}

CASE(exclusives)
{
    CHECK("1: ldxp %[x], %[y], [%[p]]; stxp w4, %[a], %[b], [%[p]]; cbnz w4, 1b", OLD, NEW, 0);
    CHECK("1: ldaxp xzr, %[y], [%[p]]; stlxp w4, xzr, %[b], [%[p]]; cbnz w4, 1b", PAIR(a, ~a), PAIR(0, b), 0);
    CHECK("ldxp x4, x5, [%[p]]; clrex; stxp %w[x], %[a], %[b], [%[p]]", PAIR(1, b), OLD, 0);
}

CASE(lse2)
{
    CHECK("ldp %[x], %[y], [%[p]]; stp %[a], %[b], [%[p]], #16", OLD, NEW, 16);
    CHECK("stp %[a], %[b], [%[p], #8]!; ldp %[y], %[x], [%[p]]", PAIR(b, a), PAIR(b ^ 5, a), 8);
}

CASE(lse128)
{
    CHECK("swpp %[x], %[y], [%[p]]", OLD, NEW, 0);
    CHECK("swppal %[y], %[x], [%[p]]", PAIR(~a, b ^ 5), PAIR(b, a), 0);
    CHECK("ldsetpa %[x], %[y], [%[p]]", OLD, OLD | NEW, 0);
    CHECK("ldclrpl %[x], %[y], [%[p]]", OLD, OLD & ~NEW, 0);
}

CASE(rcpc3)
{
    CHECK("ldiapp %[x], %[y], [%[p]]; stilp %[a], %[b], [%[p]]", OLD, NEW, 0);
    CHECK("ldiapp %[x], %[y], [%[p]], #16; stilp %[a], %[b], [%[p], #-16]!", OLD, NEW, 0);
    CHECK("ldiapp %w[x], %w[y], [%[p]], #8", PAIR((u32)(b ^ 5), b >> 32), OLD, 8);
    CHECK("ldapr %[x], [%[p]], #8; stlr %[b], [%[p], #-8]!", PAIR(b ^ 5, b), PAIR(b, ~a), 0);
    CHECK("ldap1 {v0.d}[1], [%[p]]; mov %[x], v0.d[1]; fmov d1, %[b]; stl1 {v1.d}[0], [%[p]]", PAIR(b ^ 5, b), PAIR(b, ~a), 0);
    CHECK("add %[p], %[p], #16; ldapur d0, [%[p], #-8]; fmov %[x], d0; stlur d0, [%[p], #-16]", PAIR(~a, b), PAIR(~a, ~a), 16);
}

/* The C beside these is built without them. */
CASE(cssc)
{
#define CSSC ".arch_extension cssc;"
    int64_t s = a, t = b;
    COMPUTES(CSSC "umin %[x], %[a], %[b]; smax %[y], %[a], %[b]", a < b ? a : b, s > t ? a : b);
    COMPUTES(CSSC "umax %w[x], %w[a], #200; smin %w[y], %w[b], #-3", (u32)a > 200 ? (u32)a : 200, (u32)((int)b < -3 ? b : -3));
    COMPUTES(CSSC "abs %w[x], %w[a]; abs %[y], %[b]", (u32)((int)a < 0 ? -a : a), t < 0 ? -b : b);
    COMPUTES(CSSC "cnt %w[x], %w[a]; ctz %[y], %[b]", __builtin_popcount(a), b ? __builtin_ctzl(b) : 64);
}

CASE(mops)
{
#define THRICE(name, operands) ".arch_extension mops;" name "p " operands ";" name "m " operands ";" name "e " operands
    unsigned char wanted[48];
    u64 x, y, count = a % 11, to = b % 7 * 2;
    unsigned char *p = memory.bytes;
    for (int i = 0; i < 48; i++)
        wanted[i] = memory.bytes[i] = i + 1;
    x = count, y = to;
    RUN("add x4, %[p], %[y]; add x5, %[p], #6; mov x6, %[x];" THRICE("cpy", "[x4]!, [x5]!, x6!"));
    RUN("add x4, %[p], #24; mov x5, %[p]; mov x6, %[x];" THRICE("cpyf", "[x4]!, [x5]!, x6!"));
    RUN("add x4, %[p], #36; mov x6, %[x];" THRICE("set", "[x4]!, x6!, %[b]"));
    memmove(wanted + to, wanted + 6, count);
    memcpy(wanted + 24, wanted, count);
    memset(wanted + 36, b, count);
    SAME(memcmp(wanted, memory.bytes, 48), 0);
}

CASE(sve)
{
#define SVE(text, low, high) COMPUTES(".arch_extension sve2; fmov d0, %[a]; mov v0.d[1], %[b];" text "; mov %[x], v0.d[0]; mov %[y], v0.d[1]", low, high)
    SVE("dupm z0.d, #0x8000000000000001", 0x8000000000000001, 0x8000000000000001);
    SVE("dupm z0.h, #0xff0", 0x0ff00ff00ff00ff0, 0x0ff00ff00ff00ff0);
    SVE("dup z0.s, #-2, lsl #8", 0xfffffe00fffffe00, 0xfffffe00fffffe00);
    SVE("index z0.d, %[a], #-3", a, a - 3);
    SVE("index z0.s, #1, #2", 0x300000001, 0x700000005);
    SVE("dup z1.d, %[b]; mul z0.d, z0.d, z1.d; add z0.d, z0.d, #200", a * b + 200, b * b + 200);
    SVE("eor z0.d, z0.d, #0xff; asr z0.d, z0.d, #4", (int64_t)(a ^ 0xff) >> 4, (int64_t)(b ^ 0xff) >> 4);
    SVE("sub z0.d, z0.d, #1; umin z0.d, z0.d, #99", a - 1 < 99 ? a - 1 : 99, b - 1 < 99 ? b - 1 : 99);
}
