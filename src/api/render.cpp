#include "api/render.hpp"

#include <numeric>

#include "api/internals.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "image/executor.hpp"
#include "runtime/process.hpp"

namespace polyglaze::api {
namespace {

struct Placement {
    runtime::DevicePtr device;
    std::string_view reason;
};

Placement place(const image::Node& root, const RenderOptions& options) {
    if (!options.devices.empty()) {
        return {Internals::of(options.devices.front()), "the first of those that were asked for"};
    }
    for (const image::Node* node : image::inputs_first(root)) {
        if (const auto* source = std::get_if<image::DeviceSource>(&node->operation)) {
            return {source->device, "it holds an input"};
        }
    }
    if (const auto selection = base::environment("POLYGLAZE_DEVICE")) {
        return {runtime::devices().select(*selection).front(), "chosen by POLYGLAZE_DEVICE"};
    }
    return {runtime::devices().find("auto"), "the preferred one"};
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

/// Returns the result if there is no destination for it.
std::optional<image::DeviceSource> render(const image::Node& root, const image::Packing& packing,
                                          const std::optional<ImageView>& destination,
                                          const RenderOptions& options) {
    if (options.max_tile_edge < 0) {
        base::fail(ErrorCode::invalid_argument, "a tile's edge cannot be {}",
                   options.max_tile_edge);
    }
    const Placement placement = place(root, options);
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
        const image::Plan plan =
            image::make_plan(root, device, {packing, !destination, options.fuse});
        const std::vector<image::Phase> phases = image::make_phases(
            plan, device,
            {options.max_tile_edge, options.memory_limit, runtime::scheduler().host_threads()});
        image::Executor executor(plan, placement.device,
                                 {destination, progress, options.report != nullptr});
        executor.run(phases);
        if (options.report != nullptr) {
            *options.report = report_on(placement, plan, phases, executor);
        }
        return destination ? std::nullopt : std::optional(executor.result());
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
    const image::Size& size = picture.node->size;
    if (size != image::Size{view.width, view.height}) {
        base::fail(ErrorCode::invalid_argument, "the image is {}x{}, but its destination is {}x{}",
                   size.width, size.height, view.width, view.height);
    }
    render(*image::encoded_for(picture, view.format), image::packing_for(view),
           ImageView{destination.data, view.width, view.height, view.format, view.strides},
           options);
}

image::Picture render_to_device(const image::Picture& picture, const PixelFormat& format,
                                const RenderOptions& options) {
    PixelFormat stored = image::checked(format);
    // Plain data stays plain data, unless the caller says what it means.
    if (!format.encoding && picture.encoding.curve == Curve::data) {
        stored.encoding->curve = Curve::data;
    }
    const image::NodePtr root = image::encoded_for(picture, stored);
    return image::device_picture(render(*root, {stored}, std::nullopt, options).value(), root->size,
                                 root->opaque);
}

}  // namespace polyglaze::api
