#pragma once

#include <optional>

#include "compute/kernel.hpp"
#include "polyglaze/split.hpp"

namespace polyglaze::compute {

/// The tasks that one call of the API became.
struct Work {
    Events tasks;
};

struct Launch {
    Triple groups{};
    std::span<const Argument> arguments;
    std::optional<Triple> group_size;
    const Split* split = nullptr;
};

/// Builds a native kernel for the first device that accepts it, unless it has been built.
const Kernel::Interface& interface_of(runtime::Scheduler& scheduler, const Kernel& kernel,
                                      const runtime::Candidates& candidates);

/// Checks the launch, chooses its devices, and submits it.
Work submit(runtime::Scheduler& scheduler, const Kernel& kernel, const Launch& launch,
            const runtime::Candidates& candidates);

}  // namespace polyglaze::compute
