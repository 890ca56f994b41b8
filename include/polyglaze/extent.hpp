#pragma once

#include <cstdint>

namespace polyglaze {

/// A count along each of three axes. A plain value.
struct Extent {
    // NOLINTNEXTLINE(google-explicit-constructor): a count stands for an extent.
    constexpr Extent(std::uint64_t along_x = 1, std::uint64_t along_y = 1,
                     std::uint64_t along_z = 1) noexcept
        : x(along_x), y(along_y), z(along_z) {}

    bool operator==(const Extent& other) const = default;

    std::uint64_t x;
    std::uint64_t y;
    std::uint64_t z;
};

enum class Axis { x, y, z };

}  // namespace polyglaze
