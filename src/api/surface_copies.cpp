// Copies between a surface and a kernel's texture. Each is a render with no filter, so it takes
// whatever way the device has to the surface's object, and puts channels and rows in order.

#include "api/internals.hpp"
#include "base/fail.hpp"
#include "compute/transfers.hpp"

namespace polyglaze {
namespace {

SampleType sample_type_for(TexelType type) {
    switch (type) {
        case TexelType::unorm8: return SampleType::u8;
        case TexelType::unorm16: return SampleType::u16;
        case TexelType::f16: return SampleType::f16;
        case TexelType::f32: return SampleType::f32;
        default:
            base::fail(ErrorCode::invalid_argument,
                       "only a texture of unorm8, unorm16, f16 or f32 can be copied to or from a "
                       "surface");
    }
}

/// The same surface as plain data, which no render converts.
Surface as_plain_data(image::Surface surface) {
    const Encoding plain{Curve::data};
    surface.declared.encoding = plain;
    surface.memory.packing.format.encoding = plain;
    surface.memory.external.value().format.encoding = plain;
    return Internals::wrap(std::move(surface));
}

/// Shows a texture's texels as a surface on the device of `other`, which must have the same shape.
image::Surface texels_as_surface(const Texture& texture, runtime::Mode mode,
                                 const image::Surface& other) {
    const PixelFormat format{sample_type_for(texture.format().type), texture.format().channels};
    const NativeView view{.width = static_cast<std::int64_t>(texture.width()),
                          .height = static_cast<std::int64_t>(texture.height()),
                          .format = format};
    if (view.width != other.view().width || view.height != other.view().height ||
        format.channels != other.declared.channels) {
        base::fail(ErrorCode::invalid_argument,
                   "the texture is {}x{} with {} channels, but the surface {}x{} with {}",
                   view.width, view.height, format.channels, other.view().width,
                   other.view().height, other.declared.channels);
    }
    const runtime::DevicePtr& device = other.memory.device;
    compute::require_allocatable(texture.texels().size(), device->info());
    return {.memory = {.packing = {format},
                       .buffer = Internals::of(texture.texels()).access(mode).buffer,
                       .device = device,
                       .external = view},
            .declared = format};
}

}  // namespace

void Surface::copy_to(const Texture& texture) const {
    const Surface texels =
        as_plain_data(texels_as_surface(texture, runtime::Mode::write, *surface_));
    as_plain_data(*surface_).image().render(texels);
}

void Surface::copy_from(const Texture& texture) const {
    const Surface texels =
        as_plain_data(texels_as_surface(texture, runtime::Mode::read, *surface_));
    texels.image().render(as_plain_data(*surface_));
}

}  // namespace polyglaze
