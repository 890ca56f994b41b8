#pragma once

#include <span>

#include "compute/view.hpp"
#include "runtime/scheduling/scheduler.hpp"

// Moving the elements of views: to and from the host, and among views.

namespace polyglaze::compute {

/// The host's turn with a view.
class Mapping {
public:
    Mapping(runtime::Scheduler& scheduler, const View& view, runtime::Mode mode)
        : Mapping(scheduler, view, view.access(mode)) {}

    std::byte* data() const { return turn_.bytes().data(); }
    const Layout& layout() const { return layout_; }  ///< Counted from `data`.

private:
    Mapping(runtime::Scheduler& scheduler, const View& view, const runtime::Access& access);

    Layout layout_;
    Storage::Mark mark_;
    runtime::HostAccess turn_;
};

void write(runtime::Scheduler& scheduler, const View& to, std::span<const std::byte> packed);
void read(runtime::Scheduler& scheduler, const View& from, std::span<std::byte> packed);

// With a null device these run where the bytes are.

runtime::Event copy(runtime::Scheduler& scheduler, const View& to, const View& from,
                    const runtime::DevicePtr& device = nullptr);
runtime::Event fill(runtime::Scheduler& scheduler, const View& to,
                    std::span<const std::byte> pattern, const runtime::DevicePtr& device);

/// Raises `unsupported` for a device that only draws.
void require_buffers(const hal::Description& device);
/// Raises the reason why a device cannot hold so large a buffer, or any.
void require_allocatable(std::uint64_t bytes, const hal::Description& device);

}  // namespace polyglaze::compute
