#include "image/render/render.hpp"

#include <cmath>

#include "image/check/reach_check.hpp"
#include "image/graph/storing.hpp"
#include "image/io/callback_exception.hpp"
#include "image/io/exact_copy.hpp"
#include "image/render/failover.hpp"
#include "image/render/placement.hpp"
#include "image/render/replay/replay_cache.hpp"
#include "image/render/report.hpp"
#include "image/render/tile_loop.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

/// Each time-out resets a GPU, so tiles shrink by much at once: each edge by this factor.
constexpr std::int64_t shrinking_after_time_out = 8;

void require_same_size(const ImageValue& image, const Size& destination) {
    const Size& size = image.node->size;
    if (size != destination) {
        base::fail(ErrorCode::invalid_argument, "the image is {}x{}, but its destination is {}x{}",
                   size.width, size.height, destination.width, destination.height);
    }
}

/// One render, from the choice of devices to the last tile. After a fault it goes on with the
/// devices that are left.
class Rendering {
public:
    Rendering(const NodePtr& root, const Destination& destination, const RenderSettings& settings)
        : settings_(settings),
          placement_(choose_devices(*root, destination.surface, settings)),
          request_(root, destination, settings.request),
          failover_(request_, placement_.candidates, settings),
          resources_(*request_.graph(), destination) {
        if (failover_.has_fallback()) {
            request_.expect_failover();
        }
        if (placement_.uses_user_queue) {
            request_.expect_user_queue();
        }
    }

    /// Returns where the result is, if it stays on the device.
    DeviceSource run() {
        while (true) {
            devices_.reset();  // A lost device is opened again only when nobody uses it.
            devices_ = failover_.next_devices();
            failover_.notify(*devices_);
            try {
                return finish(run_phases());
            } catch (const runtime::Fault& fault) {
                recover_from(fault);
            }
        }
    }

    /// Call this before `run` if a replay of this render has failed.
    void start_after(const runtime::Fault& fault) { failover_.record(fault); }

    /// Call this after `run`, to have the next render like this one replayed if it can be.
    void keep_as_replay(const Destination& destination) const {
        if (!has_recovered_) {
            keep_replay(request_, destination, placement_, *devices_, settings_);
        }
    }

private:
    void recover_from(const runtime::Fault& fault) {
        has_recovered_ = true;
        report_on_devices();
        const auto* time_out = dynamic_cast<const TimeOut*>(&fault);
        if (time_out != nullptr && failover_.grant_retry(fault)) {
            const auto edge = static_cast<std::int64_t>(std::sqrt(time_out->tile.pixels()));
            request_.limit_tile_edge(divide_up(edge, shrinking_after_time_out));
        } else {
            failover_.record(fault);
        }
        resources_.drop_device_images();
        request_.continue_after(devices_->primary().compiled().storage);
    }

    /// Returns the event of the last kernel. The kernels of all tiles that write one buffer run in
    /// order and inherit each other's errors, so that event stands for them all.
    runtime::Event run_phases() {
        const TileRunner& primary = devices_->primary();
        std::int64_t total = 0;
        for (const Tiling& tiling : primary.tilings()) {
            total += tiling.extent.pixels();
        }
        // The host's own device fails only for lack of memory, which keeping more would not help.
        const bool may_start_again = failover_.has_fallback() && !primary.device()->info().is_host;
        std::int64_t begun = 0;
        const TileLoop::Options options{
            .streams = request_.streams(),
            .awaits_kernels = settings_.request.is_timed || placement_.must_end,
            .stop = settings_.stop,
            .poll = settings_.poll,
            .on_tile = [&](std::int64_t unfinished) { after_tile(begun - unfinished, total); },
            .max_kept_bytes = may_start_again ? request_.shape().max_held_stream_bytes : 0};
        runtime::Event last_kernel;
        for (std::size_t phase = 0; phase < primary.tilings().size(); ++phase) {
            begun += primary.tilings()[phase].extent.pixels();
            last_kernel = TileLoop(*devices_, phase, resources_, options).run();
        }
        after_tile(total, total);  // The devices before a fault may have delivered every tile.
        return last_kernel;
    }

