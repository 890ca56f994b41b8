#define PGZ_INLINE static inline __attribute__((always_inline))

// NVIDIA's mem_fence reaches only the work group.
#ifdef __NV_CL_C_VERSION
#define PGZ_FENCE asm volatile("membar.gl;" ::: "memory")
#else
#define PGZ_FENCE mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

// A CPU traps on both of these divisions.
PGZ_INLINE int pgz_signed_divisor(uint dividend, uint divisor) {
    return divisor == 0u || (dividend == 0x80000000u && divisor == 0xffffffffu) ? 1 : (int)divisor;
}

// OpenCL only recommends that NaN gives 0.
#define PGZ_TO_INT(x) ((x) == (x) ? convert_int_sat(x) : 0)
#define PGZ_TO_UINT(x) ((x) > 0 ? convert_uint_sat(x) : 0u)

PGZ_INLINE uint pgz_to_half_bits(float number) {
    ushort bits;
    vstore_half_rte(number, 0, (private half*)&bits);
    return bits;
}

PGZ_INLINE float pgz_from_half_bits(uint word) {
    ushort bits = (ushort)word;
    return vload_half(0, (private const half*)&bits);
}
