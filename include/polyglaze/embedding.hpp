#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "polyglaze/device.hpp"
#include "polyglaze/export.hpp"
#include "polyglaze/image.hpp"
#include "polyglaze/native.hpp"

// Rendering inside the application's own GL or OpenCL context or Vulkan device, on its own objects
// (docs/embedding.md). An adopted device does not appear in `Device::all`, and gets only work that
// is explicitly sent to it.

namespace polyglaze {

class Texture;

namespace image {
struct Surface;
}

/// Returns the address of a GL function. Polyglaze keeps the loader, and calls it again after
/// `Device::report_lost` or `Device::release`.
using GlLoader = std::function<void*(const char*)>;

/// A device for the GL context that is current on this thread. The device's work runs on the
/// calling thread, where that context must be current, and leaves the context's state unchanged.
/// Destructors never call GL: the objects that Polyglaze created remain until `Device::release`, or
/// until the context is destroyed.
POLYGLAZE_API Device adopt_gl_context(const GlLoader& loader,
                                      GlDispatch dispatch = GlDispatch::automatic);

/// An overload for `eglGetProcAddress`, `glXGetProcAddress`, `glfwGetProcAddress` and the like.
template <class Address, class Letter>
Device adopt_gl_context(Address (*loader)(const Letter*),
                        GlDispatch dispatch = GlDispatch::automatic) {
    const auto load = [loader](const char* name) {
        return reinterpret_cast<void*>(loader(reinterpret_cast<const Letter*>(name)));
    };
    return adopt_gl_context(loader == nullptr ? GlLoader() : GlLoader(load), dispatch);
}

/// One device for each device of a `cl_context`, in the context's order. They retain the context
/// and create their own queues. Any thread may use them.
POLYGLAZE_API std::vector<Device> adopt_opencl_context(void* context);

/// A device that puts all its work on `queue`, a `cl_command_queue` of `context`, in order with the
/// application's commands. It retains the context and the queue. Any thread may use it.
POLYGLAZE_API Device adopt_opencl_context(void* context, void* queue);

/// The OpenCL objects that a device uses. Opens the device if necessary. The objects are not
/// retained for the caller: they last until the device is released or destroyed.
POLYGLAZE_API OpenClHandles opencl_handles(const Device& device);

/// The application's texture, buffer or framebuffer, as the source or the destination of renders on
/// one device. The application still owns the object, and Polyglaze never deletes it. Copies are
/// cheap and share the attachment; they may be used wherever the device may, and destroyed on any
/// thread.
class POLYGLAZE_API Surface {
public:
    /// Checks the view against the object, as far as the API allows. A `cl_mem` is retained.
    /// `owner` is kept until the surface and its images are gone and the work on the object has
    /// ended. Nobody waits for that, so it may be destroyed on a thread of Polyglaze's.
    Surface(const Device& device, const NativeView& view, std::shared_ptr<void> owner = nullptr);

    /// A source image. Each render reads the object's current contents.
    Image image() const;

    // Copies on the surface's device, by which compute kernels work on its pixels. The texture has
    // the same size and channels, of `unorm8`, `unorm16`, `f16` or `f32`, with red and the top row
    // first. No color is converted. They return when a render into the surface would.
    void copy_to(const Texture& texture) const;
    void copy_from(const Texture& texture) const;

    /// For a CUDA pointer: changes the stream in which later renders take their place. It holds for
    /// the surface's copies and images too.
    void set_stream(void* stream) const;

    /// Waits for the renders that have been queued on the object, for an application that cannot
    /// follow them in a queue.
    void wait() const;

    /// Drops the reference to the object at once, even if images still use it; rendering those is
    /// then an error. Otherwise the reference is dropped with the surface's last copy or image.
    void detach() const;

private:
    friend struct Internals;

    explicit Surface(std::shared_ptr<const image::Surface> surface)
        : surface_(std::move(surface)) {}

    std::shared_ptr<const image::Surface> surface_;
};

}  // namespace polyglaze
