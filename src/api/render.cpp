#include "api/render.hpp"

#include "api/failover.hpp"
#include "api/placement.hpp"
#include "api/report.hpp"
#include "image/graph/storing.hpp"
#include "image/io/callback_exception.hpp"
#include "image/io/exact_copy.hpp"
#include "image/render/tile_loop.hpp"
#include "runtime/devices/process.hpp"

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
    image::require_device_type(options.intermediates, "an image between passes");
}

void require_same_size(const image::ImageValue& picture, const image::Size& destination) {
    const image::Size& size = picture.node->size;
    if (size != destination) {
        base::fail(ErrorCode::invalid_argument, "the image is {}x{}, but its destination is {}x{}",
                   size.width, size.height, destination.width, destination.height);
    }
}

/// One render, which may take several crews.
class Rendering {
public:
    Rendering(const image::NodePtr& root, const image::Destination& destination,
              const RenderOptions& options)
        : options_(options),
          placement_(place(*root, destination.surface, options)),
          brief_(root, destination,
                 {options.max_tile_edge, options.memory_limit, options.fuse, options.intermediates,
                  options.report != nullptr}),
          failover_(brief_, placement_.candidates, options),
          stores_(*brief_.graph(), destination) {}

    /// What it returns means something only if the result stays on the device.
    image::DeviceSource run() {
        while (true) {
            crew_.reset();  // A lost device starts afresh only when nobody uses it.
            crew_ = failover_.next_crew();
            failover_.announce(*crew_);
            try {
                return conclude(run_phases());
            } catch (const runtime::Fault& fault) {
                add_to_report();
                failover_.note(fault);
                stores_.start_afresh();
            }
        }
    }

private:
    /// Returns the last kernel. Each tile's follows the one before if they write one buffer, and
    /// inherits its error.
    runtime::Event run_phases() {
        const image::TileRunner& lead = crew_->lead();
        // The application has no other way to know when its objects are its own again.
        const bool must_end = placement_.uses_lent_memory && !lead.device()->info().shares_queue;
        std::int64_t total = 0;
        for (const image::Tiling& phase : lead.tilings()) {
            total += phase.extent.pixels();
        }
        std::int64_t begun = 0;
        const image::TileLoop::Options options{
            .streams = brief_.streams(),
            .awaits_kernels = brief_.is_timed() || must_end,
            .stop = options_.stop,
            .on_tile = [&](std::int64_t unfinished) { tell_progress(begun - unfinished, total); },
            .most_kept_bytes = failover_.has_reserves() ? brief_.most_held_stream_bytes() : 0};
        runtime::Event last_kernel;
        for (std::size_t phase = 0; phase < lead.tilings().size(); ++phase) {
            begun += lead.tilings()[phase].extent.pixels();
            last_kernel = image::TileLoop(*crew_, phase, stores_, options).run();
        }
        tell_progress(total, total);  // An earlier crew may have delivered every tile.
        return last_kernel;
    }

    /// It does not go back when a crew repeats the work of another.
    void tell_progress(std::int64_t done, std::int64_t total) {
        const double share = static_cast<double>(done) / static_cast<double>(total);
        if (options_.progress && share > share_told_) {
            share_told_ = share;
            image::shielded([&] { options_.progress(share); });
        }
    }

    void add_to_report() {
        if (options_.report != nullptr) {
            add_report_on(*crew_, reason_, report_);
            reason_ = "another has failed";
        }
    }

    image::DeviceSource conclude(const runtime::Event& written) {
        failover_.announce(*crew_);
        add_to_report();
        if (options_.report != nullptr) {
            report_.explanation += failover_.explanation();
            *options_.report = std::move(report_);
        }
        const image::TileRunner& lead = crew_->lead();
        const image::StoredImage& result = lead.plan().images[lead.plan().results.front()];
        return {.packing = result.packing,
                .buffer = result.is_whole ? stores_.whole(result).buffer : nullptr,
                .device = lead.device(),
                .written = written,
                .may_be_replaced = placement_.candidates.fallback_devices != nullptr};
    }

    const RenderOptions& options_;
    Placement placement_;
    image::RenderRequest brief_;
    Failover failover_;
    std::unique_ptr<image::RenderDevices> crew_;
    image::RenderResources stores_;
    std::string_view reason_ = placement_.reason;
    RenderReport report_;
    double share_told_ = 0;
};

