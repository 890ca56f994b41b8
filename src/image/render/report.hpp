#pragma once

#include <string_view>

#include "image/render/render_devices.hpp"

namespace polyglaze::image {

/// Adds what the devices have done to a report. `reason` says why they were chosen.
void add_to_report(const RenderDevices& devices, std::string_view reason, Report& report);

}  // namespace polyglaze::image
