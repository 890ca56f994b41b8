#include "polyglaze/cuda.hpp"

#include "api/internals.hpp"
#include "base/fail.hpp"
#include "drivers/cuda/driver.hpp"
#include "image/graph/result_view.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze {
namespace {

void require_cuda(const runtime::Device& device) {
    if (device.info().api != cuda::api_name) {
        base::fail(ErrorCode::invalid_argument, "{} is not a CUDA device", device.title());
    }
}

}  // namespace

Device cuda_device(int ordinal) {
    for (const runtime::DevicePtr& device : runtime::devices().all_of(cuda::api_name)) {
        if (cuda::ordinal_of(device->native_handle()) == ordinal) {
            return Internals::wrap(device);
        }
    }
    std::string reasons;
    for (const UnusableDriver& driver : runtime::devices().unusable()) {
        if (driver.api == cuda::api_name) {
            reasons += "; " + driver.reason;
        }
    }
    base::fail(ErrorCode::no_device, "CUDA has no usable device {}{}", ordinal, reasons);
}

int cuda_ordinal(const Device& device) {
    const runtime::Device& inner = *Internals::of(device);
    require_cuda(inner);
    return cuda::ordinal_of(inner.native_handle());
}

void* cuda_stream(const Device& device) {
    runtime::Device& inner = *Internals::of(device);
    require_cuda(inner);
    const runtime::Device::Use use(inner);
    return cuda::own_stream(inner.driver());
}

/// A task that reads the buffer is given the fences of the work that writes it.
NativeView cuda_view(const Image& result, void* stream) {
    const image::DeviceSource& source = image::device_result_of(Internals::of(result));
    require_cuda(*source.device);
    const auto make_wait = [stream](const runtime::Resources& resources) {
        return cuda::make_stream_wait(resources.device->driver(), stream, resources.after);
    };
    runtime::scheduler().issue_now({.name = "export", .device = source.device, .run = make_wait},
                                   {{source.buffer}});
    NativeView view = image::native_view_of(Internals::of(result));
    view.stream = stream;
    return view;
}

std::shared_ptr<void> cuda_memory_owner(const Image& result) {
    const image::DeviceSource& source = image::device_result_of(Internals::of(result));
    require_cuda(*source.device);
    std::shared_ptr<void> owner;
    source.buffer->visit_memory_on(source.device,
                                   [&](hal::Memory& memory) { owner = cuda::owner_of(memory); });
    return owner;
}

}  // namespace polyglaze
