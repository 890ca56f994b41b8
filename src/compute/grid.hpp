#pragma once

#include <optional>

#include "compute/kernel.hpp"
#include "polyglaze/split.hpp"

// The grid of a launch: its checks, and cutting it into parts.

namespace polyglaze::compute {

/// `asked` is the launch's own size for a work group.
hal::Grid grid_for(const Kernel& kernel, const Triple& groups, const std::optional<Triple>& asked);

double invocations_in(const hal::Grid& grid);

void require_group_size(const GroupSize& size, const hal::Description& device);

/// Whether the device can launch so many work groups at once.
bool is_within_reach(const hal::Grid& grid, const hal::Description& device);

/// Queues a part of a call's grid, in as many launches as the device needs.
hal::FencePtr issue_within_reach(const Call& call, const runtime::Resources& resources,
                                 const hal::Grid& part, const Triple& all);

/// Up to `count` parts of a grid.
std::vector<hal::Grid> cut_grid(const hal::Grid& grid, std::size_t axis, std::uint64_t count);

/// How many parts a launch is worth cutting into.
std::uint64_t useful_part_count(runtime::DeviceGroup& team, const hal::Grid& grid);

/// The part of a buffer's `range` that those `groups` touch.
runtime::Range range_for_groups(const runtime::Range& range, const runtime::Range& groups,
                                std::uint64_t bytes_per_group, std::uint64_t halo);

/// A `Split` that has been checked against a launch's operands.
class Division {
public:
    Division(const Split& split, const Kernel& kernel, const Operands& operands,
             const Triple& groups);

    std::size_t axis() const { return axis_; }

    /// Narrowed to what that part touches.
    std::vector<runtime::Access> accesses_of(const hal::Grid& part) const;

private:
    std::size_t axis_;
    std::vector<runtime::Access> accesses_;
    std::vector<const Split::Part*> shares_;  // For each access, or null.
};

}  // namespace polyglaze::compute
