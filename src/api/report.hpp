#pragma once

#include <string_view>

#include "image/crew.hpp"
#include "polyglaze/render.hpp"

namespace polyglaze::api {

/// For a render that has ended. `reason` is why it was given those devices.
RenderReport report_on(const image::Crew& crew, std::string_view reason);

}  // namespace polyglaze::api
