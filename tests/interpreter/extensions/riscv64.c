#include "cases.h"

/* From a and b in x and y, and OLD in memory. Those are among the registers that a compressed instruction can name. */
#define OLD PAIR(b ^ 5, ~a)
#define CHECK(extension, text, first, second, stored)                                                                  \
    do {                                                                                                               \
        memory.whole = OLD;                                                                                            \
        register u64 x asm("a2") = a, y asm("a3") = b;                                                                 \
        register void *p asm("a1") = &memory;                                                                          \
        asm volatile(".option push\n.option arch, +" extension "\n" text "\n.option pop"                               \
                     : "+r"(x), "+r"(y) : "r"(p) : "a4", "a5", "ft0", "memory");                                       \
        u128 results = PAIR(x, y);                                                                                     \
        SAME(results, PAIR((u64)(first), (u64)(second)));                                                              \
        SAME(memory.whole, stored);                                                                                    \
    } while (0)
#define BINARY(extension, name, result) CHECK(extension, name " a2, a2, a3", result, b, OLD)
#define UNARY(extension, name, result) CHECK(extension, name " a2, a2", result, b, OLD)
#define BY(extension, name, count, result) CHECK(extension, name " a2, a2, " #count, result, b, OLD)
#define BIT (1ul << b % 64)
#define LOW(bits, value) (OLD >> bits << bits | (uint##bits##_t)(value))

CASE(zba)
{
    BINARY("zba", "add.uw", (u32)a + b);
    BINARY("zba", "sh1add", 2 * a + b);
    BINARY("zba", "sh2add", 4 * a + b);
    BINARY("zba", "sh3add", 8 * a + b);
    BINARY("zba", "sh1add.uw", 2ul * (u32)a + b);
    BINARY("zba", "sh2add.uw", 4ul * (u32)a + b);
    BINARY("zba", "sh3add.uw", 8ul * (u32)a + b);
    BY("zba", "slli.uw", 33, (u64)(u32)a << 33);
}

CASE(zbb)
{
    u64 set_bytes = 0;
    for (int i = 0; i < 64; i += 8)
        set_bytes |= a >> i & 255 ? 255ul << i : 0;
    BINARY("zbb", "andn", a & ~b);
    BINARY("zbb", "orn", a | ~b);
    BINARY("zbb", "xnor", a ^ ~b);
    BINARY("zbb", "max", (long)a > (long)b ? a : b);
    BINARY("zbb", "maxu", a > b ? a : b);
    BINARY("zbb", "min", (long)a < (long)b ? a : b);
    BINARY("zbb", "minu", a < b ? a : b);
    BINARY("zbb", "rol", __builtin_rotateleft64(a, b));
    BINARY("zbb", "ror", __builtin_rotateright64(a, b));
    BINARY("zbb", "rolw", (int)__builtin_rotateleft32(a, b));
    BINARY("zbb", "rorw", (int)__builtin_rotateright32(a, b));
    BY("zbb", "rori", 35, __builtin_rotateright64(a, 35));
    BY("zbb", "roriw", 3, (int)__builtin_rotateright32(a, 3));
    UNARY("zbb", "clz", __builtin_clzg(a, 64));
    UNARY("zbb", "ctz", __builtin_ctzg(a, 64));
    UNARY("zbb", "cpop", __builtin_popcountg(a));
    UNARY("zbb", "clzw", __builtin_clzg((u32)a, 32));
    UNARY("zbb", "ctzw", __builtin_ctzg((u32)a, 32));
    UNARY("zbb", "cpopw", __builtin_popcountg((u32)a));
    UNARY("zbb", "sext.b", (int8_t)a);
    UNARY("zbb", "sext.h", (int16_t)a);
    UNARY("zbb", "zext.h", (uint16_t)a);
    UNARY("zbb", "orc.b", set_bytes);
    UNARY("zbb", "rev8", __builtin_bswap64(a));
}

