name: urcu
about: liburcu's uatomic.h, which documents a full barrier around each update that returns a value.
c:
  package: liburcu-dev
  host_include_dirs:
    - /usr/include/x86_64-linux-gnu
    - /usr/include/aarch64-linux-gnu
    - /usr/include/riscv64-linux-gnu
  includes: [urcu/arch.h, urcu/uatomic.h]
  code: |
    /* Before version 0.13, only the code for the host is installed. */
    #if (defined(__x86_64__) && !defined(URCU_ARCH_X86)) || (defined(__aarch64__) && !defined(URCU_ARCH_AARCH64)) \
        || (defined(__riscv) && !defined(URCU_ARCH_RISCV))
    #error "these liburcu headers do not choose their code by the target: use version 0.13 or later"
    #endif
    #ifndef CONFIG_RCU_SMP
    #error "this liburcu is configured for one processor, and has no barriers"
    #endif
  types: { u8: uint8_t, u16: uint16_t, u32: uint32_t, u64: uint64_t }
  ops:
    init(x, v): "*x = v;"
    read(x): return uatomic_read(x);
    write(x, v): uatomic_set(x, v);
    unlocked_write(x, v): uatomic_set(x, v);

    exchange(x, v): return uatomic_xchg(x, v);
    compare_exchange(x, expected, new): |
      {type} wanted = *expected;
      *expected = uatomic_cmpxchg(x, wanted, new);
      return *expected == wanted;
    fetch_add(x, v): return uatomic_add_return(x, v) - v;
    fetch_sub(x, v): return uatomic_sub_return(x, v) + v;
    add_fetch(x, v): return uatomic_add_return(x, v);
    sub_fetch(x, v): return uatomic_sub_return(x, v);

    compiler_barrier(): cmm_barrier();
    read_barrier(): cmm_smp_rmb();
    write_barrier(): cmm_smp_wmb();
    memory_barrier(): cmm_smp_mb();
    spin_delay(): caa_cpu_relax();
