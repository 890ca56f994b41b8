#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "image/render/settings.hpp"

// Chooses the devices that a render may use.

namespace polyglaze::image {

struct Placement {
    runtime::Candidates candidates;
    std::string_view reason;  ///< For people.

    /// Whether the render must wait for its kernels, since nothing else tells the application that
    /// the device has finished with its objects.
    bool must_end = false;

    /// Whether some of the work goes into a queue that one of the application's objects has.
    bool uses_user_queue = false;
};

/// The sources of a graph that are on a device.
std::vector<const DeviceSource*> device_sources(const Node& root);

/// `destination` is null unless it is the application's object.
Placement choose_devices(const Node& root, const DeviceSource* destination,
                         const RenderSettings& settings);

/// The same, for a graph whose `device_sources` are known.
Placement choose_devices(std::span<const DeviceSource* const> sources,
                         const DeviceSource* destination, const RenderSettings& settings);

/// Whether a render involves a device that only the calling thread can use.
bool needs_callers_thread(const Node& root, const std::vector<runtime::DevicePtr>& named_devices);

}  // namespace polyglaze::image
