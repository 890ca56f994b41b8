#pragma once

#include <string_view>

#include "image/render/render_devices.hpp"
#include "polyglaze/render.hpp"

namespace polyglaze::api {

/// For a render that has ended. `reason` is why it was given those devices.
void add_report_on(const image::RenderDevices& crew, std::string_view reason, RenderReport& report);

}  // namespace polyglaze::api
