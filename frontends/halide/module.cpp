#include "module.hpp"

#include "base/fail.hpp"
#include "base/text.hpp"
#include "buffers/copy.hpp"
#include "polyglaze/halide.h"

namespace polyglaze::halide {
namespace {

void attach_part(halide_buffer_t& part, const halide_buffer_t& whole, StoragePtr storage,
                 const ElementLayout& layout) {
    attach(part, *whole.device_interface,
           {std::move(storage), layout.cropped_to(ElementLayout::of(part))});
}

template <class View>
View part_of(View view, const halide_buffer_t& part) {
    view.layout = view.layout.cropped_to(ElementLayout::of(part));
    return view;
}

template <class... Source>
void copy_into(const QueuePtr& current, const DeviceView& to, const Source&... from) {
    copy(current, to, from...);
    to.storage->note_copy(*to.storage->queue_for(current));
}

}  // namespace

void Module::stay_loaded() {}

bool Module::has(const halide_device_interface_t* device_interface) {
    return device_interface != nullptr && device_interface->impl != nullptr &&
           device_interface->impl->use_module == stay_loaded;
}

int Module::allocate(void* user_context, halide_buffer_t* buffer) const {
    if (buffer->device != 0) {
        return 0;
    }
    return report_errors(user_context, "allocate a buffer", Failure::device_malloc, [&] {
        const ContextProvider::ScopedContext scope(contexts_, user_context);
        const QueuePtr& queue = scope.queue();
        attach(*buffer, device_interface_,
               DeviceView::allocate(queue, memory_layout_.arrange(*buffer, queue->info())));
    });
}

int Module::allocate_with_host(void* user_context, halide_buffer_t* buffer) const {
    if (const int failure = allocate(user_context, buffer); failure != 0) {
        return failure;
    }
    return report_errors(user_context, "allocate a buffer", Failure::device_malloc, [&] {
        const ElementLayout layout = ElementLayout::of(*buffer);
        const std::size_t bytes = std::max<std::int64_t>(layout.end(), 1) * buffer->type.bytes();
        void* const host = layout.offset == 0 ? halide_malloc(user_context, bytes) : nullptr;
        if (host == nullptr) {
            detach(*buffer);
            base::fail(ErrorCode::out_of_memory, "the host cannot give {} with these strides",
                       base::describe_bytes(bytes));
        }
        buffer->host = static_cast<std::byte*>(host);
    });
}

int Module::free(void* /*user_context*/, halide_buffer_t* buffer) {
    buffer->flags &= ~halide_buffer_t::device_dirty;
    detach(*buffer);
    return 0;
}

int Module::free_with_host(void* user_context, halide_buffer_t* buffer) {
    if (buffer->host != nullptr) {
        halide_free(user_context, std::exchange(buffer->host, nullptr));
    }
    buffer->flags &= ~halide_buffer_t::host_dirty;
    return free(user_context, buffer);
}

int Module::sync(void* user_context, halide_buffer_t* buffer) const {
    return report_errors(user_context, "wait for the device", Failure::device_sync, [&] {
        const ContextProvider::ScopedContext scope(contexts_, user_context);
        const bool is_on_device = buffer != nullptr && buffer->device != 0;
        const QueuePtr queue = is_on_device
                                   ? DeviceView::of(*buffer).storage->queue_for(scope.queue())
                                   : scope.queue();
        const Queue::DeviceLock device_lock(*queue);
        queue->finish();
    });
}

int Module::release(void* user_context) const {
    return report_errors(user_context, "release the device", Failure::generic,
                         [&] { contexts_.release(user_context); });
}

int Module::copy_to_host(void* user_context, halide_buffer_t* buffer) const {
    return report_errors(user_context, "copy a buffer to the host", Failure::copy_to_host, [&] {
        const ContextProvider::ScopedContext scope(contexts_, user_context);
        copy(scope.queue(), HostView::of(*buffer), DeviceView::of(*buffer));
    });
}

int Module::copy_to_device(void* user_context, halide_buffer_t* buffer) const {
    return report_errors(user_context, "copy a buffer to the device", Failure::copy_to_device, [&] {
        const ContextProvider::ScopedContext scope(contexts_, user_context);
        // Nothing is copied to the render target: a pipeline asks for that if the host is dirty,
        // but then overwrites it.
        if (const DeviceView view = DeviceView::of(*buffer); !view.storage->is_render_target()) {
            copy_into(scope.queue(), view, HostView::of(*buffer));
        }
    });
}

int Module::copy_buffer(void* user_context, halide_buffer_t* from,
                        const halide_device_interface_t* destination, halide_buffer_t* to) const {
    const bool has_host = from->host != nullptr;
    const bool is_from_device = from->device != 0 && has(from->device_interface) &&
                                !(has_host && from->is(halide_buffer_t::host_dirty));
    const bool is_only_elsewhere = !is_from_device && from->device != 0 &&
                                   (!has_host || from->is(halide_buffer_t::device_dirty));
    if (is_only_elsewhere || (destination != nullptr && !has(destination))) {
        return static_cast<int>(Failure::incompatible_device_interface);
    }
    return report_errors(user_context, "copy a buffer", Failure::buffer_copy, [&] {
        if (from->type.bytes() != to->type.bytes()) {
            base::fail(ErrorCode::invalid_argument,
                       "the source's elements have {} bits, the destination's {}", from->type.bits,
                       to->type.bits);
        }
        if (!is_from_device && destination == nullptr) {
            copy(HostView::of(*to), part_of(HostView::of(*from), *to));
            return;
        }
        const ContextProvider::ScopedContext scope(contexts_, user_context);
        if (!is_from_device) {
            copy_into(scope.queue(), DeviceView::of(*to), part_of(HostView::of(*from), *to));
        } else if (destination == nullptr) {
            copy(scope.queue(), HostView::of(*to), part_of(DeviceView::of(*from), *to));
        } else if (from != to) {
            copy_into(scope.queue(), DeviceView::of(*to), part_of(DeviceView::of(*from), *to),
                      to->type);
        }
    });
}

int Module::crop(void* user_context, const halide_buffer_t* whole, halide_buffer_t* part) {
    return report_errors(user_context, "crop a buffer", Failure::device_crop, [&] {
        const DeviceView view = DeviceView::of(*whole);
        attach_part(*part, *whole, view.storage, view.layout);
    });
}

int Module::slice(void* user_context, const halide_buffer_t* whole, int axis, int position,
                  halide_buffer_t* part) {
    return report_errors(user_context, "slice a buffer", Failure::device_crop, [&] {
        const DeviceView view = DeviceView::of(*whole);
        attach_part(*part, *whole, view.storage, view.layout.sliced(axis, position));
    });
}

int Module::release_crop(void* /*user_context*/, halide_buffer_t* buffer) {
    detach(*buffer);
    return 0;
}

int Module::wrap(void* user_context, halide_buffer_t* buffer, std::uint64_t handle) const {
    return report_errors(user_context, "wrap an object", Failure::wrap_native, [&] {
        if (buffer->device != 0) {
            base::fail(ErrorCode::invalid_argument, "the buffer already has memory on a device");
        }
        buffer->device_interface = nullptr;  // The core runtime sets it even if wrapping fails.
        const ContextProvider::ScopedContext scope(contexts_, user_context,
                                                   ContextProvider::Purpose::wrapping);
        Wrapped wrapped = memory_layout_.wrap(*scope.queue(), *buffer, handle);
        ElementLayout layout = wrapped.arrangement.layout;
        attach(*buffer, device_interface_,
               {std::make_shared<Storage>(scope.queue(), std::move(wrapped)), std::move(layout)});
    });
}

int Module::disown(void* /*user_context*/, halide_buffer_t* buffer) {
    if (const StoragePtr storage = detach(*buffer)) {
        storage->disown();
    }
    return 0;
}

std::uintptr_t Module::native_handle(void* user_context, const halide_buffer_t* buffer) {
    std::uintptr_t handle = 0;
    if (buffer->device != 0) {
        report_errors(user_context, "name a buffer's memory", Failure::generic,
                      [&] { handle = DeviceView::of(*buffer).storage->expose_handle(); });
    }
    return handle;
}

}  // namespace polyglaze::halide

int polyglaze_halide_is_active(const halide_device_interface_t* device_interface) {
    return polyglaze::halide::Module::has(device_interface) ? 1 : 0;
}
