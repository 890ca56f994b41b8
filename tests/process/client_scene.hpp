#pragma once

#include <cstdint>

#include "polyglaze/polyglaze.hpp"

namespace polyglaze::test {

/// What the client renders: a grey pattern through a blur, a filter of its own, and an exposure.
struct Scene {
    int width = 64;
    int height = 48;
    double sigma = 1.5;
    double gain = 0.75;  ///< Written into the source of the client's filter.
    double stops = 0.25;
};

struct Rendering {
    RenderReport report;
    std::uint64_t pixel_hash = 0;
};

/// Raises an error unless every pixel is within one level of a reference.
Rendering render_and_check(const Scene& scene);

/// Starts to render on the device, and does not wait.
Image start_rendering(const Scene& scene);

}  // namespace polyglaze::test
