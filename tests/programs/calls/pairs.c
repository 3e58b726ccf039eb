/* What each instruction on 128 bits orders, and which of them tear. */
#include "shapes.h"

#if defined(__aarch64__)
/* With the pair's address in x4, 0 in x0 and x1, and 1 in x2 and x3. */
#define INSTRUCTION(name, text)                                                                                        \
    static inline u64 name(pair *p)                                                                                    \
    {                                                                                                                  \
        register u64 low asm("x0") = 0, high asm("x1") = 0, two asm("x2") = 1, three asm("x3") = 1;                    \
        register pair *address asm("x4") = p;                                                                          \
        asm volatile(text : "+r"(low), "+r"(high), "+r"(two), "+r"(three) : "r"(address) : "x5", "memory");            \
        return low + 2 * high;                                                                                         \
    }
INSTRUCTION(ldp, "ldp x0, x1, [x4]")
INSTRUCTION(stp, "stp x2, x3, [x4]")
INSTRUCTION(ldr_q, "ldr q31, [x4]; fmov x0, d31; mov x1, v31.d[1]")
INSTRUCTION(ldxp, "ldxp x0, x1, [x4]")
INSTRUCTION(ldaxp, "ldaxp x0, x1, [x4]")
INSTRUCTION(ldxp_stxp, "1: ldxp x0, x1, [x4]; stxp w5, x0, x1, [x4]; cbnz w5, 1b")
INSTRUCTION(stxp, "1: ldxp x0, x1, [x4]; stxp w5, x2, x3, [x4]; cbnz w5, 1b")
INSTRUCTION(stlxp, "1: ldxp x0, x1, [x4]; stlxp w5, x2, x3, [x4]; cbnz w5, 1b")
INSTRUCTION(casp, "casp x0, x1, x2, x3, [x4]")
INSTRUCTION(caspl, "caspl x0, x1, x2, x3, [x4]")
INSTRUCTION(caspal, "caspal x0, x1, x2, x3, [x4]")
INSTRUCTION(casp_load, "casp x0, x1, x0, x1, [x4]")
INSTRUCTION(caspa_load, "caspa x0, x1, x0, x1, [x4]")
INSTRUCTION(swpp, "swpp x2, x3, [x4]")
INSTRUCTION(swppl, "swppl x2, x3, [x4]")
INSTRUCTION(ldsetpal, "ldsetpal x2, x3, [x4]")
INSTRUCTION(ldclrp_load, "ldclrp x0, x1, [x4]")
INSTRUCTION(ldclrpa_load, "ldclrpa x0, x1, [x4]")
INSTRUCTION(ldiapp, "ldiapp x0, x1, [x4]")
INSTRUCTION(stilp, "stilp x2, x3, [x4]")
/* The acquire sees at least what the plain load before it saw. */
#define DISCARDING(name, text)                                                                                         \
    INSTRUCTION(name##_load, "ldr x0, [x4]; " text)                                                                    \
    MESSAGE(name, stlxp, name##_load)
DISCARDING(ldar_kept, "ldar x5, [x4]")
DISCARDING(ldar_discarded, "ldar xzr, [x4]")
DISCARDING(ldapr_discarded, "ldapr wzr, [x4]")
DISCARDING(ldaxr_discarded, "ldaxr xzr, [x4]")
DISCARDING(ldaxp_discarded, "ldaxp x5, xzr, [x4]")
DISCARDING(ldiapp_discarded, "ldiapp x5, xzr, [x4]")
INSTRUCTION(sleep_on, "1: ldxp x0, x1, [x4]; cbnz x1, 2f; wfe; b 1b; 2:")

TEARS(ldp_low, casp, ldp, LOW_ONLY)
TEARS(ldp_high, casp, ldp, HIGH_ONLY)
TEARS(stp_high, stp, casp_load, HIGH_ONLY)
TEARS(vector_low, casp, ldr_q, LOW_ONLY)
TEARS(ldxp_high, casp, ldxp, HIGH_ONLY)
TEARS(ldaxp_low, casp, ldaxp, LOW_ONLY)
TEARS(exclusives_low, stxp, ldxp_stxp, LOW_ONLY)
TEARS(exclusives_high, stxp, ldxp_stxp, HIGH_ONLY)
TEARS(casp_low, swpp, casp_load, LOW_ONLY)
TEARS(ldiapp_low, casp, ldiapp, LOW_ONLY)
TEARS(ldiapp_high, casp, ldiapp, HIGH_ONLY)
TEARS(stilp_low, stilp, casp_load, LOW_ONLY)
MESSAGE(exclusives_ordered, stlxp, ldaxp)
MESSAGE(stxp_relaxed, stxp, ldaxp)
MESSAGE(ldxp_relaxed, stlxp, ldxp)
MESSAGE(casp_ordered, caspl, caspa_load)
MESSAGE(casp_does_not_release, casp, caspa_load)
MESSAGE(casp_does_not_acquire, caspl, casp_load)
MESSAGE(lse128_ordered, swppl, ldclrpa_load)
MESSAGE(lse128_does_not_release, swpp, ldclrpa_load)
MESSAGE(lse128_does_not_acquire, swppl, ldclrp_load)
MESSAGE(rcpc3_ordered, stilp, ldiapp)
MESSAGE(ldp_relaxed, stilp, ldp)
BUFFERING(stlxp_then_ldaxp, stlxp, ldaxp)
BUFFERING(stlxp_then_ldiapp, stlxp, ldiapp)
BUFFERING(caspal_then_ldp, caspal, ldp)
BUFFERING(caspl_then_ldp, caspl, ldp)
BUFFERING(ldsetpal_then_ldp, ldsetpal, ldp)
THREADS(wakes_by_the_high_half, x.high = 1, sleep_on(&x), 0)

#elif defined(__x86_64__)
#define INSTRUCTION(name, text)                                                                                        \
    static inline u64 name(pair *p)                                                                                    \
    {                                                                                                                  \
        u64 low = 0, high = 0, b = 1, c = 1;                                                                           \
        asm volatile(text : "+a"(low), "+d"(high), "+b"(b), "+c"(c) : "D"(p) : "xmm0", "cc", "memory");                \
        return low + 2 * high;                                                                                         \
    }
#define STORE(name) INSTRUCTION(name##_store, "movq %%rbx,%%xmm0; punpcklqdq %%xmm0,%%xmm0; " #name " %%xmm0,(%%rdi)")
#define LOAD(name) INSTRUCTION(name##_load, #name " (%%rdi),%%xmm0; movq %%xmm0,%%rax; pextrq $1,%%xmm0,%%rdx")
STORE(vmovdqa) STORE(vmovdqu) LOAD(vmovaps) LOAD(movdqa)
INSTRUCTION(locked, "lock cmpxchg16b (%%rdi)")
INSTRUCTION(unlocked, "cmpxchg16b (%%rdi)")

TEARS(avx_low, vmovdqa_store, vmovaps_load, LOW_ONLY)
TEARS(avx_high, vmovdqa_store, vmovaps_load, HIGH_ONLY)
TEARS(unaligned_form, vmovdqu_store, vmovaps_load, LOW_ONLY)
TEARS(sse, vmovdqa_store, movdqa_load, HIGH_ONLY)
TEARS(locked_low, locked, vmovaps_load, LOW_ONLY)
TEARS(unlocked_low, unlocked, vmovaps_load, LOW_ONLY)
BUFFERING(locked_then_load, locked, vmovaps_load)
BUFFERING(store_then_load, vmovdqa_store, vmovaps_load)
THREADS(misaligned, , locked((pair *)&x.high), 0)

#else
/* With the pair's address in a4, 0 in a0 and a1, and 1 in a2 and a3. */
#define INSTRUCTION(name, text)                                                                                        \
    static inline u64 name(pair *p)                                                                                    \
    {                                                                                                                  \
        register u64 low asm("a0") = 0, high asm("a1") = 0, two asm("a2") = 1, three asm("a3") = 1;                    \
        register pair *address asm("a4") = p;                                                                          \
        asm volatile(text : "+r"(low), "+r"(high) : "r"(two), "r"(three), "r"(address) : "a5", "memory");              \
        return low + 2 * high;                                                                                         \
    }
INSTRUCTION(ld, "ld a0, (a4)")
INSTRUCTION(sd, "sd a2, (a4)")
INSTRUCTION(two_loads, "ld a0, (a4); ld a1, 8(a4)")
INSTRUCTION(ld_aq, "ld.aq a0, (a4)")
INSTRUCTION(sd_rl, "sd.rl a2, (a4)")
INSTRUCTION(amocas, "amocas.q a0, a2, (a4)")
INSTRUCTION(amocas_rl, "amocas.q.rl a0, a2, (a4)")
INSTRUCTION(amocas_load, "amocas.q a0, a0, (a4)")
INSTRUCTION(amocas_aq_load, "amocas.q.aq a0, a0, (a4)")
INSTRUCTION(amocas_that_fails, "li a0, 7; amocas.d.aqrl a0, a2, (a4)")
INSTRUCTION(byte_amo, "amoor.b zero, a2, (a4)")
INSTRUCTION(byte_amo_aqrl, "amoor.b.aqrl zero, a2, (a4)")
INSTRUCTION(sc, "1: lr.d a0, (a4); sc.d a5, a2, (a4); bnez a5, 1b")
INSTRUCTION(sleep_on, "1: lr.d a0, (a4); bnez a0, 2f; wrs.nto; j 1b; 2:")
INSTRUCTION(sleep_untested, "1: lr.d a0, (a4); wrs.nto; beqz a0, 1b")
INSTRUCTION(doze_untested, "1: lr.d a0, (a4); wrs.sto; beqz a0, 1b")
INSTRUCTION(sleep_unreserved, "1: ld a0, (a4); wrs.nto; beqz a0, 1b")

TEARS(amocas_low, amocas, amocas_load, LOW_ONLY)
TEARS(amocas_high, amocas, amocas_load, HIGH_ONLY)
TEARS(two_loads_high, amocas, two_loads, HIGH_ONLY)
MESSAGE(amocas_ordered, amocas_rl, amocas_aq_load)
MESSAGE(amocas_does_not_release, amocas, amocas_aq_load)
MESSAGE(amocas_does_not_acquire, amocas_rl, amocas_load)
MESSAGE(zalasr_ordered, sd_rl, ld_aq)
MESSAGE(plain_message, sd, ld)
BUFFERING(zalasr_is_rcsc, sd_rl, ld_aq)
BUFFERING(release_then_load, sd_rl, ld)
BUFFERING(store_then_acquire, sd, ld_aq)
BUFFERING(store_then_failure, sd, amocas_that_fails)
BUFFERING(release_then_failure, sd_rl, amocas_that_fails)
BUFFERING(amo_then_load, byte_amo, ld)
BUFFERING(full_amo_then_load, byte_amo_aqrl, ld)
BUFFERING(sc_then_load, sc, ld)
THREADS(wakes, sd(&x), sleep_on(&x), 0)
THREADS(oversleeps, sd(&x), sleep_untested(&x), 0)
THREADS(times_out, sd(&x), doze_untested(&x), 0)
THREADS(stays_awake, sd(&x), sleep_unreserved(&x), 0)
#endif
