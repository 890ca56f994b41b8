#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stop_token>
#include <variant>
#include <vector>

#include "hal/memory.hpp"
#include "hal/program.hpp"
#include "polyglaze/texels.hpp"

// The five kinds of work that a device does, and their operands, as plain data.

namespace polyglaze::hal {

/// Rows of bytes to transfer. The host's pointer addresses the first row. A texture counts as its
/// texels, tightly packed.
struct Region {
    std::uint64_t offset = 0;  ///< Of the first row, in device memory.
    std::uint64_t row_bytes = 0;
    std::uint64_t rows = 1;
    std::uint64_t device_pitch = 0;
    std::uint64_t host_pitch = 0;
};

/// Rows of bytes to copy from one buffer to another. A copy within one buffer has a single row.
struct RowCopy {
    struct Side {
        std::uint64_t offset = 0;
        std::uint64_t pitch = 0;
    };

    Side to;
    Side from;
    std::uint64_t row_bytes = 0;
    std::uint64_t rows = 1;
};

/// For a native kernel: a buffer with the size that the kernel sees, or a texture with a sampler.
struct Binding {
    Memory* memory = nullptr;
    std::uint64_t bytes = 0;
    Sampler sampler;
};

/// The span holds the bytes of a value. They are copied when the command is queued.
using Argument = std::variant<Memory*, std::span<const std::byte>, Binding, Sampler, LocalMemory>;

/// The work groups that a compute kernel runs in.
struct Grid {
    std::array<std::uint64_t, 3> groups{1, 1, 1};

    /// Zeros leave the size to the driver, if its API allows that. `groups` then counts
    /// invocations.
    std::array<std::uint32_t, 3> group_size{1, 1, 1};

    /// Whether the fence must tell the device's time. If not, it may tell only when the work was
    /// queued.
    bool timed = false;

    /// Whether a transfer or the host will soon wait for this very launch. If not, the driver may
    /// put off starting it, and its fence may end only together with later launches.
    bool awaited = true;

    // For native kernels of an API that has these notions.
    std::array<std::uint64_t, 3> first_group{};
    std::array<std::uint64_t, 3> id_offset{};  ///< Added to every invocation's global id.
    std::uint32_t dimensions = 3;

    /// After a stop request, a driver that can do so ends the launch early, and raises `cancelled`.
    std::stop_token interruption = {};
};

/// The texels that a fragment shader runs for.
struct Viewport {
    std::int64_t x = 0;
    std::int64_t y = 0;
    std::int64_t width = 0;
    std::int64_t height = 0;
    bool timed = false;  ///< As in `Grid`.
};

// The commands of a `CommandList`. Each holds the operands of the `Device` function of its name.

struct Launch {
    Program* program = nullptr;
    std::vector<Argument> arguments;
    Grid grid;
};

struct Draw {
    Program* program = nullptr;
    std::vector<Argument> arguments;
    std::vector<Memory*> targets;
    Viewport viewport;
};

struct Upload {
    Memory* to = nullptr;
    const std::byte* from = nullptr;
    Region region;
};

struct Download {
    std::byte* to = nullptr;
    Memory* from = nullptr;
    Region region;
};

struct Copy {
    Memory* to = nullptr;
    Memory* from = nullptr;
    RowCopy rows;
};

using Command = std::variant<Launch, Draw, Upload, Download, Copy>;

}  // namespace polyglaze::hal
