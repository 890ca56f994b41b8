#include "image/codegen/build_pass.hpp"

#include "image/codegen/group_sweep/group_loops.hpp"
#include "image/codegen/histogram_counter.hpp"
#include "image/codegen/patch_loops.hpp"
#include "image/codegen/pixel_evaluator.hpp"
#include "image/codegen/row_loops.hpp"
#include "image/codegen/texture_pixels.hpp"
#include "image/codegen/windows/window_builder.hpp"
#include "os/large_stack.hpp"

namespace polyglaze::image {
namespace codegen {
namespace {

auto loops_for(const PassKernel& kernel) {
    if (kernel.window) {
        return &emit_sliding_window;
    }
    if (kernel.sweeps_on_gpu()) {
        return &emit_group_loops;
    }
    return kernel.sweeps_on_cpu() ? &emit_row_loops : &emit_patch_loops;
}

void emit_compute_kernel(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels) {
    const auto emit_loops = loops_for(kernel);
    if (!kernel.counts_histogram()) {
        emit_loops(builder, kernel, pixels, buffer_writer(builder, kernel.output, "output"));
        return;
    }
    HistogramCounter histogram(builder, kernel);
    emit_loops(builder, kernel, pixels,
               [&](const Vec2& /*pixel*/, const Color& color) { histogram.count(color); });
    histogram.finish();
}

ir::Program build_program(const PassKernel& kernel) {
    PassBuilder builder;
    PixelEvaluator pixels(builder, kernel);
    if (kernel.draws()) {
        emit_draw(builder, kernel.output, [&](const Vec2& pixel) {
            return pixels.evaluate(kernel.result, {pixel, pixel}, {});
        });
    } else {
        emit_compute_kernel(builder, kernel, pixels);
    }
    return std::move(builder.ir_builder().program());
}

}  // namespace
}  // namespace codegen

compute::KernelProgram build_pass(const PassKernel& kernel) {
    const bool is_vectorized =
        kernel.window ? kernel.window->runs_as_loop : kernel.sweep.is_vectorized;
    // Inlining recurses as deeply as a stage's statements are nested.
    return {os::with_large_stack([&] { return codegen::build_program(kernel); }),
            {.coarsen = true,
             .merges_accesses = !kernel.draws(),
             .reuses_rows = kernel.blocks.reuses_rows,
             .optimizes_samples = !kernel.draws(),
             .vectorize = is_vectorized ? ir::Vectorize::always : ir::Vectorize::never,
             .reaches = kernel.unrolled_reaches,
             .is_reproducible = true,
             .early_loads = static_cast<std::uint32_t>(kernel.blocks.early_loads)}};
}

}  // namespace polyglaze::image
