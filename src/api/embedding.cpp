#include "polyglaze/embedding.hpp"

#include "api/internals.hpp"
#include "base/fail.hpp"
#include "drivers/gl/driver.hpp"
#include "drivers/opencl/driver.hpp"
#include "drivers/vulkan/embedding.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze {

Device adopt_gl_context(const GlLoader& loader, GlDispatch dispatch) {
    if (!loader) {
        base::fail(ErrorCode::invalid_argument, "the loader of GL's functions is null");
    }
    return Internals::wrap(runtime::adopt(gl::ExternalContext{loader, dispatch}).front());
}

std::vector<Device> adopt_opencl_context(void* context) {
    return Internals::wrap(runtime::adopt(opencl::ExternalContext{context}));
}

Device adopt_opencl_context(void* context, void* queue) {
    return Internals::wrap(runtime::adopt(opencl::ExternalContext{context, queue}).front());
}

OpenClHandles opencl_handles(const Device& device) {
    runtime::Device& inner = *Internals::of(device);
    const runtime::Device::Use use(inner);
    const std::optional<OpenClHandles> handles = opencl::share_handles(inner.driver());
    if (!handles) {
        base::fail(ErrorCode::invalid_argument, "{} is not an OpenCL device", device.info().id);
    }
    return *handles;
}

Surface::Surface(const Device& device, const NativeView& view, std::shared_ptr<void> owner) {
    surface_ = std::make_shared<image::Surface>(
        image::wrap_surface(Internals::of(device), vulkan::with_order_for_kernels(view),
                            std::nullopt, std::move(owner)));
}

Image Surface::image() const {
    if (!surface_->readable) {
        base::fail(ErrorCode::invalid_argument,
                   "a framebuffer or a write-only buffer can only be a destination");
    }
    return Internals::wrap(
        image::device_value(surface_->memory, surface_->size(), surface_->declared, false));
}

void Surface::set_stream(void* stream) const {
    surface_->memory.buffer->set_user_queue(stream);
}

void Surface::wait() const {
    runtime::scheduler().end_of_work_on(surface_->memory.buffer).wait();
}

void Surface::detach() const {
    runtime::scheduler().detach(
        surface_->memory.buffer,
        std::make_exception_ptr(Error(ErrorCode::invalid_argument, "a surface has been detached")));
}

}  // namespace polyglaze
