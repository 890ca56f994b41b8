// What no device of the tests can show of subgroups: sizes above 32, and their spelling in GLSL.

#include <gtest/gtest.h>

#include <bitset>
#include <cstring>
#include <random>

#include "compiler/dsl/lane_mask.hpp"
#include "compiler/frontend/glslang.hpp"
#include "compiler/frontend/spirv/tools.hpp"
#include "example_device.hpp"

namespace polyglaze::test {
namespace {

// The builder folds constants, and so evaluates the formulas.
TEST(LaneMasks, SpanSeveralWords) {
    constexpr int size = 128;
    std::mt19937 random(1);  // NOLINT(*-msc51-cpp)
    ir::Builder builder;
    const auto known = [&](ir::Number number) {
        return static_cast<std::int32_t>(builder.known(number.value()).value());
    };
    for (int end = 0; end <= size; ++end) {
        std::bitset<size> bits;
        ir::Numbers words;
        for (int word = 0; word < size / 32; ++word) {
            const std::uint32_t value = random() % 2 == 0 ? 0 : random();
            words.push_back(ir::integer(builder, value));
            bits |= std::bitset<size>(value) << std::size_t{32} * word;
        }
        const ir::LaneMask mask =
            ir::LaneMask(words) & ir::LaneMask::below(ir::integer(builder, end), size);
        std::vector<int> lanes;
        for (int lane = 0; lane < size; ++lane) {
            const bool is_member = lane < end && bits[lane];
            EXPECT_EQ(known(mask.contains(ir::integer(builder, lane))) != 0, is_member);
            if (is_member) {
                lanes.push_back(lane);
            }
        }
        EXPECT_EQ(known(mask.count()), std::ssize(lanes));
        EXPECT_EQ(known(mask.is_empty()) != 0, lanes.empty());
        EXPECT_EQ(known(mask.first()), lanes.empty() ? -1 : lanes.front());
        EXPECT_EQ(known(mask.last()), lanes.empty() ? -1 : lanes.back());
    }
}

constexpr const char* every_primitive = R"(#version 450
    #extension GL_ARB_gpu_shader_int64 : require
    #extension GL_EXT_shader_atomic_float : require
    #extension GL_EXT_shader_atomic_int64 : require
    #extension GL_KHR_shader_subgroup_arithmetic : require
    #extension GL_KHR_shader_subgroup_ballot : require
    #extension GL_KHR_shader_subgroup_clustered : require
    layout(local_size_x = 10, local_size_y = 10) in;
    buffer B { float total; uint64_t most; uint b[]; };
    shared float partial;
    void main() {
        uint x = b[gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID];
        while (subgroupBallotBitCount(subgroupBallot(x > 5)) > gl_NumSubgroups) {
            x = subgroupClusteredXor(x, 8) + uint(subgroupExclusiveMin(int(x)));
            subgroupBarrier();
        }
        atomicAdd(total, atomicAdd(partial, subgroupInclusiveMax(float(x))));
        b[x] = subgroupOr(x);
    #ifdef LONGS
        atomicMax(most, uint64_t(x));
    #endif
    })";

/// The code for an example device, with subgroups of that size.
std::string subgroup_code_for(std::string_view example, std::uint32_t size,
                              bool has_longs = false) {
    hal::Description device = example_device(example);
    device.limits.subgroup_size = size;
    std::string source = every_primitive;
    source.insert(source.find('\n'), has_longs ? "\n#define LONGS" : "");
    return translate_glsl(source, device).bytes;
}

TEST(SubgroupCode, IsValidGlsl) {
    for (const char* example : {"gl-compute", "gles-compute"}) {
        EXPECT_NO_THROW(compiler::compile_compute_shader(subgroup_code_for(example, 64), example));
    }
}

TEST(SubgroupCode, IsValidSpirv) {
    const std::string bytes = subgroup_code_for("vulkan", 128, true);
    spirv::Words words(bytes.size() / 4);
    std::memcpy(words.data(), bytes.data(), bytes.size());
    EXPECT_EQ(spirv::validation_errors(words), "");
}

}  // namespace
}  // namespace polyglaze::test
