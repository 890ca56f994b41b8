#include "api/render.hpp"

#include <numeric>

#include "api/internals.hpp"
#include "api/placement.hpp"
#include "base/text.hpp"
#include "image/executor.hpp"
#include "runtime/process.hpp"

namespace polyglaze::api {
namespace {

/// With neither a host nor a surface, the result stays on the device.
struct Destination {
    PixelFormat format;
    std::optional<ImageView> host;
    const image::Surface* surface = nullptr;
};

image::PlanOptions plan_options(const Destination& destination, const hal::Description& device,
                                const RenderOptions& options) {
    using Kind = image::PlanOptions::Destination;
    image::PlanOptions plan{.fuse = options.fuse, .intermediates = options.intermediates};
    if (destination.surface != nullptr) {
        plan.output = destination.surface->memory.packing;
        plan.destination = Kind::application;
    } else if (destination.host) {
        plan.output = image::packing_on(device, image::packing_for(*destination.host));
    } else {
        plan.output = image::packing_on(device, {destination.format});
        plan.destination = Kind::device;
    }
    return plan;
}

void check(const RenderOptions& options) {
    if (options.max_tile_edge < 0) {
        base::fail(ErrorCode::invalid_argument, "a tile's edge cannot be {}",
                   options.max_tile_edge);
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

RenderReport report_on(const Placement& placement, const image::Plan& plan,
                       const std::vector<image::Phase>& phases, const image::Executor& executor) {
    const std::vector<double>& seconds = executor.kernel_seconds();
    RenderReport report{.devices = {Internals::wrap(placement.device)},
                        .passes = plan.passes.size(),
                        .programs_compiled = executor.programs_compiled(),
                        .kernel_seconds = std::accumulate(seconds.begin(), seconds.end(), 0.0)};
    const DeviceInfo& device = placement.device->info();
    base::append_line(report.explanation, "device: {} ({}): {}", device.id, device.name,
                      placement.reason);
    for (std::size_t index = 0; index < plan.passes.size(); ++index) {
        base::append_line(report.explanation, "pass {}: {}; {:.3f} ms", index + 1,
                          image::describe(plan, plan.passes[index]), 1000 * seconds[index]);
    }
    for (const image::Phase& phase : phases) {
        report.tiles += phase.tile_count();
        base::append_line(report.explanation,
                          "tiles: {} of {}x{} up to pass {}, at most {} in flight: {}",
                          phase.tile_count(), phase.tile.width, phase.tile.height,
                          phase.passes.back() + 1, phase.tiles_in_flight, phase.reason);
    }
    return report;
}

image::DeviceSource execute(const image::Node& root, const Destination& destination,
                            const Placement& placement, const RenderOptions& options,
                            const std::function<void(double)>& progress) {
    const hal::Description& device = placement.device->info();
    const image::Plan plan =
        image::make_plan(root, device, plan_options(destination, device, options));
    const std::vector<image::Phase> phases = image::make_phases(
        plan, device,
        {options.max_tile_edge, options.memory_limit, runtime::scheduler().host_threads()});

    const runtime::Device::Use use(*placement.device);
    const image::Surface* surface = destination.surface;
    image::Executor executor(plan, placement.device,
                             {destination.host, surface != nullptr ? &surface->memory : nullptr,
                              progress, options.report != nullptr});
    executor.run(phases);
    image::DeviceSource result = executor.result();
    // The application has no other way to know when its objects are its own again.
    if (placement.uses_lent_memory && !device.shares_queue) {
        result.written.wait();
    }
    if (options.report != nullptr) {
        *options.report = report_on(placement, plan, phases, executor);
    }
    return result;
}

/// What it returns means something only if the result stays on the device.
image::DeviceSource render(const image::Node& root, const Destination& destination,
                           const RenderOptions& options) {
    check(options);
    const Placement placement = place(root, destination.surface, options);
    const DeviceInfo& device = placement.device->info();
    bool in_callback = false;
    const auto progress = [&](double share) {
        if (options.progress) {
            in_callback = true;
            options.progress(share);
            in_callback = false;
        }
    };
    try {
        return execute(root, destination, placement, options, progress);
    } catch (const Error& error) {
        if (in_callback) {
            throw;
        }
        base::fail_within(fmt::format("on {} ({})", device.id, device.name), error);
    }
}

}  // namespace

void render_to_host(const image::Picture& picture, const ImageView& destination,
                    const RenderOptions& options) {
    const ConstImageView view = image::checked(ConstImageView(destination));
    require_same_size(picture, {view.width, view.height});
    const ImageView host{destination.data, view.width, view.height, view.format, view.strides};
    render(*image::encoded_for(picture, view.format), {view.format, host}, options);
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
    render(*image::encoded_for(picture, view.format), {view.format, {}, &destination}, options);
}

image::Picture render_to_device(const image::Picture& picture, const PixelFormat& format,
                                const RenderOptions& options) {
    PixelFormat stored = image::checked(format);
    // Plain data stays plain data, unless the caller says what it means.
    if (!format.encoding && picture.encoding.curve == Curve::data) {
        stored.encoding->curve = Curve::data;
    }
    const image::NodePtr root = image::encoded_for(picture, stored);
    return image::device_picture(render(*root, {stored}, options), root->size, root->opaque);
}

}  // namespace polyglaze::api
