#pragma once

#include "harness.hpp"

namespace polyglaze::test {

/// llvmpipe allows 65,535 iterations in all.
inline constexpr int too_many_iterations = 100'000;

/// Runs an action that checks its own result. Only llvmpipe may raise an error instead, which must
/// name the cause. Returns whether it has.
inline bool expect_right_or_cut_short(const Device& device, const std::function<void()>& action) {
    try {
        action();
        return false;
    } catch (const Error& error) {
        EXPECT_TRUE(raises([&] { throw error; }, {ErrorCode::device_failed},
                           {"loops short", "65535", "another device"}));
        EXPECT_NE(device.info().name.find("llvmpipe"), std::string::npos);
        return true;
    }
}

/// Gives 1 in each channel once it has counted to `count`, in steps that no compiler can foresee.
inline Filter counting_filter() {
    return Filter::from_source(R"(
        uniform int count;
        uniform float one = 1.0;
        vec4 mainColor(vec4 c) {
            float sum = 0.0;
            for (int i = 0; i < count; ++i) sum += one;
            return vec4(sum == float(count));
        })");
}

}  // namespace polyglaze::test
