#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "polyglaze/device.hpp"
#include "polyglaze/error.hpp"
#include "polyglaze/pixels.hpp"
#include "polyglaze/policy.hpp"

// Plain values. Later releases may add fields at the end.

namespace polyglaze {

/// What a render did.
struct RenderReport {
    std::vector<Device> devices;          ///< Those that did the work.
    std::uint64_t passes = 0;             ///< Kernels that the graph became.
    std::uint64_t tiles = 0;              ///< Pieces that the work was cut into.
    std::uint64_t programs_compiled = 0;  ///< Kernels that no cache held.
    double kernel_seconds = 0;            ///< Time that the devices spent in kernels.
    std::string explanation;              ///< Passes, tiles and reasons. For people, not parsers.
    std::uint64_t plans_made = 0;  ///< One for each device, unless an earlier render's served.
};

struct RenderOptions {
    /// The devices that share the tiles. A result that stays on a device is made by the first. If
    /// empty: the device that holds the graph's inputs, else the selection in POLYGLAZE_DEVICE,
    /// else the best device that can do the work.
    std::vector<Device> devices = {};

    /// The longest edge of a tile, or 0 to choose. The result does not depend on it.
    std::int64_t max_tile_edge = 0;

    /// The bytes on each device that tiles and intermediate images are sized to fit, or 0 for
    /// half of its memory.
    std::uint64_t memory_limit = 0;

    /// Without fusion every step is a plain pass of its own: slow, but a reference for the rest.
    bool fuse = true;

    /// Called on the rendering thread with the share of the work that is done, from 0 to 1.
    /// An exception from it stops the render and reaches the caller.
    std::function<void(double)> progress = {};

    /// Filled in if given. Timing the work means waiting for it, also in `render_to_device`.
    RenderReport* report = nullptr;

    /// How images between passes are stored. Less than f32 is faster and less exact, and the
    /// integer types clamp them to 0..1.
    SampleType intermediates = SampleType::f32;

    /// How tiles are shared out among several devices.
    Policy policy = Policy::balanced;

    /// A request for a stop, from any thread, makes the render raise `cancelled` within about a
    /// tile's time. Some of the destination may have been written by then.
    std::stop_token stop = {};

    /// Called on the rendering thread when a device has failed, and others take over its tiles.
    /// An exception from it stops the render and reaches the caller.
    std::function<void(const Device&, const Error&)> on_failover = {};
};

}  // namespace polyglaze