void run_exact_copy(image::ExactCopy& copy, const image::Destination& destination,
                    const RenderOptions& options) {
    const PixelFormat format = image::ExactCopy::format_of_positions();
    if (destination.host) {
        const image::Rect& place = destination.place;
        std::vector<float> positions(2 * place.size().pixels());
        const auto [width, height] = place.size();
        ImageView host{positions.data(), width, height, format};
        host.strides = image::checked(ConstImageView(host)).strides;
        Rendering(copy.positions(), {format, host, place}, options).run();
        copy.copy(place, positions);
        return;
    }
    const RegionSink sink = [&](const Region& rows, const ConstImageView& positions) {
        copy.copy({0, rows.y, rows.width, rows.y + rows.height},
                  {static_cast<const float*>(positions.data),
                   static_cast<std::size_t>(2 * rows.width * rows.height)});
    };
    Rendering(copy.positions(), {.format = format, .sink = &sink}, options).run();
}

/// What it returns means something only if the result stays on the device.
image::DeviceSource render(const image::NodePtr& root, const image::Destination& destination,
                           const RenderOptions& options) {
    check(options);
    const auto errand = runtime::block_exit();
    try {
        if (auto copy = image::ExactCopy::of(*root, destination)) {
            run_exact_copy(*copy, destination, options);
            return {};
        }
        return Rendering(root, destination, options).run();
    } catch (const image::CallbackException& error) {
        error.rethrow_nested();
    }
}

}  // namespace

void render_to_callback(const image::ImageValue& picture, const PixelFormat& format,
                        const RegionSink& sink, const RenderOptions& options) {
    if (!sink) {
        base::fail(ErrorCode::invalid_argument, "the destination's callback is empty");
    }
    const PixelFormat stored = image::stored_format(picture, format);
    render(image::encoded_for(picture, stored), {.format = stored, .sink = &sink}, options);
}

void render_to_host(const image::ImageValue& picture, const ImageView& destination,
                    const RenderOptions& options) {
    image::check_size({destination.width, destination.height});
    require_same_size(picture, {destination.width, destination.height});
    render_part_to_host(picture, destination, 0, 0, options);
}

void render_part_to_host(const image::ImageValue& picture, const ImageView& destination,
                         std::int64_t x, std::int64_t y, const RenderOptions& options) {
    ConstImageView view = destination;
    view.format = image::stored_format(picture, view.format);
    view = image::checked(view);
    const image::Rect place =
        image::checked_part(picture.node->size, {x, y, view.width, view.height});
    const ImageView host{destination.data, view.width, view.height, view.format, view.strides};
    render(image::encoded_for(picture, view.format), {view.format, host, place}, options);
}

void render_to_surface(const image::ImageValue& picture, const image::Surface& destination,
                       const RenderOptions& options) {
    const PixelFormat format = image::stored_format(picture, destination.declared);
    require_same_size(picture, destination.size());
    if (!destination.writable) {
        base::fail(ErrorCode::invalid_argument, "the destination is a read-only buffer");
    }
    const auto is_destination = [&](const image::DeviceSource* source) {
        return image::shares_storage(destination, *source);
    };
    if (std::ranges::any_of(device_sources(*picture.node), is_destination)) {
        // No pass may read what it writes, so the result is made whole first.
        render_to_surface(render_to_device(picture, format, options), destination,
                          {.max_tile_edge = options.max_tile_edge});
        return;
    }
    render(image::encoded_for(picture, format), {.format = format, .surface = &destination.memory},
           options);
}

image::ImageValue render_to_device(const image::ImageValue& picture, const PixelFormat& format,
                                   const RenderOptions& options) {
    const PixelFormat stored = image::stored_format(picture, format);
    image::require_device_type(stored.type, "an image on a device");
    const image::NodePtr root = image::encoded_for(picture, stored);
    image::ImageValue kept =
        image::device_value(render(root, {stored}, options), root->size, stored, root->opaque);
    // What a filter made plain data can still become color again.
    kept.is_raw &= picture.is_raw || picture.encoding.curve != Curve::data;
    if (picture.format_beside_data && image::is_untagged(format)) {
        kept.format_beside_data = image::as_plain_data(format);
    }
    kept.is_reinterpreted = picture.is_reinterpreted;
    kept.label = image::is_data(kept.encoding) ? picture.label : ColorSpace();
    return kept;
}

std::vector<ChannelStatistics> render_to_statistics(const image::ImageValue& picture,
                                                    const PixelFormat& format, int bins,
                                                    const RenderOptions& options) {
    const PixelFormat stored = image::stored_format(picture, format);
    const image::NodePtr root = image::encoded_for(picture, stored);
    const auto tally = std::make_shared<image::Histogram>(stored, bins);
    if (image::is_device_type(stored.type)) {
        render(root, {.format = stored, .tally = tally}, options);
    } else {
        const RegionSink count = [&](const Region& rows, const ConstImageView& pixels) {
            const image::Rect area = image::Rect::of({rows.width, rows.height});
            tally->writer(area, {stored})(static_cast<const std::byte*>(pixels.data));
        };
        render(root, {.format = stored, .sink = &count}, options);
    }
    return tally->statistics();
}

}  // namespace polyglaze::api