CASE(zbs)
{
    BINARY("zbs", "bclr", a & ~BIT);
    BINARY("zbs", "bext", (a & BIT) != 0);
    BINARY("zbs", "binv", a ^ BIT);
    BINARY("zbs", "bset", a | BIT);
    BY("zbs", "bclri", 63, a << 1 >> 1);
    BY("zbs", "bexti", 32, a >> 32 & 1);
    BY("zbs", "binvi", 5, a ^ 32);
    BY("zbs", "bseti", 40, a | 1ul << 40);
}

CASE(zicond)
{
    BINARY("zicond", "czero.eqz", b ? a : 0);
    BINARY("zicond", "czero.nez", b ? 0 : a);
}

CASE(zcb)
{
#define ZCB "zcb, +zba, +zbb"
    CHECK(ZCB, "c.zext.b a2; c.sext.b a3", (uint8_t)a, (int8_t)b, OLD);
    CHECK(ZCB, "c.zext.h a2; c.sext.h a3", (uint16_t)a, (int16_t)b, OLD);
    CHECK(ZCB, "c.zext.w a2; c.not a3", (u32)a, ~b, OLD);
    CHECK(ZCB, "c.mul a2, a3; c.lbu a3, 1(a1)", a * b, (uint8_t)(b >> 8), OLD);
    CHECK(ZCB, "c.lhu a2, 2(a1); c.lh a3, 0(a1)", (uint16_t)(b >> 16), (int16_t)(b ^ 5), OLD);
    CHECK(ZCB, "c.sh a2, 0(a1); c.sb a3, 2(a1); c.sb a3, 3(a1)", a, b, LOW(32, (uint16_t)a | (b & 255) * 0x1010000));
}

CASE(zabha)
{
    int8_t byte = b ^ 5;
    int16_t half = b ^ 5;
#define AMO(name, bits, old, new) CHECK("zabha", name " a3, a2, (a1)", a, old, LOW(bits, new))
    AMO("amoswap.b", 8, byte, a);
    AMO("amoadd.h.aq", 16, half, half + a);
    AMO("amoand.b.rl", 8, byte, byte & a);
    AMO("amoor.h.aqrl", 16, half, half | a);
    AMO("amoxor.b", 8, byte, byte ^ a);
    AMO("amomin.b", 8, byte, byte < (int8_t)a ? byte : a);
    AMO("amomax.h", 16, half, half > (int16_t)a ? half : a);
    AMO("amominu.h", 16, half, (uint16_t)half < (uint16_t)a ? half : a);
    AMO("amomaxu.b", 8, byte, (uint8_t)byte > (uint8_t)a ? byte : a);
}

