// 1 / x, exp2 and log2 for a GPU: the same instructions that its GLSL compiler would use.
#define pgz_reciprocal native_recip

#ifdef __NV_CL_C_VERSION
// NVIDIA's native_ functions spend three more instructions on denormals, even if told to flush them.
PGZ_INLINE float pgz_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

PGZ_INLINE float pgz_log2(float x) {
    asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
#else
#define pgz_exp2 native_exp2
#define pgz_log2 native_log2
#endif
