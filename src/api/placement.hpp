#pragma once

#include <string_view>
#include <vector>

#include "image/graph/surface.hpp"
#include "polyglaze/render.hpp"

namespace polyglaze::api {

struct Placement {
    runtime::Candidates candidates;
    std::string_view reason;
    bool uses_lent_memory = false;
};

/// The sources of a graph that are on a device.
std::vector<const image::DeviceSource*> device_sources(const image::Node& root);

/// Chooses the devices for a render. `destination` is null unless it is the application's object.
Placement place(const image::Node& root, const image::DeviceSource* destination,
                const RenderOptions& options);

/// Whether a render involves a device that only the calling thread can reach.
bool needs_callers_thread(const image::Node& root, const RenderOptions& options);

}  // namespace polyglaze::api
