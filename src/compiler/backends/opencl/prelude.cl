// Helpers that every kernel starts with.

#define PGZ_INLINE static inline __attribute__((always_inline))

// On a GPU, mem_fence orders accesses only within the work group. A fence for the whole device needs
// OpenCL C 2.0, or NVIDIA's own instruction.
#define PGZ_SCOPED_FENCE \
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, \
                           memory_scope_device)
#ifdef __NV_CL_C_VERSION
#define PGZ_FENCE asm volatile("membar.gl;" ::: "memory")
#else
#define PGZ_FENCE mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

// Replaces the divisor by 1 where a CPU would trap: for 0, and for the least integer over -1.
#define PGZ_SIGNED_DIVISOR(a, b, type, least) \
    (((b) == (type)0) | (((a) == (type)(least)) & ((b) == (type)(-1))) ? (type)1 : (b))

PGZ_INLINE uint pgz_to_half_bits(float number) {
    ushort bits;
    vstore_half_rte(number, 0, (private half*)&bits);
    return bits;
}

PGZ_INLINE float pgz_from_half_bits(uint word) {
    ushort bits = (ushort)word;
    return vload_half(0, (private const half*)&bits);
}

// A device that has no instruction for `fma` emulates it, very slowly.
#if defined(FP_FAST_FMAF) || defined(__NV_CL_C_VERSION)
#define pgz_multiply_add fma
#else
#define pgz_multiply_add mad
#endif

// For 1 / x, exp2 and log2 a GPU gets the same instructions that its GLSL compiler would use.
#if defined(PGZ_CPU)
// A CPU's native_ functions can be far less precise than GLSL demands.
#define pgz_exp2 exp2
#define pgz_log2 log2
#define pgz_reciprocal(x) (1.0f / (x))
#elif defined(__NV_CL_C_VERSION)
// NVIDIA's native_ functions spend three more instructions on denormals, even if told to flush them.
PGZ_INLINE float pgz_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

PGZ_INLINE float pgz_log2(float x) {
    asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

PGZ_INLINE float pgz_reciprocal(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
#else
#define pgz_exp2 native_exp2
#define pgz_log2 native_log2
#define pgz_reciprocal native_recip
#endif

#ifdef __NV_CL_C_VERSION
PGZ_INLINE uint pgz_permute_bytes(uint low, uint high, uint selector) {
    uint word;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(selector));
    return word;
}

// NVIDIA's compiler would split a ushort2.
PGZ_INLINE uint pgz_pair_min(uint a, uint b) {
    uint pair;
    asm("min.u16x2 %0, %1, %2;" : "=r"(pair) : "r"(a), "r"(b));
    return pair;
}

PGZ_INLINE uint pgz_pair_max(uint a, uint b) {
    uint pair;
    asm("max.u16x2 %0, %1, %2;" : "=r"(pair) : "r"(a), "r"(b));
    return pair;
}
#else
#define pgz_pair_min(a, b) as_uint(min(as_ushort2(a), as_ushort2(b)))
#define pgz_pair_max(a, b) as_uint(max(as_ushort2(a), as_ushort2(b)))
#endif
