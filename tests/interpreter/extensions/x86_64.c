#include "cases.h"

#define SWAP(text, type, half)                                                                                         \
    for (int same = 0; same < 4; same++) {                                                                             \
        half *halves = (half *)memory.bytes, old[2] = {a ^ (same & 1), b ^ (same & 2)};                                \
        u64 low = a, high = b;                                                                                         \
        unsigned char equal, carry;                                                                                    \
        memcpy(halves, old, sizeof old);                                                                               \
        asm volatile("stc; " text " %4; sete %2; setc %3"                                                              \
                     : "+a"(low), "+d"(high), "=q"(equal), "=q"(carry), "+m"(*(type *)halves)                          \
                     : "b"(~b), "c"(a + 7) : "memory");                                                                \
        SAME(equal + 2 * carry, (same == 0) + 2);                                                                      \
        SAME(PAIR(low, high), same ? PAIR(old[0], old[1]) : PAIR(a, b));                                               \
        SAME(PAIR(halves[0], halves[1]), same ? PAIR(old[0], old[1]) : PAIR((half)~b, (half)(a + 7)));                 \
    }

CASE(cmpxchg16b)
{
    SWAP("lock cmpxchg16b", u128, u64);
    SWAP("cmpxchg16b", u128, u64);
}

CASE(cmpxchg8b)
{
    SWAP("lock cmpxchg8b", u64, u32);
    SWAP("cmpxchg8b", u64, u32);
}

CASE(avx)
{
    static const u128 constant = PAIR(3, 4);
    u128 from = PAIR(a, b), to;
    asm volatile("vmovdqa %2,%%xmm1; vmovaps %%xmm1,%0; vmovapd %3,%%xmm1; vmovdqa %%xmm1,%1"
                 : "=m"(memory.whole), "=m"(to) : "m"(from), "m"(constant) : "xmm1");
    SAME(memory.whole, from);
    SAME(to, constant);
}
