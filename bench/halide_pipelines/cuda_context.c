/* Replaces two weak functions of Halide's runtime, so that its pipelines run in the application's
 * CUDA context. Halide would create its own, in which CuPy's arrays and events are not valid. */

#include <stdbool.h>

void* bench_cuda_context; /* peers/halide_aot.py sets it. */

int halide_cuda_acquire_context(void* user_context, void** context, bool create) {
    (void)user_context;
    (void)create;
    *context = bench_cuda_context;
    return 0;
}

int halide_cuda_release_context(void* user_context) {
    (void)user_context;
    return 0;
}
