/* The hooks of other checkers, as they behave on a real machine. The interpreter knows them by name. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#define HOOK __attribute__((weak))

HOOK void __VERIFIER_assume(int holds)
{
    if (!holds) {
        fputs("\nlitmus_assume: false\n", stderr);
        _Exit(0);
    }
}

HOOK void __VERIFIER_assert(int holds)
{
    if (!holds)
        abort();
}

HOOK void __VERIFIER_error(void) { abort(); }

HOOK unsigned __VERIFIER_tid(void)
{
    static unsigned threads;
    static __thread unsigned own;
    if (!own)
        own = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
    return own - 1;
}

static int coin(void)
{
    unsigned char drawn = 0;
    return getrandom(&drawn, 1, 0) > 0 && drawn % 2;
}

#define NONDET(name, type) HOOK type __VERIFIER_nondet_##name(void) { return (type)coin(); }
NONDET(bool, _Bool)
NONDET(char, char)
NONDET(uchar, unsigned char)
NONDET(short, short)
NONDET(ushort, unsigned short)
NONDET(int, int)
NONDET(uint, unsigned)
NONDET(long, long)
NONDET(ulong, unsigned long)
NONDET(unsigned, unsigned)
NONDET(longlong, long long)
NONDET(ulonglong, unsigned long long)
NONDET(size_t, size_t)

HOOK void __VERIFIER_loop_bound(int turns) { (void)turns; }
HOOK void __VERIFIER_loop_begin(void) {}
HOOK void __VERIFIER_spin_start(void) {}
HOOK void __VERIFIER_spin_end(int leaves) { (void)leaves; }
