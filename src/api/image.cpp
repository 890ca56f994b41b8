#include "polyglaze/image.hpp"

#include "api/background.hpp"
#include "api/internals.hpp"
#include "api/render_options.hpp"
#include "base/fail.hpp"
#include "image/graph/cube_file.hpp"
#include "image/graph/result_view.hpp"
#include "image/pipeline/recipe.hpp"
#include "image/render/placement.hpp"
#include "image/render/render.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze {
namespace {

const image::ImageValue& renderable(const Image& handle) {
    image::require_pixels(Internals::of(handle));
    return Internals::of(handle);
}

}  // namespace

Image::Image(std::shared_ptr<const image::ImageValue> value) : value_(std::move(value)) {}

Image::Image(const ConstImageView& pixels) : Image(Internals::wrap(image::host_value(pixels))) {}

Image Image::from_part(std::int64_t width, std::int64_t height, const ConstImageView& part,
                       std::int64_t x, std::int64_t y) {
    return Internals::wrap(image::partial_value({width, height}, part, x, y));
}

Image Image::from_callback(std::int64_t width, std::int64_t height, const PixelFormat& format,
                           RegionSource source) {
    return Internals::wrap(image::stream_value({width, height}, format, std::move(source)));
}

Image Image::placeholder(std::int64_t width, std::int64_t height, const PixelFormat& format) {
    return Internals::wrap(image::placeholder_value({width, height}, format));
}

Image Image::from_cube_file(const std::filesystem::path& path) {
    return Internals::wrap(image::load_cube_file(path));
}

std::int64_t Image::width() const noexcept {
    return value_->node->size.width;
}

std::int64_t Image::height() const noexcept {
    return value_->node->size.height;
}

PixelFormat Image::format() const noexcept {
    return value_->format;
}

ColorSpace Image::color_space() const {
    const Encoding& encoding = *value_->format.encoding;
    if (image::is_data(encoding)) {
        return value_->label;
    }
    return encoding.space ? encoding.space : ColorSpace::of(encoding.curve, encoding.primaries);
}

bool Image::is_reinterpreted() const noexcept {
    return value_->is_reinterpreted;
}

Image Image::apply(const Filter& filter, const std::vector<Argument>& arguments) const {
    std::vector<image::Argument> unwrapped;
    unwrapped.reserve(arguments.size());
    std::vector<image::VariablePtr> variables;
    for (const auto& [name, value] : arguments) {
        if (const auto* input = std::get_if<Image>(&value)) {
            unwrapped.push_back({name, Internals::of(*input)});
        } else if (const auto* choice = std::get_if<std::string>(&value)) {
            unwrapped.push_back({name, *choice});
        } else if (const auto* variable = std::get_if<Variable>(&value)) {
            const image::VariablePtr& held = Internals::of(*variable);
            variables.resize(arguments.size());
            variables[unwrapped.size()] = held;
            unwrapped.push_back(image::argument_from(name, held->initial));
        } else {
            unwrapped.push_back({name, std::get<std::vector<double>>(value)});
        }
    }
    return Internals::wrap(
        image::apply_with_recipe(Internals::share(filter), *value_, unwrapped, variables));
}

Image Image::apply(const Filter& filter) const {
    return apply(filter, {});
}

Image Image::apply(std::string_view builtin) const {
    return apply(builtin, {});
}

Image Image::apply(std::string_view builtin, const std::vector<Argument>& arguments) const {
    return apply(Filter::builtin(builtin), arguments);
}

Region Image::region_needed(const Image& input, const Region& region) const {
    const image::Rect area = image::checked_part(value_->node->size, region);
    const image::Rect needed = image::area_needed(*value_->node, area, *input.value_->node);
    return {needed.left, needed.top, needed.size().width, needed.size().height};
}

void Image::render(const ImageView& destination, const RenderOptions& options) const {
    image::render_to_host(renderable(*this), destination, api::settings_from(options));
}

void Image::render_part(const ImageView& destination, std::int64_t x, std::int64_t y,
                        const RenderOptions& options) const {
    image::render_part_to_host(renderable(*this), destination, x, y, api::settings_from(options));
}

std::future<void> Image::render_async(const ImageView& destination,
                                      const RenderOptions& options) const {
    return api::run_in_background(
        [self = *this, destination, options] { self.render(destination, options); },
        image::needs_callers_thread(*value_->node, Internals::of(options.devices)));
}

void Image::render(const Surface& destination, const RenderOptions& options) const {
    image::render_to_surface(renderable(*this), Internals::of(destination),
                             api::settings_from(options));
}

void Image::render_to_callback(const PixelFormat& format, const RegionSink& sink,
                               const RenderOptions& options) const {
    image::render_to_callback(renderable(*this), format, sink, api::settings_from(options));
}

Image Image::render_to_device(const PixelFormat& format, const RenderOptions& options) const {
    return Internals::wrap(
        image::render_to_device(renderable(*this), format, api::settings_from(options)));
}

Image Image::render_to_device(const RenderOptions& options) const {
    PixelFormat unconverted = rgba32f;
    unconverted.encoding = value_->encoding;
    image::ImageValue kept = *value_;
    kept.recipe = nullptr;
    kept.node =
        image::render_to_device(renderable(*this), unconverted, api::settings_from(options)).node;
    if (kept.format.type == SampleType::f64) {
        kept.format.type = SampleType::f32;
    }
    return Internals::wrap(std::move(kept));
}

std::vector<ChannelStatistics> Image::statistics(const PixelFormat& format, int bins,
                                                 const RenderOptions& options) const {
    return image::render_to_statistics(renderable(*this), format, bins,
                                       api::settings_from(options));
}

void Image::wait() const {
    // Each wait is on a copy of the event, since other threads may wait too.
    if (const auto* own = std::get_if<image::DeviceSource>(&value_->node->operation)) {
        runtime::Event(own->written).wait();  // Without the walk below, which allocates.
        return;
    }
    for (const image::DeviceSource* source : image::device_sources(*value_->node)) {
        runtime::Event(source->written).wait();
    }
}

std::optional<Device> Image::device() const {
    const auto* source = std::get_if<image::DeviceSource>(&value_->node->operation);
    return source != nullptr ? std::optional(Internals::wrap(source->device)) : std::nullopt;
}

NativeView Image::native_view() const {
    const NativeView view = image::native_view_of(*value_);
    const image::DeviceSource& source = image::device_result_of(*value_);
    if (!source.external && !source.device->info().shares_queue) {
        wait();
    }
    return view;
}

}  // namespace polyglaze
