// What NVIDIA's GPUs have and its OpenCL does not offer, in inline PTX. `mask` holds the lanes that
// make the call together.

PGZ_INLINE uint pgz_subgroup_lane(void) {
    uint lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

PGZ_INLINE uint pgz_subgroup_ballot(uint condition, uint mask) {
    uint lanes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
                 : "=r"(lanes) : "r"(condition), "r"(mask));
    return lanes;
}

PGZ_INLINE uint pgz_subgroup_shuffle(uint word, uint source, uint mask) {
    uint result;
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;"
                 : "=r"(result) : "r"(word), "r"(source), "r"(mask));
    return result;
}

PGZ_INLINE void pgz_subgroup_barrier(uint mask) {
    asm volatile("bar.warp.sync %0;" : : "r"(mask) : "memory");
}

PGZ_INLINE float pgz_add_to_global(volatile global float* sum, float term) {
    float old;
    asm volatile("atom.global.add.f32 %0, [%1], %2;"
                 : "=f"(old) : "l"((ulong)sum), "f"(term) : "memory");
    return old;
}

PGZ_INLINE float pgz_add_to_local(volatile local float* sum, float term) {
    float old;
    asm volatile("atom.shared.add.f32 %0, [%1], %2;"
                 : "=f"(old) : "l"((ulong)sum), "f"(term) : "memory");
    return old;
}