    /// Calls the application. Progress never goes back, even when work is repeated after a fault.
    void after_tile(std::int64_t done, std::int64_t total) {
        if (settings_.poll && done < total) {
            run_callback(settings_.poll);
        }
        const double share = static_cast<double>(done) / static_cast<double>(total);
        if (settings_.progress && share > progress_) {
            progress_ = share;
            run_callback([&] { settings_.progress(share); });
        }
    }

    void report_on_devices() {
        if (settings_.report) {
            add_to_report(*devices_, reason_, report_);
            reason_ = "another has failed";
        }
    }

    DeviceSource finish(const runtime::Event& written) {
        failover_.notify(*devices_);
        report_on_devices();
        if (settings_.report) {
            report_.explanation += failover_.explanation();
            settings_.report(std::move(report_));
        }
        const TileRunner& primary = devices_->primary();
        const StoredImage& result = primary.plan().images[primary.plan().results.front()];
        return {.packing = result.packing,
                .buffer = result.is_whole ? resources_.whole(result).buffer : nullptr,
                .device = primary.device(),
                .written = written,
                .may_be_replaced = placement_.candidates.fallback_devices != nullptr};
    }

    const RenderSettings& settings_;
    Placement placement_;
    RenderRequest request_;
    Failover failover_;
    std::unique_ptr<RenderDevices> devices_;
    RenderResources resources_;
    std::string_view reason_ = placement_.reason;
    Report report_;
    double progress_ = 0;
    bool has_recovered_ = false;
};

void run_exact_copy(ExactCopy& copy, const Destination& destination,
                    const RenderSettings& settings) {
    const PixelFormat format = ExactCopy::format_of_positions();
    if (destination.host) {
        const Rect& place = destination.place;
        std::vector<float> positions(2 * place.size().pixels());
        const auto [width, height] = place.size();
        ImageView host{positions.data(), width, height, format};
        host.strides = checked(ConstImageView(host)).strides;
        Rendering(copy.positions(), {format, host, place}, settings).run();
        copy.copy(place, positions);
        return;
    }
    const RegionSink sink = [&](const Region& rows, const ConstImageView& positions) {
        copy.copy({0, rows.y, rows.width, rows.y + rows.height},
                  {static_cast<const float*>(positions.data),
                   static_cast<std::size_t>(2 * rows.width * rows.height)});
    };
    Rendering(copy.positions(), {.format = format, .sink = &sink}, settings).run();
}

/// Returns the graph to render. The check's own renders are left out of the progress and the
/// report.
NodePtr after_reach_check(const NodePtr& root, const Destination& destination,
                          RenderSettings settings) {
    settings.progress = nullptr;
    settings.report = nullptr;
    settings.on_failover = nullptr;
    return check_reaches(root, destination, [&](const NodePtr& checking, const Destination& strip) {
        Rendering(checking, strip, settings).run();
    });
}

/// Replays an earlier render like this one, or else runs the tile loop.
DeviceSource replay_or_run(const NodePtr& root, const Destination& destination,
                           const RenderSettings& settings) {
    ReplayAttempt attempt = try_replay(*root, destination, settings);
    if (attempt.result) {
        return std::move(*attempt.result);
    }
    Rendering rendering(root, destination, settings);
    if (attempt.fault) {
        rendering.start_after(*attempt.fault);
    }
    DeviceSource result = rendering.run();
    if (attempt.wants_replay) {
        rendering.keep_as_replay(destination);
    }
    return result;
}

/// Returns where the result is, if it stays on the device.
DeviceSource render(const NodePtr& graph, const Destination& destination,
                    const RenderSettings& settings) {
    const auto exit_blocker = runtime::block_exit();
    return unwrapping_callback_errors([&] {
        const NodePtr root =
            settings.checks_reach ? after_reach_check(graph, destination, settings) : graph;
        if (auto copy = ExactCopy::of(*root, destination)) {
            run_exact_copy(*copy, destination, settings);
            return DeviceSource{};
        }
        return replay_or_run(root, destination, settings);
    });
}

}  // namespace

