#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hal/code_format.hpp"
#include "polyglaze/device_info.hpp"
#include "polyglaze/pixels.hpp"
#include "polyglaze/texels.hpp"

// What a device can do, as plain data. The layers above decide by these fields, and never by the
// name of an API.

namespace polyglaze::hal {

/// The shape of a 2D texture. Shaders see integer samples scaled to 0..1.
struct Texture {
    /// Numbers whose meaning only the driver's own headers define.
    using DriverShape = std::array<std::uint64_t, 6>;

    std::uint64_t width = 0;
    std::uint64_t height = 0;
    SampleType type = SampleType::u8;
    int channels = 4;

    /// Set for a compute kernel's texture. `type` then gives only the size of a sample.
    std::optional<TexelType> texel_type;

    /// Set by a front end that needs a kind of image that only one API has. The other fields then
    /// give only the number and size of the image's rows.
    std::optional<DriverShape> driver_shape;

    std::uint64_t texel_bytes() const { return channels * sample_size(type); }
    std::uint64_t row_bytes() const { return width * texel_bytes(); }
    bool operator==(const Texture& other) const = default;
};

/// What users are told about a device, and what only the library needs to know.
struct Description : DeviceInfo {
    // Identity.

    /// Two devices with the same `family` are different hardware, since one driver lists both in
    /// the same way.
    std::string family;
    std::string uuid;  ///< The card's, the same in every API. Empty if the driver does not tell.

    /// For a CPU: how many earlier devices of its family have the same name. Such devices must not
    /// share binaries: PoCL 3 aborts when two of them run the same one at once on different grids.
    unsigned duplicate_index = 0;

    // Code.

    CodeTarget code;

    /// The formats that it takes beside `code.format` and its own binaries.
    std::vector<CodeFormat> extra_formats;

    /// The options that its driver reads from the environment and adds to every build.
    std::string imposed_options;

    // How it runs a kernel.

    /// Whether one thread runs a whole work group as a loop, so that shared memory is that thread's
    /// cache. Otherwise the invocations run side by side, as on a GPU.
    bool runs_groups_as_loops = false;

    /// For a device that runs groups as loops: the 32-bit lanes of one vector register.
    /// Otherwise 1.
    std::uint32_t vector_width = 1;

    // For a device that runs groups as loops: the bytes of one core's data caches.
    std::uint64_t l1_cache_bytes = 32 << 10;
    std::uint64_t l2_cache_bytes = 512 << 10;

    /// Whether the local arrays of a whole work group lie on one thread's stack, which can
    /// overflow.
    bool keeps_locals_on_stack = false;

    /// The device silently ends an invocation's loops after this many iterations in all, as
    /// llvmpipe does. 0 if there is no such limit. Generated kernels then report whether it has,
    /// for which they need a buffer beyond `max_inputs` and their output.
    std::uint64_t max_loop_iterations = 0;

    // Limits.

    /// A device without buffers has only textures, and can only draw.
    bool has_buffers = true;

    /// By `SampleType`: whether it can sample, draw to and read back such textures.
    std::array<bool, 4> texture_types{};

    std::uint64_t max_inputs = 47;  ///< Buffers and textures that one kernel can read.
    std::uint64_t max_targets = 0;  ///< Textures that one draw can write.

    // Along each axis: the work groups of a grid, and the invocations of a work group.
    std::array<std::uint64_t, 3> max_groups{1U << 31, 1U << 31, 1U << 31};
    std::array<std::uint64_t, 3> max_group_shape{1024, 1024, 64};

    /// The shared memory, in bytes, above which too few work groups fit on a compute unit at once.
    std::uint64_t preferred_shared_memory = 40 << 10;

    /// Whether a kernel can ask to take few enough registers for so many work groups to be
    /// resident.
    bool can_limit_registers = false;

    /// Whether its compiler makes good code of a long unrolled loop with many exits.
    bool compiles_long_kernels_well = true;

    // Memory and ordering.

    /// Whether it is the host itself, without a vendor's driver. Its commands run within the call
    /// that queues them, on any of the host's memory, and it works in a forked child. It takes the
    /// place of other CPU devices wherever devices are chosen for the user.
    bool is_host = false;

    /// Whether its kernels can work in place on the host's memory. See `HostBytes`.
    bool shares_host_memory = false;

    /// Whether memory from `Device::allocate_pinned` stays valid after the device has closed.
    bool pinned_memory_outlives_device = false;

    /// The time that is lost with each strip of an image, if its upload, kernels and download go to
    /// different queues.
    double seconds_lost_by_strip = 4e-6;

    /// Whether a transfer of rows that have gaps between them takes a command for each row.
    bool transfers_rows_singly = false;

    /// Whether an upload may read the host's bytes before the fences that it follows have ended.
    /// The caller must then wait for whatever writes those bytes.
    bool uploads_read_early = false;

    /// Whether it both exports and imports fences as `ExternalFence::Kind::file_descriptor`. Two
    /// such devices can wait for each other's work without the host.
    bool exchanges_fence_descriptors = false;

    /// Whether the application orders its own work against ours, in one context or queue.
    bool shares_queue = false;

    /// Whether it may be called only on the thread that asked for the work.
    bool needs_callers_thread = false;

    bool accepts(CodeFormat format) const {
        return format == code.format || format == CodeFormat::driver_binary ||
               std::ranges::count(extra_formats, format) > 0;
    }

    bool has_textures_of(SampleType type) const {
        return texture_types.at(static_cast<std::size_t>(type));
    }

    /// Returns the texture that holds such pixels on this device. If the device lacks the type, the
    /// bytes of each sample become one texel.
    Texture texture_for(const Texture& pixels) const {
        if (has_textures_of(pixels.type)) {
            return pixels;
        }
        return {pixels.width * pixels.channels, pixels.height, SampleType::u8,
                static_cast<int>(sample_size(pixels.type))};
    }
};

}  // namespace polyglaze::hal
