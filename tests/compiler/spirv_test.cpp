// The form of the SPIR-V that the back end writes. The suites for every device check its results.

#include <gmock/gmock.h>
#include <spirv-tools/libspirv.hpp>

#include <cstring>

#include "compiler/backends/registry.hpp"
#include "compute/random_program.hpp"
#include "example_device.hpp"

namespace polyglaze::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// Returns the listing of a kernel, which must be valid for Vulkan 1.2.
std::string spirv_listing(const std::string& source, std::string_view target = "vulkan") {
    const hal::Description device = example_device(target);
    const compiler::KernelCode code = translate_glsl(source, device);

    std::vector<std::uint32_t> words(code.bytes.size() / sizeof(std::uint32_t));
    std::memcpy(words.data(), code.bytes.data(), code.bytes.size());
    spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_2);
    tools.SetMessageConsumer([](spv_message_level_t, const char*, const spv_position_t&,
                                const char* message) { ADD_FAILURE() << message; });
    EXPECT_TRUE(tools.Validate(words));
    return compiler::backend_for(device.code.format).listing(code);
}

std::string kernel_on_vectors(const std::string& body) {
    return R"(#version 450
        layout(local_size_x = 64) in;
        buffer From { vec4 from[]; };
        buffer To { vec4 to[]; };
        shared vec4 cells[64];
        void main() { uint id = gl_LocalInvocationID.x; )" +
           body + "}";
}

TEST(Spirv, RandomProgramsAreValidWithAndWithoutOptionalTypes) {
    for (unsigned seed = 0; seed < 6; ++seed) {
        const char* target = seed % 2 == 0 ? "vulkan" : "vulkan-minimal";
        EXPECT_THAT(spirv_listing(random_program(seed), target), HasSubstr("OpControlBarrier"));
    }
}

TEST(Spirv, ARunIsOneAccessInBuffersAndInSharedMemory) {
    const std::string listing = spirv_listing(
        kernel_on_vectors("cells[id] = from[id]; barrier(); to[id] = cells[63u - id];"));
    EXPECT_THAT(listing, HasSubstr("OpAccessChain %_ptr_StorageBuffer_v4"));
    EXPECT_THAT(listing, HasSubstr("OpAccessChain %_ptr_Workgroup_v4"));
    EXPECT_THAT(listing, Not(ContainsRegex("%_ptr_(StorageBuffer|Workgroup)_(uint|float)")));
    EXPECT_THAT(listing, HasSubstr("NonWritable"));
}

TEST(Spirv, AGpuTakesItsOwnSineButAFormulaForItsInverse) {
    EXPECT_THAT(spirv_listing(kernel_on_vectors("to[id] = asin(sin(from[id]));")),
                testing::AllOf(HasSubstr(" Sin "), Not(HasSubstr("Asin"))));
}

TEST(Spirv, OnlyPreciseArithmeticIsKeptFromContraction) {
    const std::string rest = "vec4 x = from[id] * from[0] + 1.0; to[id] = x;";
    EXPECT_THAT(spirv_listing(kernel_on_vectors(rest)), Not(HasSubstr("NoContraction")));
    EXPECT_THAT(spirv_listing(kernel_on_vectors("precise " + rest)),
                testing::AllOf(HasSubstr("NoContraction"), Not(HasSubstr("Fma"))));
}

TEST(Spirv, BreakContinueAndAnEarlyReturnNeedNoFlag) {
    const std::string listing = spirv_listing(kernel_on_vectors(R"(
        if (id > 40u) return;
        for (int y = 0; y < int(from[0].x); ++y) {
            for (int x = 0; x < y; ++x) {
                if (x == 3) continue;
                if (from[x].y > 0.0) break;
                cells[x & 63] += 1.0;
            }
            cells[y & 63] *= 2.0;
        }
        to[id] = cells[id];)"));
    EXPECT_THAT(listing, HasSubstr("OpLoopMerge"));
    // A jump that needs a flag variable would initialize it to ~0u.
    EXPECT_THAT(listing, Not(ContainsRegex("OpStore %[0-9]+ %uint_4294967295")));
}

}  // namespace
}  // namespace polyglaze::test
