#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "image/graph/image_value.hpp"
#include "image/plan/planner.hpp"
#include "image/plan/tiling/tiler.hpp"

// Graphs without pixels and devices that exist only as descriptions, for the tests of planning.

namespace polyglaze::image::test {

inline constexpr std::uint64_t mebibyte = 1 << 20;

/// With the default shared memory, it is an NVIDIA card as OpenCL describes it.
hal::Description gpu(std::uint64_t shared_memory = 48 << 10,
                     std::uint64_t max_allocation = 1024 * mebibyte);

/// A CPU as the `native` driver describes it.
hal::Description cpu();

/// An image of that size. Planning never looks at its pixels.
ImageValue source(std::int64_t width = 6000, std::int64_t height = 4000,
                  const PixelFormat& format = rgba8);

/// Applies a built-in filter with one argument.
ImageValue with(const ImageValue& input, std::string_view builtin, const std::string& name,
                const std::vector<double>& value);
ImageValue with(const ImageValue& input, std::string_view builtin, const std::string& name,
                double value);

/// Applies the filter that `text` defines.
ImageValue with_source(const ImageValue& input, std::string_view text);

/// Applies a separable filter called "taps", which reads every pixel within its radius.
ImageValue with_taps(const ImageValue& input, int radius);

/// The default plan for results that go to the host in their own formats, with its graph.
struct Planned {
    explicit Planned(const std::vector<ImageValue>& results, hal::Description description = gpu());
    explicit Planned(const ImageValue& result, const hal::Description& description = gpu())
        : Planned(std::vector{result}, description) {}

    std::vector<std::string> pass_names() const;

    /// The cache identity of each pass's program.
    std::vector<std::string> programs() const;

    std::vector<Tiling> tilings(const TileLimits& limits = {}) const;

    /// By `ImageId`, for a tile of the last phase.
    std::vector<Rect> areas_for(const Rect& tile) const;

    hal::Description device;
    Graph graph;
    GraphShape shape;
    PlanOptions options;
    Plan plan;
};

}  // namespace polyglaze::image::test
