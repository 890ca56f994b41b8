#include "image/graph/result_view.hpp"

#include "base/fail.hpp"

namespace polyglaze::image {

const DeviceSource& device_result_of(const ImageValue& image) {
    const auto* source = std::get_if<DeviceSource>(&image.node->operation);
    if (source == nullptr) {
        base::fail(ErrorCode::invalid_argument, "the image is not a result of render_to_device");
    }
    return *source;
}

NativeView native_view_of(const ImageValue& image) {
    const DeviceSource& source = device_result_of(image);
    if (source.external) {
        return *source.external;
    }
    NativeView view = source.buffer->native_view_on(source.device);
    if (source.packing.storage == Storage::byte_texture) {
        base::fail(ErrorCode::unsupported, "the device has no textures for {}; render to 8 bits",
                   describe({source.packing.format}));
    }
    view.width = image.node->size.width;
    view.height = image.node->size.height;
    view.format = source.packing.format;
    return view;
}

}  // namespace polyglaze::image
