// How the optimized passes without line buffers access memory on a GPU.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "compiler/backends/registry.hpp"
#include "compute/translate.hpp"
#include "image/codegen/build_pass.hpp"
#include "planning.hpp"

namespace polyglaze::image::test {
namespace {

/// Counts the accesses to buffers in the optimized program of an image's only pass.
struct BufferAccesses {
    BufferAccesses(const ImageValue& image, std::string_view target) {
        const auto devices = compiler::example_devices();
        const auto device = std::ranges::find(devices, target, &compiler::ExampleDevice::name);
        const Planned planned(image, device->description);
        EXPECT_EQ(planned.plan.passes.size(), 1);
        const ir::Program program = compute::optimize_for(
            build_pass(describe_kernel(planned.plan, planned.graph, planned.plan.passes[0])),
            planned.device);
        const auto accesses_words = [&](const ir::Statement& statement) {
            return ir::is_access(statement) &&
                   program.arrays[statement.target].space == ir::Space::buffer &&
                   program.arrays[statement.target].type == ir::Scalar::i32;
        };
        ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool) {
            if (accesses_words(statement) && ir::is_load(statement)) {
                ++loads[statement.results.size()];
            } else if (accesses_words(statement)) {
                ++stores[statement.operands.size() - 1];
            } else if (ir::is_loop(statement)) {
                loads_in_every_iteration +=
                    std::ranges::count_if(statement.body, [&](const ir::Statement& inner) {
                        return accesses_words(inner) && ir::is_load(inner);
                    });
            }
        });
    }

    // By the number of words that one moves.
    std::map<std::size_t, int> loads;
    std::map<std::size_t, int> stores;
    std::int64_t loads_in_every_iteration = 0;
};

TEST(PatchPasses, TurnAPatchWithWideAccesses) {
    for (const char* target : {"cuda", "vulkan", "opencl", "gl-compute"}) {
        SCOPED_TRACE(target);
        BufferAccesses of_four(with(source(), "rotate", "angle", 90), target);
        EXPECT_EQ(of_four.loads[4], 4);
        EXPECT_EQ(of_four.stores[4], 4);
        BufferAccesses of_three(with(source(600, 400, rgb8), "rotate", "angle", 90), target);
        EXPECT_EQ(of_three.loads[1], 12);
        EXPECT_EQ(of_three.stores[1], 12);
    }
}

TEST(PatchPasses, LoadOnlyTheNewRowsOfAnEnlargement) {
    constexpr std::string_view enlarge = R"(
        #pragma input(src, 1)
        #pragma map(src, mat3x2(0.5, 0, 0, 0.5, 0, 0))
        #pragma size(2 * src_size.x, 2 * src_size.y)
        vec4 mainPixel(ivec2 p) { return pgz_sample(src, ivec2(0), 0.5 * vec2(p) - 0.25); })";
    BufferAccesses accesses(with_source(source(), enlarge), "cuda");
    EXPECT_GT(accesses.loads[1], 0);
    EXPECT_EQ(accesses.loads_in_every_iteration, 0);
}

TEST(PatchPasses, LoadNothingAheadIfTheColumnMovesWithTheRow) {
    constexpr std::string_view wave = R"(
        #pragma input(src, 3, 1)
        #pragma map(src, 0.5)
        #pragma size(2 * src_size.x, 2 * src_size.y)
        vec4 mainPixel(ivec2 p) {
            return pgz_sample(src, ivec2(0), 0.5 * vec2(p) - 0.25 + vec2(sin(0.2 * float(p.y)), 0));
        })";
    BufferAccesses accesses(with_source(source(), wave), "cuda");
    EXPECT_GT(accesses.loads[1], 0);
    EXPECT_EQ(accesses.loads_in_every_iteration, accesses.loads[1]);
}

}  // namespace
}  // namespace polyglaze::image::test
