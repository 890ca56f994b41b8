#pragma once

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <optional>
#include <ostream>
#include <vector>

#include "drivers/gl/egl.hpp"
#include "hal/driver.hpp"

// The devices that the driver tests run on, and what those tests have in common.

namespace polyglaze::test {

/// A device of the registry, or the same kind of GL device in a context of the test's own.
struct DeviceUnderTest {
    hal::Adapter adapter;
    bool adopts_gl = false;
};

inline void PrintTo(const DeviceUnderTest& device, std::ostream* stream) {
    *stream << device.adapter.info.api << ' ' << device.adapter.info.name
            << (device.adopts_gl ? ", adopted" : "");
}

std::vector<DeviceUnderTest> devices_where(const std::function<bool(const DeviceUnderTest&)>& keep);

/// Reads a module that the build has compiled from double_and_add.comp.
std::string spirv_beside_program(const std::string& name);

/// For a context on the first of EGL's devices that gives one.
gl::ContextRecipe working_recipe(bool es = false);

using Words = std::array<std::uint32_t, 8>;

inline constexpr hal::Region all_words{.row_bytes = sizeof(Words)};
inline constexpr Words counting{0, 1, 2, 3, 4, 5, 6, 7};

inline const std::byte* bytes_of(const Words& words) {
    return std::as_bytes(std::span(words)).data();
}

inline std::byte* bytes_of(Words& words) {
    return std::as_writable_bytes(std::span(words)).data();
}

class DriverCase : public testing::TestWithParam<DeviceUnderTest> {
protected:
    DriverCase();

    /// Builds a kernel that takes a buffer and a value. Each work group, of one invocation, turns
    /// its word `x` into `2 * x + value`.
    std::unique_ptr<hal::Program> build_double_and_add() const;

    std::unique_ptr<hal::Memory> buffer_with(const Words& words) const;
    Words contents_of(hal::Memory& buffer, hal::After after = {}) const;

    std::optional<gl::CurrentContext> gl_context;
    std::optional<gl::Api> gl;  ///< The functions of `gl_context`.
    hal::Description info;
    std::unique_ptr<hal::Device> device;
};

}  // namespace polyglaze::test
