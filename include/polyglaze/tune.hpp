#pragma once

#include <cstdint>
#include <string>

#include "polyglaze/export.hpp"
#include "polyglaze/image.hpp"

// Searching for the fastest way to compute an image on one device (docs/tuning.md).

namespace polyglaze {

/// What `tune` found. A plain value. Later releases may add fields at the end.
struct TuneReport {
    Device device;

    /// The time of one run on the device, without transfers: with the default schedule, and with
    /// the winner. They are equal if no schedule has beaten the default by more than the noise.
    double default_seconds = 0;
    double best_seconds = 0;

    std::uint64_t schedules_tried = 0;     ///< Apart from the default.
    std::uint64_t schedules_rejected = 0;  ///< Those that were faster, but gave other bytes.

    /// Whether there is a winner, and it is in the cache on disk. One that is not there serves only
    /// this process.
    bool is_saved = false;

    /// How the winner differs from the default, or empty if there is none. For people, not parsers.
    std::string changes;
};

/// Tries other schedules for rendering `image` in `format`, and keeps the fastest in the cache.
/// Later renders and pipelines of the same filters and formats use it on that device, with any size
/// and similar values. Their bytes do not change.
///
/// It returns within `seconds`, unless building and running the default schedule takes longer. A
/// build that it has given up goes on in the background, and the exit waits for it. The
/// sources and the result must fit the device together. A placeholder is filled with noise, and a
/// variable has its initial value.
///
/// It tunes the first device that a render with these options would use. `progress` gets the share
/// of the time that has passed. After a stop, the best schedule so far stays in the cache. Any
/// thread may call it, but other work on the device disturbs its measurements.
POLYGLAZE_API TuneReport tune(const Image& image, const PixelFormat& format, double seconds = 10,
                              const RenderOptions& options = {});

}  // namespace polyglaze
