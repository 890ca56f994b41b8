// What a GPU's sweeps leave out for the sake of some drivers.

#include <gtest/gtest.h>

#include <algorithm>

#include "compiler/backends/registry.hpp"
#include "compute/translate.hpp"
#include "image/codegen/build_pass.hpp"
#include "planning.hpp"

namespace polyglaze::image::test {
namespace {

bool blur_takes_local_memory(std::string_view target) {
    const auto devices = compiler::example_devices();
    const auto device = std::ranges::find(devices, target, &compiler::ExampleDevice::name);
    const Planned planned(with(source(), "blur", "sigma", 2), device->description);
    const ir::Program program = compute::optimize_for(
        build_pass(describe_kernel(planned.plan, planned.graph, planned.plan.passes.at(0))),
        planned.device);
    bool is_found = false;
    ir::for_each_statement(program.body, [&](const ir::Statement& statement, bool) {
        is_found |=
            ir::is_access(statement) && program.arrays[statement.target].space == ir::Space::local;
    });
    return is_found;
}

TEST(SweepPasses, TakeNoLocalMemoryOnVulkan) {
    EXPECT_TRUE(blur_takes_local_memory("cuda"));
    EXPECT_FALSE(blur_takes_local_memory("vulkan"));
}

TEST(SweepPasses, UnrollALargeStageOnlyWhereLongKernelsCompileWell) {
    const auto is_unrolled = [](int statements, bool compiles_long_kernels_well) {
        std::string text = R"(
            uniform int radius = 3;
            #pragma input(src, radius, 0)
            vec4 mainPixel(ivec2 p) {
                vec4 sum = vec4(0);
                for (int i = -radius; i <= radius; ++i) sum += src(p + ivec2(i, 0));)";
        for (int statement = 0; statement < statements; ++statement) {
            text += "sum = sum * sum.yzwx + 0.5;";
        }
        hal::Description device = gpu();
        device.compiles_long_kernels_well = compiles_long_kernels_well;
        const Planned planned(with_source(source(), text + "return sum; }"), device);
        return planned.plan.passes.at(0).block.max_unrolled_halo > 0;
    };
    EXPECT_TRUE(is_unrolled(1, false));
    EXPECT_TRUE(is_unrolled(40, true));
    EXPECT_FALSE(is_unrolled(40, false));
}

}  // namespace
}  // namespace polyglaze::image::test
