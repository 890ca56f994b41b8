#include "polyglaze/image.hpp"

#include "api/internals.hpp"
#include "api/render.hpp"
#include "image/apply.hpp"

namespace polyglaze {

Image::Image(std::shared_ptr<const image::Picture> picture) : picture_(std::move(picture)) {}

Image::Image(const ConstImageView& pixels) : Image(Internals::wrap(image::host_picture(pixels))) {}

std::int64_t Image::width() const noexcept {
    return picture_->node->size.width;
}

std::int64_t Image::height() const noexcept {
    return picture_->node->size.height;
}

PixelFormat Image::format() const noexcept {
    return picture_->format;
}

Image Image::apply(const Filter& filter, const std::vector<Argument>& arguments) const {
    std::vector<image::Argument> unwrapped;
    for (const Argument& argument : arguments) {
        if (const auto* input = std::get_if<Image>(&argument.value_)) {
            unwrapped.push_back({argument.name_, Internals::of(*input)});
        } else {
            unwrapped.push_back({argument.name_, std::get<std::vector<double>>(argument.value_)});
        }
    }
    return Internals::wrap(image::apply(Internals::of(filter), *picture_, unwrapped));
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

void Image::render(const ImageView& destination, const RenderOptions& options) const {
    api::render_to_host(*picture_, destination, options);
}

Image Image::render_to_device(const PixelFormat& format, const RenderOptions& options) const {
    return Internals::wrap(api::render_to_device(*picture_, format, options));
}

Image Image::render_to_device(const RenderOptions& options) const {
    PixelFormat unconverted = rgba32f;
    unconverted.encoding = picture_->encoding;
    image::Picture kept = api::render_to_device(*picture_, unconverted, options);
    kept.format = picture_->format;
    return Internals::wrap(std::move(kept));
}

void Image::wait() const {
    for (const image::Node* node : image::inputs_first(*picture_->node)) {
        if (const auto* source = std::get_if<image::DeviceSource>(&node->operation)) {
            runtime::Event(source->written).wait();  // A copy, since other threads may wait too.
        }
    }
}

}  // namespace polyglaze
