#pragma once

#include <optional>

#include "image/render/placement.hpp"
#include "image/render/render_devices.hpp"
#include "runtime/scheduling/fault.hpp"

// The replays of the latest ordinary renders. A render that differs from one of them only in its
// pixels and its parameters' values needs no planning and no tile loop. Between renders a replay
// holds no images. Safe from any thread.

namespace polyglaze::image {

struct ReplayAttempt {
    /// Set if the render is done. It says where the result is, if that stays on the device.
    std::optional<DeviceSource> result = std::nullopt;

    std::optional<runtime::Fault> fault = std::nullopt;  ///< Set if the device has failed.
    bool wants_replay = false;  ///< Whether the cache lacks one that it could use.
};

ReplayAttempt try_replay(const Node& root, const Destination& destination,
                         const RenderSettings& settings);

/// Makes a replay of a render that has just ended, if it can have one.
void keep_replay(const RenderRequest& request, const Destination& destination,
                 const Placement& placement, const RenderDevices& devices,
                 const RenderSettings& settings);

/// Call this when renders should plan anew.
void forget_replays();

}  // namespace polyglaze::image
