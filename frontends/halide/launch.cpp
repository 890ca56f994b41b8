#include "launch.hpp"

#include <cstring>
#include <set>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "buffers/copy.hpp"

namespace polyglaze::halide {

const std::string& intern(const char* text, int size) {
    static std::mutex mutex;
    static base::Immortal<std::set<std::string>> sources;
    if (text == nullptr || size < 0) {
        base::fail(ErrorCode::invalid_argument, "there is no source");
    }
    const std::scoped_lock lock(mutex);
    return *sources->emplace(text, strnlen(text, size)).first;
}

void fail_on_entry(const char* entry, const char* reason) {
    base::fail(ErrorCode::invalid_argument, "'{}' is {}", entry, reason);
}

hal::Memory* Launch::direct_memory(const DeviceView& view, const halide_buffer_t& buffer,
                                   const MemoryLayout& memory_layout) {
    Storage& storage = *view.storage;
    if (storage.shape().texture.has_value() != memory_layout.is_texture ||
        storage.queue_for(scope_.queue()) != scope_.queue()) {
        return nullptr;
    }
    const std::int64_t offset = view.layout.offset;
    if (memory_layout.is_texture) {
        const Arrangement wanted = memory_layout.arrange(buffer, queue().info());
        const bool is_whole = wanted.shape == storage.shape() &&
                              std::ranges::equal(wanted.layout.axes, view.layout.axes, {},
                                                 &Axis::stride, &Axis::stride);
        const bool is_usable = offset == 0 && (is_whole || storage.is_render_target());
        return is_usable ? &storage.memory() : nullptr;
    }
    if (offset == 0) {
        return &storage.memory();
    }
    const runtime::Range bytes{offset * storage.stored_size(),
                               view.layout.end() * storage.stored_size()};
    return windows_.emplace_back(queue().window(storage.memory(), bytes)).get();
}

hal::Memory& Launch::bind(const void* buffer, const MemoryLayout& memory_layout, bool is_written) {
    const auto& given = *static_cast<const halide_buffer_t*>(buffer);
    DeviceView view = DeviceView::of(given);
    if (view.storage->is_render_target() && !is_written) {
        base::fail(ErrorCode::invalid_argument, "the render target cannot be a kernel's input");
    }
    if (hal::Memory* memory = direct_memory(view, given, memory_layout)) {
        return *memory;
    }
    DeviceView temporary =
        DeviceView::allocate(scope_.queue(), memory_layout.arrange(given, queue().info()));
    // A table that is compiled into a pipeline stays in its first context, even after that context
    // has been closed. Then it is read from the host.
    const Queue& owner = *view.storage->queue_for(scope_.queue());
    const bool is_inaccessible =
        &owner != &queue() && (owner.is_closed() || owner.info().needs_callers_thread);
    if (is_inaccessible && given.host != nullptr && !given.is(halide_buffer_t::device_dirty)) {
        copy(scope_.queue(), temporary, HostView::of(given));
    } else {
        copy(scope_.queue(), temporary, view, given.type);
    }
    temporaries_.push_back({std::move(view), std::move(temporary), given.type, is_written});
    return temporaries_.back().copy.storage->memory();
}

void Launch::write_back() {
    for (const Temporary& temporary : temporaries_) {
        if (temporary.is_written) {
            copy(scope_.queue(), temporary.original, temporary.copy, temporary.type);
        }
    }
}

std::optional<hal::Grid> grid_of(const Counts& blocks, const Counts& threads,
                                 const hal::Description& device) {
    hal::Grid grid{.awaited = false};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (blocks.at(axis) <= 0 || threads.at(axis) <= 0) {
            return std::nullopt;
        }
        grid.groups.at(axis) = blocks.at(axis);
        grid.group_size.at(axis) = threads.at(axis);
        if (grid.groups.at(axis) > device.max_groups.at(axis)) {
            base::fail(ErrorCode::limit_exceeded, "it has {} blocks along axis {}, and {} takes {}",
                       blocks.at(axis), axis, device.name, device.max_groups.at(axis));
        }
    }
    return grid;
}

}  // namespace polyglaze::halide
