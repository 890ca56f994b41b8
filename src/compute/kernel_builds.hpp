#pragma once

#include <functional>
#include <mutex>
#include <variant>
#include <vector>

#include "compute/built_kernel.hpp"
#include "compute/program.hpp"
#include "runtime/scheduling/scheduler.hpp"

namespace polyglaze::compute {

/// A native kernel, as its device's driver built it.
struct NativeBuild {
    std::shared_ptr<const Program> program;
    std::uint64_t shared_bytes = 0;  ///< The shared memory that the kernel itself declares.
};

/// A user's kernel on one device: a portable one or a native one.
using KernelBuild = std::variant<BuiltKernel, NativeBuild>;

/// The builds of one user's kernel, one for each device that has needed it. Keeping them here saves
/// each launch a lookup in the cache, which would hash the source. Safe from any thread.
class KernelBuilds : public std::enable_shared_from_this<KernelBuilds> {
public:
    /// Builds the kernel for a device, or raises the reason why that device cannot run it.
    using Load = std::function<KernelBuild(const runtime::DevicePtr&)>;

    /// `kind` identifies the kernel in the `runtime::ThroughputModel`.
    KernelBuilds(const base::Digest& kind, Load load) : kind_(kind), load_(std::move(load)) {}

    /// Returns the build for a device, and makes it if there is none yet.
    std::shared_ptr<const KernelBuild> on(const runtime::DevicePtr& device);

    /// Returns the device group for a launch. Launches share one group for as long as they name the
    /// same candidates.
    runtime::DeviceGroupPtr device_group_for(runtime::Scheduler& scheduler,
                                             const runtime::Candidates& candidates);

    const base::Digest& kind() const { return kind_; }

private:
    struct Entry {
        std::weak_ptr<runtime::Device> device;
        std::uint64_t serial = 0;
        std::shared_ptr<const KernelBuild> build;
    };

    base::Digest kind_;
    Load load_;
    std::mutex mutex_;
    std::vector<Entry> entries_;
    runtime::DeviceGroupPtr device_group_;
};

}  // namespace polyglaze::compute
