#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "polyglaze/device_info.hpp"
#include "polyglaze/pixels.hpp"
#include "polyglaze/texels.hpp"

namespace polyglaze::hal {

/// Any of OpenCL's kinds and formats of image, in its own numbers.
struct OpenClImage {
    std::uint32_t kind = 0;
    std::uint32_t channel_order = 0;
    std::uint32_t channel_type = 0;
    std::array<std::uint64_t, 3> extent{1, 1, 1};  ///< An array's layers take the first free axis.

    bool operator==(const OpenClImage& other) const = default;
};

/// The shape of a 2D texture. Shaders see integer samples scaled to 0..1.
struct Texture {
    std::uint64_t width = 0;
    std::uint64_t height = 0;
    SampleType type = SampleType::u8;
    int channels = 4;

    /// Set for a compute kernel's texture. `type` then gives only the size of a sample.
    std::optional<TexelType> texel_type;

    /// Set for an image of the OpenCL platform. The rest then gives only the size of its rows.
    std::optional<OpenClImage> opencl_image;

    std::uint64_t texel_bytes() const { return channels * sample_size(type); }
    std::uint64_t row_bytes() const { return width * texel_bytes(); }
    bool operator==(const Texture& other) const = default;
};

/// SPIR is LLVM's bitcode. Drivers that do not expect it have been known to abort.
inline bool is_spir(std::string_view binary) {
    return binary.starts_with("BC\xC0\xDE");
}

/// What a device can do, as plain data: what users are told, and what only the library needs.
struct Description : DeviceInfo {
    struct Glsl {
        int version = 0;  ///< As `#version` has it. 0 for a device that takes OpenCL C.
        bool es = false;
        std::uint64_t uniform_vectors = 0;
    };

    Glsl glsl;

    /// Devices with the same `family` are different hardware: they come from one OpenCL platform,
    /// or are GL contexts of one kind.
    std::string family;
    std::string uuid;  ///< The card's, the same in every API. Empty if the driver does not tell.

    /// For a CPU: how many earlier devices of its platform have its name. It must not run their
    /// binaries. PoCL 3 aborts when two devices run the same one at once on different grids.
    unsigned duplicate_index = 0;

    /// The options that its driver takes from the environment, and adds to every build.
    std::string imposed_options;

    bool takes_spir = false;

    /// Without them a device has only textures, and can only draw.
    bool has_buffers = true;

    /// By `SampleType`: whether it can sample, draw to and read back such textures.
    std::array<bool, 4> texture_types{};

    std::uint64_t max_inputs = 47;  ///< Buffers and textures that one kernel can read.
    std::uint64_t max_targets = 0;  ///< Textures that one draw can write.

    // Along each axis: the work groups of a grid, and the invocations of a work group.
    std::array<std::uint64_t, 3> max_groups{1U << 31, 1U << 31, 1U << 31};
    std::array<std::uint64_t, 3> max_group_shape{1024, 1024, 64};

    /// Work groups that share more than this leave too few of them resident.
    std::uint64_t preferred_shared_memory = 40 << 10;

    /// Whether its kernels work on the host's memory where it is. See `Device::share`.
    bool shares_host_memory = false;

    /// Whether what `Device::allocate_pinned` gives stays valid when the device closes.
    bool pinned_memory_outlives_device = false;

    /// Whether the application orders its own work against ours, in one context or queue.
    bool shares_queue = false;

    /// Whether it may be called only on the thread that asked for the work.
    bool needs_callers_thread = false;

    bool has_textures_of(SampleType type) const {
        return texture_types.at(static_cast<std::size_t>(type));
    }

    /// The texture that holds such pixels here. For a type that the device lacks, each sample's
    /// bytes become a texel of their own.
    Texture texture_for(const Texture& pixels) const {
        if (has_textures_of(pixels.type)) {
            return pixels;
        }
        return {pixels.width * pixels.channels, pixels.height, SampleType::u8,
                static_cast<int>(sample_size(pixels.type))};
    }
};

}  // namespace polyglaze::hal
