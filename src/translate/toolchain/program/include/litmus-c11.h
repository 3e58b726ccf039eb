/* Goes before each source that the c11 engine compiles. */
#pragma GCC system_header

#ifdef __clang__
/* clang announces every compare-and-swap as a strong one, so a weak one is announced here. */
#ifdef __cplusplus
extern "C" {
#endif
#define __LITMUS_DECLARE(bits, type) \
    typedef type __litmus_u##bits __attribute__((__may_alias__, __aligned__(1))); \
    __attribute__((__nothrow__)) unsigned char __tsan_atomic##bits##_compare_exchange_weak(void *, void *, type, int, int);
__LITMUS_DECLARE(8, unsigned char)
__LITMUS_DECLARE(16, unsigned short)
__LITMUS_DECLARE(32, unsigned int)
__LITMUS_DECLARE(64, unsigned long long)
__LITMUS_DECLARE(128, unsigned __int128)
__attribute__((__nothrow__)) unsigned char __litmus_weak_compare_exchange_of_odd_size(void);
#ifdef __cplusplus
}
#endif

#define __LITMUS_SIZED(bits, expected, desired, success, failure) \
    sizeof *__litmus_object == bits / 8 && sizeof *(desired) == bits / 8 \
        ? __tsan_atomic##bits##_compare_exchange_weak( \
              (void *)__litmus_object, (void *)(expected), *(const __litmus_u##bits *)(desired), success, failure)
#define __LITMUS_WEAK(...) \
    (0 != (__LITMUS_SIZED(8, __VA_ARGS__) : __LITMUS_SIZED(16, __VA_ARGS__) : __LITMUS_SIZED(32, __VA_ARGS__) \
           : __LITMUS_SIZED(64, __VA_ARGS__) : __LITMUS_SIZED(128, __VA_ARGS__) \
           : __litmus_weak_compare_exchange_of_odd_size()))
#define __LITMUS_BY_VALUE(load, object, expected, desired, success, failure) __extension__({ \
    __auto_type __litmus_object = (object); \
    __typeof__(load(__litmus_object, 0)) __litmus_desired = (desired); \
    __LITMUS_WEAK(expected, __builtin_addressof(__litmus_desired), (int)(success), (int)(failure)); })

#define __c11_atomic_compare_exchange_weak(...) __LITMUS_BY_VALUE(__c11_atomic_load, __VA_ARGS__)
#define __atomic_compare_exchange_n(object, expected, desired, weak, success, failure) \
    ((weak) ? __LITMUS_BY_VALUE(__atomic_load_n, object, expected, desired, success, failure) \
            : __atomic_compare_exchange_n(object, expected, desired, 0, success, failure))
#define __atomic_compare_exchange(object, expected, desired, weak, success, failure) \
    ((weak) ? __extension__({ \
                  __auto_type __litmus_object = (object); \
                  __LITMUS_WEAK(expected, desired, (int)(success), (int)(failure)); }) \
            : __atomic_compare_exchange(object, expected, desired, 0, success, failure))
#else
/* gcc does so when it is not a constant that asks for a weak one. */
#define __LITMUS_EITHER(builtin, object, expected, desired, weak, success, failure) \
    ((weak) ? builtin(object, expected, desired, 1, success, failure) \
            : builtin(object, expected, desired, 0, success, failure))
#define __atomic_compare_exchange_n(...) __LITMUS_EITHER(__atomic_compare_exchange_n, __VA_ARGS__)
#define __atomic_compare_exchange(...) __LITMUS_EITHER(__atomic_compare_exchange, __VA_ARGS__)
#endif

