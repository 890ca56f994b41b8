#pragma once

#include "image/graph/graph.hpp"

#include "polyglaze/export.hpp"

namespace polyglaze::image {

/// The application's object on a device.
struct Surface {
    DeviceSource memory;
    PixelFormat declared;  ///< As the application gave it.
    bool readable = true;
    bool writable = true;
    bool overlaps_itself = false;  ///< If so, it is not `writable`.

    /// Raises `invalid_argument`, with the reason, unless it is `writable`.
    void require_writable() const;

    const NativeView& view() const { return memory.external.value(); }
    Size size() const { return {view().width, view().height}; }
};

/// Whether writing to the surface could change what a source holds.
bool shares_storage(const Surface& surface, const DeviceSource& source);

/// Raises an error if the view is wrong, or is not of that device.
/// `own_type` is for an object that the device's driver made itself, such as a Halide buffer's. It
/// may be in a context that the application cannot use. This is exported for the Halide library.
POLYGLAZE_API Surface wrap_surface(const runtime::DevicePtr& device, NativeView view,
                                   std::optional<hal::ObjectType> own_type = {},
                                   std::shared_ptr<void> owner = nullptr);

}  // namespace polyglaze::image
