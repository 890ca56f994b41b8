#pragma once

#include "polyglaze/polyglaze.h"
#include "polyglaze/render.hpp"

// Converts `pgz_render_options` for renders and pipelines.

namespace polyglaze::c {

/// The options themselves, or the default options for NULL.
const pgz_render_options* or_defaults(const pgz_render_options* options);

/// Converts every field but `report` and `color_space`. The result does not refer to `given`.
RenderOptions render_options(const pgz_render_options& given);

}  // namespace polyglaze::c