CASE(zacas)
{
#define CAS(size, bits) \
    CHECK("zacas, +zabha", "xori a3, a3, 5; amocas." size " a3, a2, (a1)", a, (int##bits##_t)(b ^ 5), LOW(bits, a)); \
    CHECK("zacas, +zabha", "amocas." size ".aqrl a3, a2, (a1)", a, (int##bits##_t)(b ^ 5), OLD)
#define CAS_PAIR(spoil, new, stored) \
    CHECK("zacas", "mv a4, a2; mv a5, a3; ld a2, 0(a1); ld a3, 8(a1);" spoil "; amocas.q a2, " new ", (a1)", b ^ 5, ~a, stored)
    CAS("b", 8);
    CAS("h", 16);
    CAS("w", 32);
    CAS("d", 64);
    CAS_PAIR("", "a4", PAIR(a, b));
    CAS_PAIR("", "zero", 0);
    CAS_PAIR("addi a2, a2, 1", "a4", OLD);
    CAS_PAIR("addi a3, a3, 1", "a4", OLD);
    CHECK("zacas", "sd zero, 0(a1); sd zero, 8(a1); amocas.q.aqrl zero, a2, (a1)", a, b, PAIR(a, b));
}

CASE(zalasr)
{
    CHECK("zalasr", "lb.aq a3, (a1); sb.rl a2, (a1)", a, (int8_t)(b ^ 5), LOW(8, a));
    CHECK("zalasr", "lh.aqrl a3, (a1); sh.aqrl a2, (a1)", a, (int16_t)(b ^ 5), LOW(16, a));
    CHECK("zalasr", "lw.aq a3, (a1); sw.rl a2, (a1)", a, (int)(b ^ 5), LOW(32, a));
    CHECK("zalasr", "ld.aq a3, (a1); sd.rl a2, (a1)", a, b ^ 5, LOW(64, a));
}

CASE(zawrs)
{
    CHECK("zawrs", "lr.d a2, (a1); wrs.sto; 1: lr.d a4, (a1); sc.d a4, a3, (a1); bnez a4, 1b; wrs.nto", b ^ 5, b, LOW(64, b));
}

CASE(zfa)
{
#define FLI(text, bits) CHECK("zfa", "fli.d ft0, " text "; fmv.x.d a2, ft0", bits, b, OLD)
    FLI("-1.0", 0xbff0000000000000);
    FLI("min", 0x0010000000000000);
    FLI("0.3125", 0x3fd4000000000000);
    FLI("1.52587890625e-05", 0x3ef0000000000000);
    FLI("nan", 0x7ff8000000000000);
    CHECK("zfa", "fli.s ft0, inf; fmv.x.w a2, ft0; fleq.s a3, ft0, ft0", 0x7f800000, 1, OLD);
}

CASE(v)
{
#define V(setting, text, first, stored) CHECK("v", "vsetivli zero, " setting ", ta, ma;" text, first, b, stored)
#define WORDS(text, low, high) V("2, e64, m1", "vle64.v v8, (a1);" text "; vse64.v v8, (a1)", a, PAIR((u64)(low), (u64)(high)))
    WORDS("vmv.v.i v8, -3", -3, -3);
    WORDS("vmv.v.x v9, a2; vmv1r.v v8, v9", a, a);
    WORDS("vsetvli zero, zero, e64, m1, tu, ma; vmv.s.x v8, a2; vmv.v.v v9, v8; vadd.vv v8, v8, v9", 2 * a, 2 * ~a);
    WORDS("vrsub.vx v8, v8, a2; vxor.vi v8, v8, 1", a - (b ^ 5) ^ 1, a - ~a ^ 1);
    WORDS("vsra.vi v8, v8, 7; vmul.vx v8, v8, a3", ((long)(b ^ 5) >> 7) * b, ((long)~a >> 7) * b);
    WORDS("vsll.vx v8, v8, a3; vminu.vx v8, v8, a2", (b ^ 5) << b % 64 < a ? (b ^ 5) << b % 64 : a, ~a << b % 64 < a ? ~a << b % 64 : a);
    WORDS("vslide1down.vx v8, v8, a2", ~a, a);
    WORDS("vslide1up.vx v9, v8, a2; vmv1r.v v8, v9", a, b ^ 5);
    WORDS("vslidedown.vi v8, v8, 1", ~a, 0);
    WORDS("vmv1r.v v9, v8; vmv.v.x v8, a2; vslideup.vi v8, v9, 1", a, b ^ 5);
#define BYTES(setting, text, stored) \
    V(setting, "vl1re8.v v8, (a1); vmv1r.v v9, v8; vsetvli zero, zero, e8, m1, tu, ma;" text "; vs1r.v v8, (a1)", a, stored)
    BYTES("11, e8, m1", "vslide1down.vx v8, v9, a2", OLD >> 88 << 88 | (u128)(uint8_t)a << 80 | OLD << 40 >> 48);
    BYTES("11, e8, m1", "vslide1up.vx v8, v9, a2", OLD >> 88 << 88 | OLD << 48 >> 40 | (uint8_t)a);
    BYTES("11, e8, m1", "vslidedown.vi v8, v8, 7", OLD >> 88 << 88 | OLD >> 56);
    BYTES("11, e8, m1", "vslideup.vi v8, v9, 3", OLD >> 88 << 88 | OLD << 64 >> 40 | OLD & 0xffffff);
    V("2, e32, mf2", "vl1re32.v v8, (a1); vslidedown.vi v9, v8, 1; vse32.v v9, (a1)", a, PAIR((b ^ 5) >> 32, ~a));
    V("1, e64, m2", "vl1re64.v v9, (a1); vslidedown.vi v8, v8, 3; vmv.x.s a2, v8", ~a, OLD);
    CHECK("v", "csrr a2, vlenb; vl1re64.v v9, (a1); addi a4, a1, 16; vs2r.v v8, (a4); ld a3, 40(a1)", 16, ~a, OLD);
    V("4, e32, m1", "vid.v v8; vse32.v v8, (a1)", a, PAIR(1ul << 32, 3ul << 32 | 2));
    V("3, e8, mf4", "vmv.v.x v8, a2; vse8.v v8, (a1); vmv.x.s a2, v8", (int8_t)a, OLD >> 24 << 24 | (a & 255) * 0x10101);
    V("2, e32, mf2", "vle32.v v8, (a1); addi a4, a1, 8; vsetvli zero, zero, e64, m1, ta, ma; vse32.v v8, (a4)", a, PAIR(b ^ 5, b ^ 5));
    V("4, e64, m2", "vid.v v8; addi a4, a1, 16; vse64.v v8, (a4); ld a2, 40(a1)", 3, OLD);
}

/* Of the first `count` elements of OLD, those for which `test` holds against a. */
#define MASK(type, count, test)                                                                                        \
    ({                                                                                                                 \
        u64 mask = 0;                                                                                                  \
        for (int i = 0; i < count; i++)                                                                                \
            mask |= (u64)((type)(OLD >> 8 * sizeof(type) * i) test(type) a) << i;                                      \
        mask;                                                                                                          \
    })

CASE(v_masks)
{
#define COMPARE(setting, name, type, count, test)                                                                      \
    V(#count ", " setting, "vl1re8.v v8, (a1);" name " v9, v8, a2; vsetivli zero, 1, e64, m1, ta, ma; vmv.x.s a2, v9;" \
      "slli a2, a2, 64 - " #count "; srli a2, a2, 64 - " #count, MASK(type, count, test), OLD)
    COMPARE("e8, m1", "vmseq.vx", uint8_t, 16, ==);
    COMPARE("e8, m1", "vmslt.vx", int8_t, 13, <);
    COMPARE("e16, m1", "vmsleu.vx", uint16_t, 8, <=);
    COMPARE("e16, m1", "vmsgt.vx", int16_t, 5, >);
    COMPARE("e32, m1", "vmsltu.vx", u32, 4, <);
    COMPARE("e32, m1", "vmsle.vx", int, 3, <=);
    COMPARE("e64, m1", "vmsgtu.vx", u64, 2, >);
    COMPARE("e64, m1", "vmsne.vx", u64, 2, !=);
    u64 below = MASK(uint8_t, 11, <), negative = MASK(int8_t, 11, <), all = 0x7ff;
#define COUNT(text, result)                                                                                            \
    V("11, e8, m1", "vl1re8.v v8, (a1); vmv.v.x v9, a2; vmsltu.vv v10, v8, v9; vmslt.vv v8, v8, v9;" text, result, OLD)
#define LOGIC(name, mask) COUNT(name " v9, v10, v8; vcpop.m a2, v9", __builtin_popcountg((mask) & all))
    COUNT("vfirst.m a2, v10", __builtin_ctzg(below, -1));
    COUNT("vmxor.mm v10, v10, v10; vfirst.m a2, v10", -1);
    LOGIC("vmand.mm", below & negative);
    LOGIC("vmnand.mm", ~(below & negative));
    LOGIC("vmandn.mm", below & ~negative);
    LOGIC("vmor.mm", below | negative);
    LOGIC("vmnor.mm", ~(below | negative));
    LOGIC("vmorn.mm", below | ~negative);
    LOGIC("vmxor.mm", below ^ negative);
    LOGIC("vmxnor.mm", ~(below ^ negative));
}
