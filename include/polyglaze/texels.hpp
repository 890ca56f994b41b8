#pragma once

#include <cstdint>

// Plain values that describe the textures of compute kernels, usable from any thread.

namespace polyglaze {

/// How one channel of a texel is stored. Kernels see `unorm` as 0..1, and `snorm` as -1..1.
enum class TexelType { unorm8, snorm8, u8, i8, unorm16, snorm16, u16, i16, f16, u32, i32, f32 };

struct TexelFormat {
    TexelType type = TexelType::unorm8;
    int channels = 4;  ///< 1, 2 or 4.

    constexpr int channel_size() const noexcept {
        if (type < TexelType::unorm16) {
            return 1;
        }
        return type < TexelType::u32 ? 2 : 4;
    }

    constexpr int texel_size() const noexcept { return channels * channel_size(); }

    bool operator==(const TexelFormat& other) const = default;
};

enum class Filtering { nearest, linear };

/// What a read outside a texture gives.
enum class Wrapping { edge, repeat, mirror, zero };

struct Sampler {
    Filtering filtering = Filtering::nearest;
    Wrapping wrapping = Wrapping::edge;

    /// Whether coordinates run from 0 to 1, instead of counting texels. GLSL's always do.
    bool normalized = true;

    bool operator==(const Sampler& other) const = default;
};

}  // namespace polyglaze
