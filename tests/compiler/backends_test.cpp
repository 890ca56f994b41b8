// The registry of back ends, and what `translate` does for each, on devices that are not present.

#include <gtest/gtest.h>

#include <set>

#include "common/raises.hpp"
#include "compiler/backends/registry.hpp"
#include "compiler/frontend/kernel/compile.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/lower/lower.hpp"
#include "compute/translate.hpp"
#include "example_device.hpp"

namespace polyglaze::test {
namespace {

using compiler::ExampleDevice;
using ir::Scalar;

/// Squares each element of a buffer.
compute::KernelProgram squaring(Scalar type) {
    ir::Builder builder;
    builder.program().group_size = {32, 1, 1};
    const std::uint32_t ids = builder.add_array({ir::Space::invocation_id, "", Scalar::i32, 3});
    const std::uint32_t values = builder.add_array({ir::Space::buffer, "values", type});
    const ir::Value index = builder.load(ids, builder.integer(0), 1)[0];
    const ir::Value value = builder.load(values, index, 1)[0];
    const ir::Op multiply = ir::is_real(type) ? ir::Op::mul : ir::Op::imul;
    builder.store(values, index, {builder.compute(multiply, {value, value})});
    return {std::move(builder.program())};
}

/// Whether a kernel with this `main` gets the loop probe, on a device with that limit.
bool gets_loop_probe(const std::string& body, std::uint64_t max_loop_iterations = 65'535) {
    const compiler::KernelModule module = compiler::compile_kernel(
        {"#version 450\nlayout(local_size_x = 8) in; buffer B { int b[]; };\n"
         "void main() { int id = int(gl_LocalInvocationID.x); " +
         body + "}"},
        "test");
    const compiler::Variant variant{.choices = {{}}};
    hal::Description device = example_device("gl-compute");
    device.max_loop_iterations = max_loop_iterations;
    return compute::translate({compiler::lower_kernel(module.binary, module.signature, variant)},
                              device)
        .kernel_interface.has_loop_probe;
}

TEST(Backends, OnlyLoopsThatADeviceMayCutShortGetTheProbe) {
    EXPECT_FALSE(gets_loop_probe("b[id] = 1;"));
    EXPECT_FALSE(
        gets_loop_probe("if (b[0] == id) return; for (int i = 0; i < 99; ++i) b[i] += id;"));
    EXPECT_FALSE(
        gets_loop_probe("for (int i = 0; i < 9; ++i) { if (b[i] < 0) continue; ++b[id]; }"));
    EXPECT_FALSE(gets_loop_probe("for (int i = 0; i < b[0]; ++i) b[id] += i;", 0));

    EXPECT_TRUE(gets_loop_probe("for (int i = 0; i < b[0]; ++i) b[id] += i;"));
    EXPECT_TRUE(gets_loop_probe("for (int i = 0; i < 70000; ++i) b[id] += i;"));
    EXPECT_TRUE(gets_loop_probe("for (int i = 0; i < 9; ++i) { if (b[id]++ < 0) --i; }"));
    EXPECT_TRUE(gets_loop_probe("int n = 9; if (id > 3) n = b[0]; while (n-- > 0) b[id] += n;"));
}

TEST(Backends, AreFoundByTheFormatThatADeviceTakes) {
    for (const ExampleDevice& device : compiler::example_devices()) {
        const hal::CodeFormat format = device.description.code.format;
        EXPECT_EQ(compiler::backend_for(format).format(), format) << device.name;
    }
    EXPECT_TRUE(raises([] { compiler::backend_for(hal::CodeFormat::driver_binary); },
                       {ErrorCode::unsupported}));
}

TEST(Backends, DevicesThatGetDifferentCodeHaveDifferentIdentities) {
    std::vector<ExampleDevice> devices = compiler::example_devices();
    devices.emplace_back(ExampleDevice{"narrow", example_device("native")})
        .description.vector_width = 8;
    devices.emplace_back(ExampleDevice{"single", example_device("opencl")})
        .description.limits.doubles = false;
    std::set<std::string> identities;
    for (const ExampleDevice& device : devices) {
        const std::string identity = compute::translation_identity("", device.description);
        EXPECT_TRUE(identities.insert(identity).second) << device.name;
    }
}

TEST(Backends, ANativeTypeIsNotPromoted) {
    const auto multiplies_in = [](Scalar type, std::string_view device) {
        const ir::Program program = compute::optimize_for(squaring(type), example_device(device));
        const auto product = std::ranges::find_if(program.body, [](const ir::Statement& statement) {
            return statement.op == ir::Op::imul || statement.op == ir::Op::mul;
        });
        return program.values[product->results[0]].type;
    };
    EXPECT_EQ(multiplies_in(Scalar::i8, "opencl"), Scalar::i8);
    EXPECT_EQ(multiplies_in(Scalar::i8, "gl-compute"), Scalar::i32);
    EXPECT_EQ(multiplies_in(Scalar::f16, "opencl"), Scalar::f32);
}

TEST(Backends, A64BitTypeThatIsMissingIsRefusedByName) {
    EXPECT_TRUE(
        raises([] { compute::translate(squaring(Scalar::i64), example_device("gl-compute")); },
               {ErrorCode::unsupported}, {"64-bit integers"}));
    EXPECT_TRUE(
        raises([] { compute::translate(squaring(Scalar::f64), example_device("gles-compute")); },
               {ErrorCode::unsupported}, {"double"}));
}

TEST(Backends, TheDeviceGivesTheVectorWidth) {
    hal::Description cpu = example_device("native");
    for (const std::uint32_t width : {1, 4, 8, 16}) {
        cpu.vector_width = width;
        const compiler::KernelCode code = compute::translate(squaring(Scalar::f32), cpu);
        EXPECT_EQ(code.kernel_interface.group_size[0], 32 / width);
    }
}

}  // namespace
}  // namespace polyglaze::test
