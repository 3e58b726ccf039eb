/* What `litmus audit` puts around a call. It comes first in each source, so it includes nothing. */
#ifdef __cplusplus
extern "C"
#endif
void __litmus_observe(const char *name, __UINT64_TYPE__ value);

#define LITMUS_AUDIT(name) \
    static __inline__ __attribute__((always_inline, unused)) void litmus_audit_##name(__attribute__((unused)) char *guard)
#define LITMUS_AUDIT_FENCE(name, order) \
    LITMUS_AUDIT(name) { litmus_audit_compiler(0); __atomic_thread_fence(order); litmus_audit_compiler(0); }

LITMUS_AUDIT(none) {}
LITMUS_AUDIT(compiler) { __asm__ __volatile__("" ::: "memory"); }
LITMUS_AUDIT_FENCE(acquire, __ATOMIC_ACQUIRE)
LITMUS_AUDIT_FENCE(release, __ATOMIC_RELEASE)
LITMUS_AUDIT_FENCE(seq_cst, __ATOMIC_SEQ_CST)
