#include "api/render.hpp"

#include "api/placement.hpp"
#include "api/report.hpp"
#include "image/tile_loop.hpp"

namespace polyglaze::api {
namespace {

void check(const RenderOptions& options) {
    if (options.max_tile_edge < 0) {
        base::fail(ErrorCode::invalid_argument, "a tile's edge cannot be {}",
                   options.max_tile_edge);
    }
    if (options.policy < Policy::balanced || options.policy > Policy::in_turn) {
        base::fail(ErrorCode::invalid_argument, "the policy is unknown");
    }
    image::checked(PixelFormat{options.intermediates});
}

void require_same_size(const image::Picture& picture, const image::Size& destination) {
    const image::Size& size = picture.node->size;
    if (size != destination) {
        base::fail(ErrorCode::invalid_argument, "the image is {}x{}, but its destination is {}x{}",
                   size.width, size.height, destination.width, destination.height);
    }
}

/// Returns the last kernel. Each tile's follows the one before if they write one buffer, and
/// inherits its error.
runtime::Event run_phases(const image::Brief& brief, image::Crew& crew, image::Stores& stores,
                          const RenderOptions& options, bool must_end) {
    const std::vector<image::Phase>& phases = crew.lead().phases();
    std::int64_t total = 0;
    for (const image::Phase& phase : phases) {
        total += phase.size.pixels();
    }
    std::int64_t done = 0;
    const auto on_tile = [&](std::int64_t pixels) {
        done += pixels;
        if (options.progress) {
            options.progress(static_cast<double>(done) / static_cast<double>(total));
        }
    };
    runtime::Event last_kernel;
    for (std::size_t phase = 0; phase < phases.size(); ++phase) {
        image::TileLoop loop(
            crew, phase, stores,
            {brief.streams(), brief.is_timed() || must_end, options.stop, on_tile});
        last_kernel = loop.run();
    }
    return last_kernel;
}

/// What it returns means something only if the result stays on the device.
image::DeviceSource render(const image::NodePtr& root, const image::Destination& destination,
                           const RenderOptions& options) {
    check(options);
    const Placement placement = place(*root, destination.surface, options);
    const image::Brief brief(root, destination,
                             {options.max_tile_edge, options.memory_limit, options.fuse,
                              options.intermediates, options.report != nullptr});
    image::Crew crew(brief, placement.candidates, options.memory_limit);
    image::Stores stores(destination);
    const image::TileRunner& lead = crew.lead();
    // The application has no other way to know when its objects are its own again.
    const bool must_end = placement.uses_lent_memory && !lead.device()->info().shares_queue;
    const runtime::Event written = run_phases(brief, crew, stores, options, must_end);
    if (options.report != nullptr) {
        *options.report = report_on(crew, placement.reason);
    }
    const image::Slot& result = lead.plan().slots[lead.phases().back().output];
    return {result.packing, result.whole ? stores.whole(result).buffer : nullptr, lead.device(),
            written};
}

}  // namespace

void render_to_callback(const image::Picture& picture, const PixelFormat& format,
                        const RegionSink& sink, const RenderOptions& options) {
    if (!sink) {
        base::fail(ErrorCode::invalid_argument, "the destination's callback is empty");
    }
    const PixelFormat stored = image::checked(format);
    render(image::encoded_for(picture, stored), {.format = stored, .sink = &sink}, options);
}

void render_to_host(const image::Picture& picture, const ImageView& destination,
                    const RenderOptions& options) {
    const ConstImageView view = image::checked(ConstImageView(destination));
    require_same_size(picture, {view.width, view.height});
    const ImageView host{destination.data, view.width, view.height, view.format, view.strides};
    render(image::encoded_for(picture, view.format), {view.format, host}, options);
}

void render_to_surface(const image::Picture& picture, const image::Surface& destination,
                       const RenderOptions& options) {
    const NativeView& view = destination.view();
    require_same_size(picture, destination.size());
    if (!destination.writable) {
        base::fail(ErrorCode::invalid_argument, "the destination is a read-only buffer");
    }
    const auto is_destination = [&](const image::DeviceSource* source) {
        return image::shares_storage(destination, *source);
    };
    if (std::ranges::any_of(device_sources(*picture.node), is_destination)) {
        // No pass may read what it writes, so the result is made whole first.
        render_to_surface(render_to_device(picture, view.format, options), destination,
                          {.max_tile_edge = options.max_tile_edge});
        return;
    }
    render(image::encoded_for(picture, view.format),
           {.format = view.format, .surface = &destination.memory}, options);
}

image::Picture render_to_device(const image::Picture& picture, const PixelFormat& format,
                                const RenderOptions& options) {
    PixelFormat stored = image::checked(format);
    // Plain data stays plain data, unless the caller says what it means.
    if (!format.encoding && picture.encoding.curve == Curve::data) {
        stored.encoding->curve = Curve::data;
    }
    const image::NodePtr root = image::encoded_for(picture, stored);
    image::Picture kept =
        image::device_picture(render(root, {stored}, options), root->size, root->opaque);
    // What a filter made plain data can still become colour again.
    kept.is_raw &= picture.is_raw || picture.encoding.curve != Curve::data;
    return kept;
}

std::vector<ChannelStatistics> render_to_statistics(const image::Picture& picture,
                                                    const PixelFormat& format, int bins,
                                                    const RenderOptions& options) {
    const PixelFormat stored = image::checked(format);
    const auto tally = std::make_shared<image::Tally>(stored, bins);
    render(image::encoded_for(picture, stored), {.format = stored, .tally = tally}, options);
    return tally->statistics();
}

}  // namespace polyglaze::api
