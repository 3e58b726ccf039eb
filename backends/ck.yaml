name: ck
about: Concurrency Kit's ck_pr.h, whose operations order nothing, with its own fences wherever an order is promised.
c:
  package: libck-dev
  host_include_dirs: [/usr/include]
  prelude: |
    /* ck_md.h describes the machine that it was installed for. With the CK_MD_TSO of an x86 host, most
     * fences would be empty on any target, so put in what ck's configure script chooses for this one. */
    #include <ck_md.h>
    #undef CK_MD_TSO
    #undef CK_MD_PSO
    #undef CK_MD_RMO
    #ifdef __x86_64__
    #define CK_MD_TSO
    #else
    #define CK_MD_RMO
    #endif
  includes: [ck_pr.h, ck_spinlock.h]
  code: |
    /* What makes a read-modify-write a full barrier, on each side of it. */
    #ifdef CK_MD_TSO
    #define AROUND_UPDATE() ck_pr_barrier()
    #else
    #define AROUND_UPDATE() ck_pr_fence_memory()
    #endif
  types: { u8: uint8_t, u16: uint16_t, u32: uint32_t, u64: uint64_t, flag: ck_spinlock_fas_t }
  if_declared: [ck_pr_cas_64_2_value, ck_pr_load_64_2]
  ops:
    init(x, v): "*x = v;"
    read(x): return ck_pr_load_{bits}(x);
    write(x, v): ck_pr_store_{bits}(x, v);
    unlocked_write(x, v): ck_pr_store_{bits}(x, v);

    read_acquire(x): |
      {type} value = ck_pr_load_{bits}(x);
      ck_pr_fence_acquire();
      return value;
    write_release(x, v): |
      ck_pr_fence_release();
      ck_pr_store_{bits}(x, v);

    exchange(x, v): |
      AROUND_UPDATE();
      {type} old = ck_pr_fas_{bits}(x, v);
      AROUND_UPDATE();
      return old;
    compare_exchange(x, expected, new): |
      AROUND_UPDATE();
      bool swapped = ck_pr_cas_{bits}_value(x, *expected, new, expected);
      AROUND_UPDATE();
      return swapped;
    fetch_add(x, v): |
      AROUND_UPDATE();
      {type} old = ck_pr_faa_{bits}(x, v);
      AROUND_UPDATE();
      return old;
    fetch_sub(x, v): return lit_fetch_add_u{bits}(x, -v);

    read_u128(x): |
      uint64_t value[2];
      ck_pr_load_64_2((uint64_t *)x, value);
      return ({type})value[1] << 64 | value[0];
    compare_exchange_u128(x, expected, new): |
      uint64_t compare[2] = {(uint64_t)*expected, (uint64_t)(*expected >> 64)};
      uint64_t set[2] = {(uint64_t)new, (uint64_t)(new >> 64)}, value[2];
      AROUND_UPDATE();
      bool swapped = ck_pr_cas_64_2_value((uint64_t *)x, compare, set, value);
      AROUND_UPDATE();
      *expected = ({type})value[1] << 64 | value[0];
      return swapped;

    init_flag(f): ck_spinlock_fas_init(f);
    test_set_flag(f): return ck_spinlock_fas_trylock(f);
    unlocked_test_flag(f): return !ck_spinlock_fas_locked(f);
    clear_flag(f): ck_spinlock_fas_unlock(f);

    compiler_barrier(): ck_pr_barrier();
    read_barrier(): ck_pr_fence_acquire();
    write_barrier(): ck_pr_fence_release();
    memory_barrier(): ck_pr_fence_memory();
    spin_delay(): ck_pr_stall();
known:
  - test: compare-exchange-values.u128
    arch: [aarch64, aarch64-lse, aarch64-rcpc, aarch64-outline]
    why: A `ck_pr_cas_64_2_value` that fails gives what a lone `ldxp` read, which can be half of each of two values.
