#include "image/pipeline/target.hpp"

#include "image/graph/storing.hpp"

namespace polyglaze::image {

Target Target::on_host(const ImageView& view) {
    Target target{view.format, view};
    target.host->strides = checked(ConstImageView(view)).strides;
    return target;
}

Target Target::like_host(const PixelFormat& format) {
    const std::int64_t sample = sample_size(checked(format).type);
    const std::int64_t pixel = sample * format.channels;
    return {format, ImageView{nullptr, 1, 1, format, {pixel, pixel, sample}}};
}

Target::Kind Target::kind() const {
    if (surface != nullptr) {
        return {.format = format,
                .device_of_surface = surface->memory.device.get(),
                .storage_of_surface = surface->memory.packing.storage,
                .is_strided = surface->memory.packing.strided};
    }
    return {format, host.has_value(), host && packing_for(*host).planar};
}

bool Target::takes(const Size& size) const {
    if (surface != nullptr) {
        return surface->size() == size;
    }
    return !host || Size{host->width, host->height} == size;
}

Destination Target::destination_for(const ImageValue& result) const {
    Destination destination{stored_format(result, format), host, Rect::of(result.node->size)};
    if (host) {
        destination.host->format = destination.format;
    }
    if (surface != nullptr) {
        destination.surface = &surface->memory;
    }
    return destination;
}

}  // namespace polyglaze::image
