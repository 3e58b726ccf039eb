name: postgres
about: PostgreSQL's own port/atomics.h, as installed, or from a source tree named with --cflags -I.
c:
  package: postgresql-server-dev-15
  include_dirs: [/usr/include/postgresql/15/server]
  prelude: |
    #include <postgres.h>
    /* A tree configured with assertions would call into the server. */
    #undef Assert
    #undef AssertPointerAlignment
    #define Assert(condition) ((void)0)
    #define AssertPointerAlignment(pointer, boundary) ((void)0)
  includes: [port/atomics.h]
  code: |
    /* atomics.h picks its code by the compiler's target, but pg_config.h describes one machine. */
    #if SIZEOF_VOID_P != 8 || defined(PG_HAVE_ATOMIC_U32_SIMULATION) || defined(PG_HAVE_ATOMIC_U64_SIMULATION)
    #error "this pg_config.h is not for a 64-bit machine with atomics: configure a source tree for the target"
    #endif
    /* port.h points these at a library that is not linked. */
    #undef printf
    #undef fprintf
    #undef sprintf
    #undef snprintf
    #undef vprintf
    #undef vfprintf
    #undef vsprintf
    #undef vsnprintf
    #undef strerror
    #undef strerror_r
    #undef qsort
  # What later versions have.
  if_declared:
    - pg_atomic_read_membarrier_u{bits}
    - pg_atomic_write_membarrier_u{bits}
    - pg_atomic_unlocked_write_u64
    - pg_atomic_monotonic_advance_u{bits}
  types: { u32: pg_atomic_uint32, u64: pg_atomic_uint64, flag: pg_atomic_flag }
  ops:
    init(x, v): pg_atomic_init_u{bits}(x, v);
    read(x): return pg_atomic_read_u{bits}(x);
    write(x, v): pg_atomic_write_u{bits}(x, v);
    unlocked_write(x, v): pg_atomic_unlocked_write_u{bits}(x, v);

    read_membarrier(x): return pg_atomic_read_membarrier_u{bits}(x);
    write_membarrier(x, v): pg_atomic_write_membarrier_u{bits}(x, v);
    exchange(x, v): return pg_atomic_exchange_u{bits}(x, v);
    compare_exchange(x, expected, new): return pg_atomic_compare_exchange_u{bits}(x, expected, new);
    fetch_add(x, v): return pg_atomic_fetch_add_u{bits}(x, v);
    fetch_sub(x, v): return pg_atomic_fetch_sub_u{bits}(x, v);
    fetch_and(x, v): return pg_atomic_fetch_and_u{bits}(x, v);
    fetch_or(x, v): return pg_atomic_fetch_or_u{bits}(x, v);
    add_fetch(x, v): return pg_atomic_add_fetch_u{bits}(x, v);
    sub_fetch(x, v): return pg_atomic_sub_fetch_u{bits}(x, v);
    monotonic_advance(x, target): return pg_atomic_monotonic_advance_u{bits}(x, target);

    init_flag(f): pg_atomic_init_flag(f);
    test_set_flag(f): return pg_atomic_test_set_flag(f);
    unlocked_test_flag(f): return pg_atomic_unlocked_test_flag(f);
    clear_flag(f): pg_atomic_clear_flag(f);

    compiler_barrier(): pg_compiler_barrier();
    read_barrier(): pg_read_barrier();
    write_barrier(): pg_write_barrier();
    memory_barrier(): pg_memory_barrier();
    spin_delay(): pg_spin_delay();
