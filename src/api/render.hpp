#pragma once

#include "image/graph/image_value.hpp"
#include "image/graph/surface.hpp"
#include "polyglaze/render.hpp"
#include "polyglaze/statistics.hpp"

// A render from start to end: choose the devices, plan, tile, execute, report.

namespace polyglaze::api {

void render_to_host(const image::ImageValue& picture, const ImageView& destination,
                    const RenderOptions& options);

void render_part_to_host(const image::ImageValue& picture, const ImageView& destination,
                         std::int64_t x, std::int64_t y, const RenderOptions& options);

void render_to_callback(const image::ImageValue& picture, const PixelFormat& format,
                        const RegionSink& sink, const RenderOptions& options);

void render_to_surface(const image::ImageValue& picture, const image::Surface& destination,
                       const RenderOptions& options);

image::ImageValue render_to_device(const image::ImageValue& picture, const PixelFormat& format,
                                   const RenderOptions& options);

std::vector<ChannelStatistics> render_to_statistics(const image::ImageValue& picture,
                                                    const PixelFormat& format, int bins,
                                                    const RenderOptions& options);

}  // namespace polyglaze::api