void render_to_callback(const ImageValue& image, const PixelFormat& format, const RegionSink& sink,
                        const RenderSettings& settings) {
    if (!sink) {
        base::fail(ErrorCode::invalid_argument, "the destination's callback is empty");
    }
    const PixelFormat stored = stored_format(image, format);
    render(encoded_for(image, stored), {.format = stored, .sink = &sink}, settings);
}

void render_to_host(const ImageValue& image, const ImageView& destination,
                    const RenderSettings& settings) {
    check_size({destination.width, destination.height});
    require_same_size(image, {destination.width, destination.height});
    render_part_to_host(image, destination, 0, 0, settings);
}

void render_part_to_host(const ImageValue& image, const ImageView& destination, std::int64_t x,
                         std::int64_t y, const RenderSettings& settings) {
    ConstImageView view = destination;
    view.format = stored_format(image, view.format);
    view = checked(view);
    const Rect place = checked_part(image.node->size, {x, y, view.width, view.height});
    const ImageView host{destination.data, view.width, view.height, view.format, view.strides};
    render(encoded_for(image, view.format), {view.format, host, place}, settings);
}

void render_to_surface(const ImageValue& image, const Surface& destination,
                       const RenderSettings& settings) {
    const PixelFormat format = stored_format(image, destination.declared);
    require_same_size(image, destination.size());
    destination.require_writable();
    const auto is_destination = [&](const DeviceSource* source) {
        return shares_storage(destination, *source);
    };
    if (std::ranges::any_of(device_sources(*image.node), is_destination)) {
        // No pass may read what it writes, so the result is made whole first.
        const RenderSettings for_copy{.request = {.max_tile_edge = settings.request.max_tile_edge,
                                                  .memory_limit = settings.request.memory_limit},
                                      .stop = settings.stop,
                                      .poll = settings.poll};
        render_to_surface(render_to_device(image, format, settings), destination, for_copy);
        return;
    }
    render(encoded_for(image, format), {.format = format, .surface = &destination.memory},
           settings);
}

ImageValue render_to_device(const ImageValue& image, const PixelFormat& format,
                            const RenderSettings& settings) {
    const PixelFormat stored = stored_format(image, format);
    require_device_type(stored.type, "an image on a device");
    const NodePtr root = encoded_for(image, stored);
    return stored_on_device(image, format, *root, render(root, {stored}, settings));
}

ImageValue stored_on_device(const ImageValue& image, const PixelFormat& format, const Node& root,
                            DeviceSource memory) {
    ImageValue kept =
        device_value(std::move(memory), root.size, stored_format(image, format), root.opaque);
    // What a filter made plain data can still become color again.
    kept.is_raw &= image.is_raw || image.encoding.curve != Curve::data;
    if (image.format_beside_data && is_untagged(format)) {
        kept.format_beside_data = as_plain_data(format);
    }
    kept.is_reinterpreted = image.is_reinterpreted;
    kept.label = is_data(kept.encoding) ? image.label : ColorSpace();
    return kept;
}

void prepare_render(const NodePtr& root, const Destination& destination, RenderSettings settings) {
    const auto exit_blocker = runtime::block_exit();
    settings.request.warms_up = true;
    const Placement placement = choose_devices(*root, destination.surface, settings);
    const RenderRequest request(root, destination, settings.request);
    unwrapping_callback_errors(
        [&] { const RenderDevices ready(request, placement.candidates, settings); });
}

std::vector<ChannelStatistics> render_to_statistics(const ImageValue& image,
                                                    const PixelFormat& format, int bins,
                                                    const RenderSettings& settings) {
    const PixelFormat stored = stored_format(image, format);
    const NodePtr root = encoded_for(image, stored);
    const auto histogram = std::make_shared<Histogram>(stored, bins);
    if (is_device_type(stored.type)) {
        render(root, {.format = stored, .histogram = histogram}, settings);
    } else {
        const RegionSink count = [&](const Region& rows, const ConstImageView& pixels) {
            const Rect area = Rect::of({rows.width, rows.height});
            histogram->writer(area, {stored})(static_cast<const std::byte*>(pixels.data));
        };
        render(root, {.format = stored, .sink = &count}, settings);
    }
    return histogram->statistics();
}

}  // namespace polyglaze::image
