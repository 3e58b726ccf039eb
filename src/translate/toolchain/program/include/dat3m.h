/* What a program that was written for Dartagnan expects of <dat3m.h>. */
#ifndef LITMUS_DAT3M_H
#define LITMUS_DAT3M_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

void __VERIFIER_assert(int holds);
void __VERIFIER_assume(int holds);
bool __VERIFIER_nondet_bool(void);
int __VERIFIER_nondet_int(void);
int __VERIFIER_nondet_uint(void);
unsigned __VERIFIER_tid(void);
void __VERIFIER_loop_bound(int turns);
void __VERIFIER_loop_begin(void);
void __VERIFIER_spin_start(void);
void __VERIFIER_spin_end(int leaves);

#ifdef __cplusplus
}
#endif

/* litmus finds waits by itself. */
#define await_while(condition) while (condition)

#endif
