#pragma once

#include "image/graph/image_value.hpp"
#include "image/graph/surface.hpp"
#include "image/render/settings.hpp"
#include "polyglaze/statistics.hpp"

// A render from start to end: choose the devices, plan, tile, execute, and report. There is one
// function for each kind of destination.

namespace polyglaze::image {

void render_to_host(const ImageValue& image, const ImageView& destination,
                    const RenderSettings& settings);

void render_part_to_host(const ImageValue& image, const ImageView& destination, std::int64_t x,
                         std::int64_t y, const RenderSettings& settings);

void render_to_callback(const ImageValue& image, const PixelFormat& format, const RegionSink& sink,
                        const RenderSettings& settings);

void render_to_surface(const ImageValue& image, const Surface& destination,
                       const RenderSettings& settings);

ImageValue render_to_device(const ImageValue& image, const PixelFormat& format,
                            const RenderSettings& settings);

std::vector<ChannelStatistics> render_to_statistics(const ImageValue& image,
                                                    const PixelFormat& format, int bins,
                                                    const RenderSettings& settings);

/// Does all that a render to the host or to a surface would do before its first tile, and has the
/// driver finish compiling. It touches no pixels, and of the callbacks it calls only `poll`.
void prepare_render(const NodePtr& root, const Destination& destination, RenderSettings settings);

/// The source that `memory` makes, once it holds `image` in the `format` that a caller asked for.
ImageValue stored_on_device(const ImageValue& image, const PixelFormat& format, const Node& root,
                            DeviceSource memory);

}  // namespace polyglaze::image
