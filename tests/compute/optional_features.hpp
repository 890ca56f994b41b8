#pragma once

#include <random>

#include "support.hpp"

// For tests of what only some devices can do. On each device they expect either the result or a
// refusal that names the feature.

namespace polyglaze::test {

/// A kernel with every extension for types, atomics and subgroups.
inline Kernel extended_glsl(const std::string& body) {
    std::string extensions;
    for (const char* name :
         {"EXT_shader_explicit_arithmetic_types", "EXT_shader_8bit_storage",
          "EXT_shader_16bit_storage", "EXT_scalar_block_layout", "EXT_shader_atomic_float",
          "EXT_shader_atomic_float2", "EXT_shader_atomic_int64", "KHR_shader_subgroup_vote",
          "KHR_shader_subgroup_ballot", "KHR_shader_subgroup_arithmetic",
          "KHR_shader_subgroup_shuffle", "KHR_shader_subgroup_shuffle_relative",
          "KHR_shader_subgroup_clustered", "KHR_shader_subgroup_quad",
          "EXT_shader_subgroup_extended_types_int8", "EXT_shader_subgroup_extended_types_int16",
          "EXT_shader_subgroup_extended_types_int64",
          "EXT_shader_subgroup_extended_types_float16"}) {
        extensions += std::string("#extension GL_") + name + " : require\n";
    }
    return glsl(extensions + body);
}

template <class Integer>
std::vector<Integer> random_integers(std::size_t count, unsigned seed) {
    std::mt19937_64 random(seed);
    std::vector<Integer> numbers(count);
    std::ranges::generate(numbers, [&] { return static_cast<Integer>(random()); });
    return numbers;
}

class OptionalFeatureTest : public ComputeTest {
protected:
    /// Whether the device need not have the feature. Mesa's software drivers are known to have
    /// 64-bit integers wherever they have doubles.
    static bool may_lack(const std::string& feature) {
        const DeviceInfo& info = GetParam().info();
        if (feature == "64-bit integers" && info.name.starts_with("llvmpipe")) {
            return !info.limits.doubles;
        }
        return info.api == "gl-compute" || info.api == "vulkan";
    }

    /// Launches a kernel that needs a feature of 64 bits, and returns whether it ran.
    static bool launch_with_64_bits(const Kernel& kernel, const Extent& groups,
                                    const std::vector<KernelArgument>& arguments,
                                    const std::string& feature) {
        try {
            launch(kernel, groups, arguments);
            return true;
        } catch (const Error& error) {
            EXPECT_TRUE(may_lack(feature)) << error.what();
            EXPECT_TRUE(raises([] { throw; }, {ErrorCode::unsupported}, {feature}));
            return false;
        }
    }
};

}  // namespace polyglaze::test
