#include "launch.hpp"

#include <cstring>
#include <set>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "copy.hpp"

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

void refuse_entry(const char* entry, const char* reason) {
    base::fail(ErrorCode::invalid_argument, "'{}' is {}", entry, reason);
}

hal::Memory* Launch::own_memory(const DeviceView& view, const halide_buffer_t& buffer,
                                const Form& form) {
    Storage& storage = *view.storage;
    if (storage.shape().texture.has_value() != form.is_texture ||
        storage.served_by(turn_.place()) != turn_.place()) {
        return nullptr;
    }
    const std::int64_t offset = view.layout.offset;
    if (form.is_texture) {
        const Arrangement wanted = form.arrange(buffer, place().info());
        const bool is_whole = wanted.shape == storage.shape() &&
                              std::ranges::equal(wanted.layout.axes, view.layout.axes, {},
                                                 &Axis::stride, &Axis::stride);
        const bool is_usable = offset == 0 && (is_whole || storage.is_render_target());
        return is_usable ? &storage.memory() : nullptr;
    }
    if (offset == 0) {
        return &storage.memory();
    }
    const runtime::Range bytes{offset * storage.cell_size(),
                               view.layout.end() * storage.cell_size()};
    return windows_.emplace_back(place().window(storage.memory(), bytes)).get();
}

hal::Memory& Launch::bind(const void* buffer, const Form& form, bool is_written) {
    const auto& given = *static_cast<const halide_buffer_t*>(buffer);
    DeviceView view = DeviceView::of(given);
    if (view.storage->is_render_target() && !is_written) {
        base::fail(ErrorCode::invalid_argument, "the render target cannot be a kernel's input");
    }
    if (hal::Memory* memory = own_memory(view, given, form)) {
        return *memory;
    }
    DeviceView stand_in = DeviceView::allocate(turn_.place(), form.arrange(given, place().info()));
    // A table that is compiled into a pipeline stays in its first context, also when that is gone.
    const Place& home = *view.storage->served_by(turn_.place());
    const bool is_out_of_reach =
        &home != &place() && (home.is_gone() || home.info().needs_callers_thread);
    if (is_out_of_reach && given.host != nullptr && !given.is(halide_buffer_t::device_dirty)) {
        copy(turn_.place(), stand_in, HostView::of(given));
    } else {
        copy(turn_.place(), stand_in, view, given.type);
    }
    stand_ins_.push_back({std::move(view), std::move(stand_in), given.type, is_written});
    return stand_ins_.back().copy.storage->memory();
}

void Launch::write_back() {
    for (const StandIn& stand_in : stand_ins_) {
        if (stand_in.is_written) {
            copy(turn_.place(), stand_in.original, stand_in.copy, stand_in.type);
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
