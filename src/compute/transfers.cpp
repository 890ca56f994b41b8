#include "compute/transfers.hpp"

#include <algorithm>
#include <cstring>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "compute/rectangles.hpp"
#include "compute/strided_copy.hpp"
#include "compute/wrapped_array.hpp"

namespace polyglaze::compute {
namespace {

using runtime::Mode;
using Rectangles = std::vector<hal::RowCopy>;

/// A fill uploads a seed of about this many bytes, and then doubles it by copies on the device.
constexpr std::uint64_t seed_bytes = 64 << 10;

/// The two layouts must have the same shape.
Rectangles rectangles_between(const Layout& to, const Layout& from) {
    std::vector<Stride> axes{{static_cast<std::int64_t>(to.element_size), 1, 1}};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        axes.push_back({static_cast<std::int64_t>(to.shape.at(axis)), to.strides.at(axis),
                        from.strides.at(axis)});
    }
    Rectangles rectangles;
    for (const Rectangle& rectangle : rectangles_along(std::move(axes), to.offset, from.offset)) {
        rectangles.push_back(rectangle.in_bytes(1));
    }
    return rectangles;
}

void copy_on_host(std::byte* to, const std::byte* from, const Rectangles& rectangles) {
    for (const hal::RowCopy& copy : rectangles) {
        for (std::uint64_t row = 0; row < copy.rows; ++row) {
            std::memcpy(to + copy.to.offset + row * copy.to.pitch,
                        from + copy.from.offset + row * copy.from.pitch, copy.row_bytes);
        }
    }
}

/// Work on the application's memory is issued within the call, and raises its error there.
runtime::Event submit_transfer(runtime::Scheduler& scheduler, runtime::Task task,
                               std::vector<runtime::Access> accesses) {
    const bool is_wrapped = std::ranges::any_of(accesses, [](const runtime::Access& access) {
        return access.buffer->external_device() != nullptr;
    });
    runtime::Event event = scheduler.submit(std::move(task), std::move(accesses));
    if (is_wrapped) {
        event.require_issued();
    }
    return event;
}

/// Submits one task that copies the rectangles in order, from the buffer of the second access to
/// that of the first. With a single access, it copies within that buffer.
runtime::Event submit_copies(runtime::Scheduler& scheduler, std::string name,
                             const runtime::DevicePtr& device, Rectangles rectangles,
                             std::vector<runtime::Access> accesses) {
    auto run = [rectangles = std::move(rectangles)](const runtime::Resources& resources) {
        hal::Memory& to = *resources.memory.front();
        hal::Memory& from = *resources.memory.back();
        if (!resources.device) {
            copy_on_host(to.host_address(), from.host_address(), rectangles);
            return hal::FencePtr();
        }
        runtime::Fences after = resources.after;
        for (const hal::RowCopy& rectangle : rectangles) {
            after = {resources.device->driver().copy(to, from, rectangle, after)};
        }
        return after.front();
    };
    return submit_transfer(scheduler, {std::move(name), device, std::move(run)},
                           std::move(accesses));
}

/// Returns the device of a wrapped view, or else the one that was asked for, or else the one that
/// last used either view, or else null for the host.
runtime::DevicePtr device_for_copy(const View& first, const View& second,
                                   runtime::DevicePtr asked) {
    for (const View* view : {&first, &second}) {
        if (view->wrapped_on()) {
            require_usable_on(*view, asked);
            asked = view->wrapped_on();
        }
    }
    const std::uint64_t largest =
        std::max(first.storage->buffer()->size(), second.storage->buffer()->size());
    if (asked) {
        require_allocatable(largest, asked->info());
        return asked;
    }
    for (const View* view : {&first, &second}) {
        runtime::DevicePtr holder = view->storage->buffer()->last_device();
        if (holder && largest <= holder->info().limits.max_allocation) {
            return holder;
        }
    }
    return nullptr;
}

void require_same_size(const View& view, std::uint64_t bytes) {
    if (bytes != view.layout.size()) {
        base::fail(ErrorCode::invalid_argument, "the buffer has {} bytes, but the host's memory {}",
                   view.layout.size(), bytes);
    }
}

std::string describe_shape(const Layout& layout) {
    return fmt::format("{}x{}x{} elements of {} bytes", layout.shape[0], layout.shape[1],
                       layout.shape[2], layout.element_size);
}

const Layout& mappable_layout(const View& view) {
    if (view.wrapped_on()) {
        base::fail(ErrorCode::unsupported,
                   "a wrapped buffer stays on its device and cannot be mapped; read or write it");
    }
    return view.layout;
}

/// Whether one task cannot copy between the views: they are on two devices that they cannot leave,
/// or they share storage, and are not simply two separate ranges of it.
bool needs_temporary_between(const View& to, const View& from) {
    if (to.wrapped_on() && from.wrapped_on() && to.wrapped_on() != from.wrapped_on()) {
        return true;
    }
    if (to.storage != from.storage) {
        return to.storage->buffer()->shares_storage_with(*from.storage->buffer());
    }
    return !to.layout.is_packed() || !from.layout.is_packed() ||
           to.layout.hull().overlaps(from.layout.hull());
}

/// Views of our own buffers are a few rectangles. The application's can be anything.
bool has_foreign_strides(const View& view) {
    return view.wrapped_on() && !view.layout.is_packed();
}

View seed_for(runtime::Scheduler& scheduler, std::span<const std::byte> pattern,
              std::uint64_t bytes) {
    const std::uint64_t repeats =
        std::clamp<std::uint64_t>(seed_bytes / pattern.size(), 1, bytes / pattern.size());
    View seed = View::of_new({repeats * pattern.size(), 1, 1}, 1);
    const Mapping mapping(scheduler, seed, Mode::overwrite);
    for (std::uint64_t repeat = 0; repeat < repeats; ++repeat) {
        std::ranges::copy(pattern, mapping.data() + repeat * pattern.size());
    }
    return seed;
}

}  // namespace

