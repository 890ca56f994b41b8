#pragma once

#include <string>

#include "image/graph/image_value.hpp"
#include "image/plan/tuning/search.hpp"
#include "image/render/settings.hpp"

namespace polyglaze::image {

/// The public `TuneReport`, which documents it, in the engine's own types.
struct Tuning {
    runtime::DevicePtr device;
    SearchResult search;
    bool is_saved = false;
    std::string changes;
};

/// Searches for the fastest schedule of a render to `format`, on the first device that the render
/// would use, and keeps each winner in the cache as soon as it is found.
Tuning tune(const ImageValue& image, const PixelFormat& format, double seconds,
            const RenderSettings& settings);

}  // namespace polyglaze::image
