#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "compute/program.hpp"
#include "runtime/scheduling/scheduler.hpp"

namespace polyglaze::compute {

/// One kernel's code, on each device that has needed it. It spares launches the cache's hashing.
/// Safe from any thread.
class Code : public std::enable_shared_from_this<Code> {
public:
    struct Executable {
        std::shared_ptr<const Program> program;

        // For a portable kernel: the resources that it takes, and the size of its uniform.
        std::vector<std::uint32_t> resources;
        std::size_t words = 0;

        std::uint64_t shared_bytes = 0;  ///< For a native one.
    };

    /// Raises the reason why the device cannot run it.
    using Load = std::function<Executable(const runtime::DevicePtr&)>;

    /// `kind` names it, for the devices' speeds.
    Code(const base::Digest& kind, Load load) : kind_(kind), load_(std::move(load)) {}

    std::shared_ptr<const Executable> on(const runtime::DevicePtr& device);

    /// Launches share a team for as long as they name the same devices.
    runtime::TeamPtr team_of(runtime::Scheduler& scheduler, const runtime::Candidates& candidates);

    const base::Digest& kind() const { return kind_; }

private:
    struct Loaded {
        std::weak_ptr<runtime::Device> device;
        std::uint64_t serial = 0;
        std::shared_ptr<const Executable> executable;
    };

    base::Digest kind_;
    Load load_;
    std::mutex mutex_;
    std::vector<Loaded> loaded_;
    runtime::TeamPtr team_;
};

}  // namespace polyglaze::compute
