// What the GL driver offers beyond what images use, on every GL device.

#include <gtest/gtest.h>

#include <cstring>

#include "common/raises.hpp"
#include "common/scratch_folder.hpp"
#include "compiler/dsl/math.hpp"
#include "compiler/dsl/statements.hpp"
#include "compute/built_kernel.hpp"
#include "drivers/gl/discovery.hpp"

namespace polyglaze::test {
namespace {

std::vector<hal::Adapter> gl_adapters(std::string_view api) {
    std::vector<hal::Adapter> adapters = gl::discover().adapters;
    std::erase_if(adapters, [&](const hal::Adapter& adapter) { return adapter.info.api != api; });
    EXPECT_FALSE(adapters.empty());
    return adapters;
}

std::string compute_header(const hal::Adapter& adapter) {
    return std::string(adapter.info.code.es ? "#version 310 es" : "#version 430") + R"(
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Results { int results[]; };)";
}

template <class Value>
hal::Argument by_value(const Value& value) {
    return std::as_bytes(std::span(&value, 1));
}

template <std::size_t count>
std::array<int, count> run_once(hal::Device& device, hal::Program& program,
                                std::vector<hal::Argument> arguments) {
    std::array<int, count> results{};
    const auto memory = device.allocate(sizeof results);
    arguments.insert(arguments.begin(), memory.get());
    device.launch(program, arguments, {}, {});
    device
        .download(std::as_writable_bytes(std::span(results)).data(), *memory,
                  {.row_bytes = sizeof results}, {})
        ->wait();
    return results;
}

TEST(GlCompute, TakesEveryScalarTypeAsAnArgument) {
    for (const hal::Adapter& adapter : gl_adapters("gl-compute")) {
        const auto device = adapter.open();
        const auto program = device->build({hal::CodeFormat::glsl, compute_header(adapter) + R"(
            layout(location = 1) uniform int i8;
            layout(location = 2) uniform uint u8;
            layout(location = 3) uniform int i16;
            layout(location = 4) uniform uint u16;
            layout(location = 5) uniform int i32;
            layout(location = 6) uniform uint u32;
            layout(location = 7) uniform bool flag;
            layout(location = 8) uniform float f32;
            void main() {
                int all[8] = int[](i8, int(u8), i16, int(u16), i32, int(u32 >> 1), int(flag), int(4.0 * f32));
                for (int i = 0; i < 8; ++i) results[i] = all[i];
            })"});
        const std::tuple<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, int, unsigned,
                         bool, float>
            values{-100, 200, -30'000, 60'000, -7, 4'000'000'000, true, 0.75F};
        const auto arguments =
            std::apply([](const auto&... each) { return std::vector{by_value(each)...}; }, values);
        EXPECT_EQ(run_once<8>(*device, *program, arguments),
                  (std::array{-100, 200, -30'000, 60'000, -7, 2'000'000'000, 1, 3}));

        if (adapter.info.limits.doubles) {
            const auto wide = device->build({hal::CodeFormat::glsl, compute_header(adapter) + R"(
                layout(location = 1) uniform double f64;
                void main() { results[0] = int(f64); })"});
            EXPECT_EQ(run_once<1>(*device, *wide, {by_value(123'456'789.0)})[0], 123'456'789);
        }
    }
}

TEST(GlCompute, ABinaryRunsInAnotherContextAndADamagedOneIsRefused) {
    for (const hal::Adapter& adapter : gl_adapters("gl-compute")) {
        const std::string source = compute_header(adapter) + "void main() { results[0] = 42; }";
        std::string binary = adapter.open()->build({hal::CodeFormat::glsl, source})->binary();
        EXPECT_EQ(binary.find(source), std::string::npos);

        const auto device = adapter.open();
        EXPECT_EQ(
            run_once<1>(*device, *device->build({hal::CodeFormat::driver_binary, binary}), {})[0],
            42);
        binary[0] ^= 1;
        EXPECT_TRUE(raises(
            [&] {
                device->build({hal::CodeFormat::driver_binary, binary});
            },
            {ErrorCode::build_failed}, {"refused"}));
    }
}

TEST(GlCompute, AWrongSourceGivesTheLogAndHarmsNothing) {
    for (const hal::Adapter& adapter : gl_adapters("gl-compute")) {
        const auto device = adapter.open();
        const std::string header = compute_header(adapter);
        EXPECT_TRUE(raises(
            [&] {
                device->build(
                    {hal::CodeFormat::glsl, header + "void main() { results[0] = missing; }"});
            },
            {ErrorCode::build_failed}, {"missing"}));
        EXPECT_EQ(run_once<1>(*device,
                              *device->build({hal::CodeFormat::glsl,
                                              header + "void main() { results[0] = 1; }"}),
                              {})[0],
                  1);
    }
}

TEST(GlCompute, MovesRowsThroughPinnedAndOrdinaryMemory) {
    for (const hal::Adapter& adapter : gl_adapters("gl-compute")) {
        const auto device = adapter.open();
        const auto memory = device->allocate(256);
        const auto pinned = device->allocate_pinned(256);
        std::memcpy(pinned->host_address() + 8, "ab-cd", 5);
        device->upload(*memory, pinned->host_address() + 8, {5, 2, 2, 10, 3}, {});
        std::string text = "......";
        device->download(reinterpret_cast<std::byte*>(text.data()), *memory, {5, 2, 2, 10, 4}, {})
            ->wait();
        EXPECT_EQ(text, "ab..cd");
    }
}

TEST(GlCompute, AnErrorLosesTheContextAndTheNextUseOpensANewOne) {
    const auto device = std::make_shared<runtime::Device>(gl_adapters("gl-compute").at(0));
    const std::array<std::byte, 64> bytes{};
    const auto upload = [&](std::uint64_t capacity) {
        const runtime::Device::Use use(*device);
        const auto memory = device->driver().allocate(capacity);
        device->driver().upload(*memory, bytes.data(), {.row_bytes = bytes.size()}, {})->wait();
    };
    EXPECT_TRUE(raises([&] { upload(4); }, {ErrorCode::device_lost}, {"GL_INVALID_VALUE"}));
    EXPECT_NO_THROW(upload(bytes.size()));
}

/// Draws each pixel's x to the target in slot 0, and a uniform to that in slot 1, both as bytes.
compute::KernelProgram draw_to_two_targets() {
    ir::Builder builder;
    const ir::ArrayRef position(builder, {ir::Space::fragment_position, "", ir::Scalar::f32, 4});
    const ir::ArrayRef level(builder, {ir::Space::uniform, "level", ir::Scalar::f32, 1});
    const ir::Numbers values{floor(position[0]) / 255, level[0] / 255};
    for (const std::uint32_t slot : {0, 1}) {
        const ir::ArrayRef target(
            builder,
            {.space = ir::Space::target, .type = ir::Scalar::f32, .length = 4, .slot = slot});
        target.store(ir::integer(builder, 0), ir::Numbers(4, values[slot]));
    }
    return {builder.program()};
}

TEST(GlDraw, OnePassWritesSeveralOutputs) {
    const ScratchFolder folder;
    runtime::Cache cache(base::BlobStore(folder.path(), 1 << 20), "test");
    runtime::Scheduler scheduler(1);
    for (hal::Adapter& adapter : gl_adapters("gl-fragment")) {
        const auto device = std::make_shared<runtime::Device>(adapter);
        compute::KernelArguments arguments{.words = {std::bit_cast<std::uint32_t>(65.0F)}};
        while (arguments.buffers.size() < 2) {
            arguments.buffers.push_back(std::make_shared<runtime::Buffer>(
                3, nullptr, hal::Texture{3, 1, SampleType::u8, 1}));
        }
        compute::BuiltKernel(cache, device, "two", draw_to_two_targets, "two")
            .submit(scheduler, arguments, hal::Viewport{0, 0, 3, 1})
            .wait();

        const auto text_of = [&](std::size_t slot) {
            const runtime::HostAccess access(scheduler, {arguments.buffers[slot]});
            return std::string(reinterpret_cast<const char*>(access.bytes().data()), 3);
        };
        EXPECT_EQ(text_of(0), std::string("\0\1\2", 3)) << adapter.info.name;
        EXPECT_EQ(text_of(1), "AAA") << adapter.info.name;

        adapter.info.max_targets = 1;
        adapter.info.name += " without draw buffers";
        EXPECT_TRUE(raises(
            [&] {
                return compute::BuiltKernel(cache, std::make_shared<runtime::Device>(adapter),
                                            "two", draw_to_two_targets, "two");
            },
            {ErrorCode::limit_exceeded}, {"draw buffers"}));
    }
}

}  // namespace
}  // namespace polyglaze::test