Mapping::Mapping(runtime::Scheduler& scheduler, const View& view, const runtime::Access& access)
    : layout_(mappable_layout(view)),
      mapped_range_(view.storage, access),
      host_access_(scheduler, access) {
    layout_.offset = 0;
}

void write(runtime::Scheduler& scheduler, const View& to, std::span<const std::byte> packed) {
    require_same_size(to, packed.size());
    if (to.wrapped_on()) {
        const View staged = to.packed_temporary();
        write(scheduler, staged, packed);
        copy(scheduler, to, staged).wait();
        return;
    }
    const Mapping mapping(scheduler, to, Mode::overwrite);
    const Layout source = Layout::packed(to.layout.shape, to.layout.element_size);
    copy_on_host(mapping.data(), packed.data(), rectangles_between(mapping.layout(), source));
}

void read(runtime::Scheduler& scheduler, const View& from, std::span<std::byte> packed) {
    require_same_size(from, packed.size());
    if (from.wrapped_on()) {
        const View staged = from.packed_temporary();
        copy(scheduler, staged, from);
        read(scheduler, staged, packed);
        return;
    }
    const Mapping mapping(scheduler, from, Mode::read);
    const Layout target = Layout::packed(from.layout.shape, from.layout.element_size);
    copy_on_host(packed.data(), mapping.data(), rectangles_between(target, mapping.layout()));
}

runtime::Event copy(runtime::Scheduler& scheduler, const View& to, const View& from,
                    const runtime::DevicePtr& device) {
    if (to.layout.shape != from.layout.shape ||
        to.layout.element_size != from.layout.element_size) {
        base::fail(ErrorCode::invalid_argument, "{} cannot be copied to {}",
                   describe_shape(from.layout), describe_shape(to.layout));
    }
    if (needs_temporary_between(to, from)) {
        const View between = from.packed_temporary();
        copy(scheduler, between, from, device);
        return copy(scheduler, to, between, device);
    }
    const runtime::DevicePtr executor = device_for_copy(from, to, device);
    std::vector accesses{to.access(Mode::overwrite), from.access(Mode::read)};
    if (has_foreign_strides(to) || has_foreign_strides(from)) {
        if (auto task = strided_copy_task(executor, to.layout, from.layout)) {
            return submit_transfer(scheduler, std::move(*task), std::move(accesses));
        }
    }
    return submit_copies(scheduler, "copy", executor, rectangles_between(to.layout, from.layout),
                         std::move(accesses));
}

runtime::Event fill(runtime::Scheduler& scheduler, const View& to,
                    std::span<const std::byte> pattern, const runtime::DevicePtr& device) {
    const std::uint64_t bytes = to.layout.size();
    if (pattern.empty() || bytes % pattern.size() != 0) {
        base::fail(ErrorCode::invalid_argument, "a pattern of {} bytes cannot fill {}",
                   pattern.size(), bytes);
    }
    const runtime::DevicePtr executor = device_for_copy(to, to, device);
    if (!to.layout.is_packed()) {
        const View filled = to.packed_temporary();
        fill(scheduler, filled, pattern, executor);
        return copy(scheduler, to, filled, executor);
    }
    const View seed = seed_for(scheduler, pattern, bytes);
    const std::uint64_t first = to.layout.offset;
    // The first task overwrites all of the view, so that none of its old bytes are fetched.
    runtime::Event seeded =
        submit_copies(scheduler, "fill", executor, {{{first}, {}, seed.layout.size()}},
                      {to.access(Mode::overwrite), seed.access(Mode::read)});
    Rectangles doublings;
    for (std::uint64_t done = seed.layout.size(); done < bytes; done *= 2) {
        doublings.push_back({{first + done}, {first}, std::min(done, bytes - done)});
    }
    return doublings.empty() ? seeded
                             : submit_copies(scheduler, "fill", executor, std::move(doublings),
                                             {to.access(Mode::write)});
}

void require_buffers(const hal::Description& device) {
    if (!device.has_buffers) {
        base::fail(ErrorCode::unsupported, "{} only draws: it has no buffers or compute kernels",
                   device.id);
    }
}

void require_allocatable(std::uint64_t bytes, const hal::Description& device) {
    require_buffers(device);
    if (bytes > device.limits.max_allocation) {
        base::fail(ErrorCode::limit_exceeded, "a buffer has {}, and the limit on {} is {}",
                   base::describe_bytes(bytes), device.id,
                   base::describe_bytes(device.limits.max_allocation));
    }
}

}  // namespace polyglaze::compute
