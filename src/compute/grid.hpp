#pragma once

#include <optional>

#include "compute/kernel.hpp"
#include "polyglaze/split.hpp"

// The grid of a user's launch: checking it, and cutting it into parts for one device or several.

namespace polyglaze::compute {

/// Checks a launch's number of work groups and returns its grid. `asked` is the size of a work
/// group, if the launch gives one.
hal::Grid grid_for(const Kernel& kernel, const Triple& groups, const std::optional<Triple>& asked);

double invocations_in(const hal::Grid& grid);

/// Raises `limit_exceeded` if the device cannot run work groups of that size.
void require_group_size(const GroupSize& size, const hal::Description& device);

/// Whether the device can launch so many work groups at once.
bool fits_grid_limits(const hal::Grid& grid, const hal::Description& device);

/// Queues a part of a call's grid, in as many launches as the device needs.
hal::FencePtr issue_within_grid_limits(const Call& call, const runtime::Resources& resources,
                                       const hal::Grid& part, const Triple& all);

/// Cuts a grid along one axis into at most `count` parts.
std::vector<hal::Grid> cut_grid(const hal::Grid& grid, std::size_t axis, std::uint64_t count);

/// How many parts a launch should be cut into, so that the group's devices can share it.
std::uint64_t useful_part_count(runtime::DeviceGroup& group, const hal::Grid& grid);

/// Returns the part of a buffer's `range` that those work `groups` touch, with `halo` more bytes on
/// each side.
runtime::Range range_for_groups(const runtime::Range& range, const runtime::Range& groups,
                                std::uint64_t bytes_per_group, std::uint64_t halo);

/// A `Split` that has been checked against a launch's operands.
class CheckedSplit {
public:
    CheckedSplit(const Split& split, const Kernel& kernel, const Operands& operands,
                 const Triple& groups);

    std::size_t axis() const { return axis_; }

    /// The launch's accesses, narrowed to the bytes that one part of the grid touches.
    std::vector<runtime::Access> accesses_of(const hal::Grid& part) const;

private:
    std::size_t axis_;
    std::vector<runtime::Access> accesses_;
    std::vector<const Split::Part*> parts_;  // For each access, how it is divided, or null.
};

}  // namespace polyglaze::compute
