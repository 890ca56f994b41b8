#pragma once

#include <span>

#include "compute/view.hpp"
#include "runtime/scheduling/scheduler.hpp"

// Moving the elements of views: to and from the host, and among views.

namespace polyglaze::compute {

/// Gives the calling thread a view's elements in host memory, for as long as it lives.
class Mapping {
public:
    Mapping(runtime::Scheduler& scheduler, const View& view, runtime::Mode mode)
        : Mapping(scheduler, view, view.access(mode)) {}

    std::byte* data() const { return host_access_.bytes().data(); }
    const Layout& layout() const { return layout_; }  ///< Its offsets count from `data`.

private:
    Mapping(runtime::Scheduler& scheduler, const View& view, const runtime::Access& access);

    Layout layout_;
    Storage::MappedRange mapped_range_;
    runtime::HostAccess host_access_;
};

// These copy between a view and tightly packed host memory, and return when that is done.

void write(runtime::Scheduler& scheduler, const View& to, std::span<const std::byte> packed);
void read(runtime::Scheduler& scheduler, const View& from, std::span<std::byte> packed);

// These submit tasks. With a null device, the tasks run wherever the bytes already are.

runtime::Event copy(runtime::Scheduler& scheduler, const View& to, const View& from,
                    const runtime::DevicePtr& device = nullptr);
runtime::Event fill(runtime::Scheduler& scheduler, const View& to,
                    std::span<const std::byte> pattern, const runtime::DevicePtr& device);

/// Raises `unsupported` for a device that only draws.
void require_buffers(const hal::Description& device);

/// Raises an error if the device cannot hold a buffer of that size, or has no buffers at all.
void require_allocatable(std::uint64_t bytes, const hal::Description& device);

}  // namespace polyglaze::compute
