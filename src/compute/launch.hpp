#pragma once

#include <optional>

#include "compute/kernel.hpp"
#include "polyglaze/split.hpp"

// Launches a user's kernel: checks the arguments, chooses the devices, and submits the tasks.

namespace polyglaze::compute {

/// The tasks that one call of the API has submitted. A public `Event` refers to one of these.
struct Work {
    Events tasks;
};

/// What the user asks for.
struct Launch {
    Triple groups{};
    std::span<const Argument> arguments;
    std::optional<Triple> group_size;
    const Split* split = nullptr;
};

/// Returns the kernel's parameters. To find those of a native kernel that has never been built, it
/// builds the kernel for the first device that accepts it.
const Kernel::Interface& interface_of(runtime::Scheduler& scheduler, const Kernel& kernel,
                                      const runtime::Candidates& candidates);

/// Checks the launch, chooses its devices, and submits it.
Work submit(runtime::Scheduler& scheduler, const Kernel& kernel, const Launch& launch,
            const runtime::Candidates& candidates);

}  // namespace polyglaze::compute
