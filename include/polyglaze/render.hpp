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

// The options and the report of a render. These are plain values. Later releases may add fields at
// the end.

namespace polyglaze {

/// What a render did.
struct RenderReport {
    std::vector<Device> devices;          ///< The devices that did the work.
    std::uint64_t passes = 0;             ///< Kernels that the graph was compiled into.
    std::uint64_t tiles = 0;              ///< Tiles that the image was cut into.
    std::uint64_t programs_compiled = 0;  ///< Kernels that were not in any cache.
    double kernel_seconds = 0;            ///< Time that the devices spent in kernels.
    std::string explanation;              ///< Passes, tiles and reasons. For people, not parsers.
    /// One for each device that could not reuse an earlier render's plan.
    std::uint64_t plans_made = 0;
};

struct RenderOptions {
    /// The devices that share the tiles. A result that stays on a device is computed by the first.
    /// If empty: the selection in POLYGLAZE_DEVICE, else the device that holds the graph's inputs,
    /// else the best device that can do the work.
    std::vector<Device> devices = {};

    /// The longest edge of a tile, or 0 to let Polyglaze choose. The result does not depend on it.
    std::int64_t max_tile_edge = 0;

    /// The memory budget on each device, in bytes, which tiles and intermediate images are sized to
    /// fit. 0 means half of the device's memory. The host's memory is further limited to
    /// half of what the process's limits leave. A render that cannot fit raises `limit_exceeded`.
    std::uint64_t memory_limit = 0;

    /// Whether steps are fused into as few kernels as possible. Without fusion, every step is a
    /// pass of its own: slow, but a reference for checking the fused result.
    bool fuse = true;

    /// Called on the rendering thread with the fraction of the work that is done, from 0 to 1. An
    /// exception from it stops the render and reaches the caller.
    std::function<void(double)> progress = {};

    /// Filled in if given. The render then waits for the device in order to time the work, even in
    /// `render_to_device`.
    RenderReport* report = nullptr;

    /// How images between passes are stored. Types smaller than f32 are faster and less exact, and
    /// the integer types clamp values to 0..1.
    SampleType intermediates = SampleType::f32;

    /// How tiles are distributed among several devices.
    Policy policy = Policy::balanced;

    /// A stop request, from any thread, makes the render raise `cancelled` within about
    /// 0.2 s. Some of the destination may have been written by then.
    std::stop_token stop = {};

    /// Called on the rendering thread when a device has failed, and others take over its tiles.
    /// An exception from it stops the render and reaches the caller.
    std::function<void(const Device&, const Error&)> on_failover = {};

    /// Called on the rendering thread between tiles, within long ones, and about every 50 ms while
    /// it waits for a build. It is for an interpreter that must check for signals. Unlike
    /// `progress`, it does not slow a `Pipeline`. An exception from it stops the render and reaches
    /// the caller.
    std::function<void()> poll = {};

    /// For a filter's author: whether to check first that the filters other than built-ins read
    /// only within their reach. The first read beyond it raises `invalid_filter`. This is slow.
    bool check_reach = false;
};

}  // namespace polyglaze
