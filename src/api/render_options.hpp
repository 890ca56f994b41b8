#pragma once

#include "image/render/settings.hpp"
#include "polyglaze/render.hpp"

namespace polyglaze::api {

/// Checks the options, and turns them into the engine's types. The result refers to
/// `options.report`, but to nothing else in `options`.
image::RenderSettings settings_from(const RenderOptions& options);

}  // namespace polyglaze::api
