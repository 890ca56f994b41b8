#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "polyglaze/device.hpp"
#include "polyglaze/export.hpp"
#include "polyglaze/image.hpp"
#include "polyglaze/native.hpp"

// Working inside the application's own context, on its own objects (docs/embedding.md).
// An adopted device is in no list, and gets only the work that is sent to it.

namespace polyglaze {

namespace image {
struct Surface;
}

/// Gives the address of a GL function. It is kept, and called again after a loss or a release.
using GlLoader = std::function<void*(const char*)>;

/// A device for the GL context that is current on this thread. Its work runs on the calling thread,
/// where that context must be current, and leaves the context's state as it was.
/// Destructors never call GL: what Polyglaze made stays until `Device::release`, or the context's
/// end.
POLYGLAZE_API Device adopt_gl_context(const GlLoader& loader,
                                      GlDispatch dispatch = GlDispatch::automatic);

/// The same for `eglGetProcAddress`, `glXGetProcAddress`, `glfwGetProcAddress` and their like.
template <class Address, class Letter>
Device adopt_gl_context(Address (*loader)(const Letter*),
                        GlDispatch dispatch = GlDispatch::automatic) {
    const auto load = [loader](const char* name) {
        return reinterpret_cast<void*>(loader(reinterpret_cast<const Letter*>(name)));
    };
    return adopt_gl_context(loader == nullptr ? GlLoader() : GlLoader(load), dispatch);
}

/// One device for each of a `cl_context`'s, in its order. They retain the context, and make queues
/// of their own. Any thread may use them.
POLYGLAZE_API std::vector<Device> adopt_opencl_context(void* context);

/// A device that puts all its work on `queue`, a `cl_command_queue` of `context`, behind what is
/// there and ahead of what comes later. It retains both. Any thread may use it.
POLYGLAZE_API Device adopt_opencl_context(void* context, void* queue);

/// The objects that an OpenCL device works with, which this opens if need be. No reference is
/// added: they last until the device is released or destroyed.
POLYGLAZE_API OpenClHandles opencl_handles(const Device& device);

/// The application's texture, buffer or framebuffer, as the source or the destination of renders on
/// one device. The object stays the application's, and is never deleted. Copies are cheap and share
/// the attachment; they may be used wherever the device may, and destroyed on any thread.
class POLYGLAZE_API Surface {
public:
    /// Checks the view against the object, as far as its API can tell. A `cl_mem` is retained.
    Surface(const Device& device, const NativeView& view);

    /// A source whose pixels each render reads as they are then.
    Image image() const;

    /// Lets go of the object at once, even if images still refer to it; rendering those is then an
    /// error. Without this, the last copy or image does it.
    void detach() const;

private:
    friend struct Internals;

    explicit Surface(std::shared_ptr<const image::Surface> surface)
        : surface_(std::move(surface)) {}

    std::shared_ptr<const image::Surface> surface_;
};

}  // namespace polyglaze
