#include "image/codegen/build_pass.hpp"

#include "image/codegen/block_loops.hpp"
#include "image/codegen/histogram_counter.hpp"
#include "image/codegen/pixel_evaluator.hpp"
#include "image/codegen/texture_pixels.hpp"
#include "os/large_stack.hpp"

namespace polyglaze::image {
namespace codegen {
namespace {

void emit_compute_kernel(PassBuilder& builder, const PassKernel& kernel, PixelEvaluator& pixels) {
    BlockWork work;
    work.fill = [&](std::size_t line_buffer, const Vec2& pixel, const Cell& cell) {
        pixels.fill_line_buffer(line_buffer, pixel, cell);
    };
    work.compute = [&](const Vec2& pixel, const Cell& cell) {
        return pixels.evaluate(kernel.result, pixel, cell);
    };
    if (!kernel.counts_histogram()) {
        work.write = buffer_writer(builder, kernel.output, "output");
        emit_block_loops(builder, kernel, work);
        return;
    }
    HistogramCounter histogram(builder, kernel);
    work.write = [&](const Vec2& /*pixel*/, const Color& color) { histogram.count(color); };
    emit_block_loops(builder, kernel, work);
    histogram.finish();
}

ir::Program build_program(const PassKernel& kernel) {
    PassBuilder builder;
    PixelEvaluator pixels(builder, kernel);
    if (kernel.draws()) {
        emit_draw(builder, kernel.output, [&](const Vec2& pixel) {
            return pixels.evaluate(kernel.result, pixel, std::nullopt);
        });
    } else {
        emit_compute_kernel(builder, kernel, pixels);
    }
    return std::move(builder.ir_builder().program());
}

}  // namespace
}  // namespace codegen

compute::KernelProgram build_pass(const PassKernel& kernel) {
    const PassKernel::Blocks& blocks = kernel.blocks;
    const bool is_vector = blocks.runs_as_loop && blocks.invocations > 1;
    // Inlining recurses as deeply as a stage's statements are nested.
    return {os::with_large_stack([&] { return codegen::build_program(kernel); }),
            {.coarsen = true,
             .vectorize = is_vector ? ir::Vectorize::always : ir::Vectorize::never,
             .reaches = kernel.unrolled_reaches}};
}

}  // namespace polyglaze::image
