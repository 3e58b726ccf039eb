/* What a program that was written for GenMC expects of <genmc.h>. */
#ifndef LITMUS_GENMC_H
#define LITMUS_GENMC_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef pthread_t __VERIFIER_thread_t;
typedef struct litmus_hazard __VERIFIER_hazptr_t, __VERIFIER_hp_t;

void __VERIFIER_assume(bool holds);
int __VERIFIER_nondet_int(void);
void __VERIFIER_loop_begin(void);
void __VERIFIER_spin_start(void);
void __VERIFIER_spin_end(bool leaves);

#ifdef __cplusplus
}
#endif

#define __VERIFIER_spawn(function, argument) \
    __extension__({ pthread_t litmus_thread; pthread_create(&litmus_thread, NULL, function, argument); litmus_thread; })
#define __VERIFIER_spawn_symmetric(function, argument, twin) ((void)(twin), __VERIFIER_spawn(function, argument))
#define __VERIFIER_join(thread) __extension__({ void *litmus_result; pthread_join(thread, &litmus_result); litmus_result; })
#define __VERIFIER_join_symmetric(thread) ((void)pthread_join(thread, NULL))

/* Hints for GenMC's own reductions. The code that they mark runs as it is. */
#define __VERIFIER_local_write(...) do { __VA_ARGS__; } while (0)
#define __VERIFIER_final_write(...) do { __VA_ARGS__; } while (0)
#define __VERIFIER_helped_CAS(...) do { __VA_ARGS__; } while (0)
#define __VERIFIER_helping_CAS(...) do { __VA_ARGS__; } while (0)
#define __VERIFIER_optional(...) do { __VA_ARGS__; } while (0)
#define __VERIFIER_speculative_read(...) (__VA_ARGS__)
#define __VERIFIER_confirming_read(...) (__VA_ARGS__)
#define __VERIFIER_confirming_CAS(...) (__VA_ARGS__)
#define __VERIFIER_final_CAS(...) (__VA_ARGS__)

/* Hazard pointers in their simplest correct form: what is retired is never freed. */
#define __VERIFIER_hp_alloc() ((__VERIFIER_hp_t *)NULL)
#define __VERIFIER_hp_protect(hazard, place) ((void)(hazard), __atomic_load_n((void **)(place), __ATOMIC_ACQUIRE))
#define __VERIFIER_hp_clear(hazard) ((void)(hazard))
#define __VERIFIER_hp_free(hazard) ((void)(hazard))
#define __VERIFIER_hp_retire(pointer) ((void)(pointer))

#endif
