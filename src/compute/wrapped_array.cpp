#include "compute/wrapped_array.hpp"

#include <utility>

#include "base/fail.hpp"
#include "compute/transfers.hpp"
#include "runtime/memory/external_array.hpp"

namespace polyglaze::compute {

View wrap_array(const runtime::DevicePtr& device, const NativeArray& array,
                std::shared_ptr<void> owner) {
    Layout layout =
        Layout::packed({array.shape.x, array.shape.y, array.shape.z}, array.element_size);
    for (std::size_t axis = 0; axis < 3; ++axis) {
        layout.strides[axis] = runtime::stride_meant_by(array.strides[axis], layout.strides[axis]);
    }
    require_buffers(device->info());
    const runtime::Device::Use use(*device);
    if (device->driver().type_of(array.kind) != hal::ObjectType::buffer) {
        base::fail(ErrorCode::invalid_argument, "only a buffer or a pointer can be a Buffer");
    }
    NativeView object{.kind = array.kind,
                      .handle = array.handle,
                      .offset = array.offset,
                      .stream = array.stream,
                      .vulkan = array.vulkan};
    const std::uint64_t bytes = runtime::locate_external_array(object, layout.geometry());
    require_allocatable(bytes, device->info());
    layout.offset = object.offset;

    std::unique_ptr<hal::Memory> memory = device->driver().import_memory({object, bytes});
    const bool is_readable = memory->is_readable();
    const bool is_writable = memory->is_writable();
    runtime::BufferPtr buffer =
        runtime::Buffer::wrap_external(device, std::move(memory), bytes, std::move(owner));
    return {std::make_shared<Storage>(std::move(buffer), is_readable, is_writable), layout};
}

void require_usable_on(const View& wrapped, const runtime::DevicePtr& device) {
    if (device && device != wrapped.wrapped_on()) {
        base::fail(ErrorCode::invalid_argument,
                   "a buffer that was wrapped on {} can be used only there, not on {}; to take its "
                   "elements elsewhere, copy them to another buffer first",
                   wrapped.wrapped_on()->title(), device->title());
    }
}

}  // namespace polyglaze::compute
