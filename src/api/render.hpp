#pragma once

#include "image/surface.hpp"
#include "polyglaze/render.hpp"
#include "polyglaze/statistics.hpp"

// A render from start to end: choose the devices, plan, tile, execute, report.

namespace polyglaze::api {

void render_to_host(const image::Picture& picture, const ImageView& destination,
                    const RenderOptions& options);

void render_part_to_host(const image::Picture& picture, const ImageView& destination,
                         std::int64_t x, std::int64_t y, const RenderOptions& options);

void render_to_callback(const image::Picture& picture, const PixelFormat& format,
                        const RegionSink& sink, const RenderOptions& options);

void render_to_surface(const image::Picture& picture, const image::Surface& destination,
                       const RenderOptions& options);

image::Picture render_to_device(const image::Picture& picture, const PixelFormat& format,
                                const RenderOptions& options);

std::vector<ChannelStatistics> render_to_statistics(const image::Picture& picture,
                                                    const PixelFormat& format, int bins,
                                                    const RenderOptions& options);

}  // namespace polyglaze::api
