#include "compute/grid.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace polyglaze::compute {
namespace {

/// An invocation's id has 32 bits.
constexpr std::uint64_t max_invocations_along_axis = std::uint64_t{1} << 32;

bool is_left_to_driver(const GroupSize& size) {
    return size[0] == 0;
}

GroupSize group_size_for(const GroupSize& declared, const std::optional<Triple>& asked) {
    if (!asked) {
        return declared;
    }
    const auto& [x, y, z] = *asked;
    if (!is_left_to_driver(declared) && !std::ranges::equal(declared, *asked)) {
        base::fail(ErrorCode::invalid_argument, "its work groups are {}x{}x{}, not {}x{}x{}",
                   declared[0], declared[1], declared[2], x, y, z);
    }
    if (std::min({x, y, z}) == 0 || std::max({x, y, z}) > 1 << 20) {
        base::fail(ErrorCode::invalid_argument, "a work group cannot be {}x{}x{}", x, y, z);
    }
    GroupSize size{};
    std::ranges::copy(*asked, size.begin());
    return size;
}

std::vector<hal::Grid> cut_along(const hal::Grid& grid, std::size_t axis, std::uint64_t step) {
    std::vector<hal::Grid> parts;
    for (std::uint64_t first = 0; first < grid.groups.at(axis); first += step) {
        hal::Grid& part = parts.emplace_back(grid);
        part.first_group.at(axis) += first;
        part.groups.at(axis) = std::min(step, grid.groups.at(axis) - first);
    }
    return parts;
}

/// Returns `groups * bytes`, or `limit` if that is less. It cannot overflow.
std::uint64_t product_up_to(std::uint64_t groups, std::uint64_t bytes, std::uint64_t limit) {
    return groups > limit / bytes ? limit : groups * bytes;
}

void require_divided(std::string_view name, std::uint64_t size, const Split::Part* division,
                     std::uint64_t groups) {
    if (division == nullptr || division->halo > 0) {
        base::fail(ErrorCode::invalid_argument,
                   "'{}' is written, so the split must divide it, with no halo", name);
    }
    // This catches a split that counts elements in place of bytes, which would still give the right
    // result on one device.
    if (const auto covered = product_up_to(groups, division->bytes_per_group, size);
        groups > 0 && covered < size) {
        base::fail(ErrorCode::invalid_argument,
                   "the split covers {} of the {} bytes of '{}'; count bytes, or crop the buffer",
                   covered, size, name);
    }
}

}  // namespace

hal::Grid grid_for(const Kernel& kernel, const Triple& groups, const std::optional<Triple>& asked) {
    const GroupSize size = group_size_for(kernel.kernel_interface()->group_size, asked);
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (groups[axis] > (max_invocations_along_axis - 1) / std::max(size[axis], 1U)) {
            base::fail(
                ErrorCode::limit_exceeded,
                "{} work groups along {} are too many: an axis has fewer than {} invocations",
                groups[axis], "xyz"[axis], max_invocations_along_axis);
        }
    }
    return {.groups = groups, .group_size = size, .awaited = false};
}

double invocations_in(const hal::Grid& grid) {
    double invocations = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        invocations *= static_cast<double>(grid.groups[axis] * std::max(grid.group_size[axis], 1U));
    }
    return invocations;
}

void require_group_size(const GroupSize& size, const hal::Description& device) {
    const Triple& largest = device.max_group_shape;
    if (!std::ranges::equal(size, largest, std::less_equal()) ||
        std::uint64_t{size[0]} * size[1] * size[2] > device.limits.max_group_size) {
        base::fail(ErrorCode::limit_exceeded,
                   "its work groups are {}x{}x{}, and the limit on {} is {}x{}x{} and {} in all",
                   size[0], size[1], size[2], device.id, largest[0], largest[1], largest[2],
                   device.limits.max_group_size);
    }
}

bool fits_grid_limits(const hal::Grid& grid, const hal::Description& device) {
    return is_left_to_driver(grid.group_size) ||
           std::ranges::equal(grid.groups, device.max_groups, std::less_equal());
}

hal::FencePtr issue_within_grid_limits(const Call& call, const runtime::Resources& resources,
                                       const hal::Grid& part, const Triple& all) {
    const hal::Description& device = resources.device->info();
    if (fits_grid_limits(part, device)) {
        return call.issue(resources, part, all);
    }
    std::size_t axis = 0;
    while (part.groups.at(axis) <= device.max_groups.at(axis)) {
        ++axis;
    }
    runtime::Resources chained = resources;
    for (const hal::Grid& smaller : cut_along(part, axis, device.max_groups.at(axis))) {
        chained.after = {issue_within_grid_limits(call, chained, smaller, all)};
    }
    return chained.after.front();
}

std::vector<hal::Grid> cut_grid(const hal::Grid& grid, std::size_t axis, std::uint64_t count) {
    std::uint64_t step = (grid.groups.at(axis) + count - 1) / count;
    if (is_left_to_driver(grid.group_size)) {
        // The driver chooses a group size that divides the part, so leave it a good choice.
        constexpr std::uint64_t usual_group = 256;
        step = (step + usual_group - 1) / usual_group * usual_group;
    }
    return cut_along(grid, axis, step);
}

std::uint64_t useful_part_count(runtime::DeviceGroup& group, const hal::Grid& grid) {
    // With this many, a device that turns out faster can take over parts from a slower one.
    constexpr std::uint64_t parts_per_device = 8;
    const std::size_t devices = group.contributors(invocations_in(grid)).size();
    return devices > 1 ? devices * parts_per_device : 1;
}

runtime::Range range_for_groups(const runtime::Range& range, const runtime::Range& groups,
                                std::uint64_t bytes_per_group, std::uint64_t halo) {
    const std::uint64_t size = range.size();
    const std::uint64_t begin = product_up_to(groups.begin, bytes_per_group, size);
    const std::uint64_t end = product_up_to(groups.end, bytes_per_group, size);
    return {range.begin + begin - std::min(begin, halo),
            range.begin + end + std::min(size - end, halo)};
}

CheckedSplit::CheckedSplit(const Split& split, const Kernel& kernel, const Operands& operands,
                           const Triple& groups)
    : axis_(static_cast<std::size_t>(split.axis)),
      accesses_(operands.accesses),
      parts_(accesses_.size()) {
    if (kernel.splitting() == Kernel::Splitting::never) {
        base::fail(ErrorCode::unsupported, "a launch of native GLSL or PTX cannot be split");
    }
    const std::vector<compiler::Formal>& formals = kernel.kernel_interface()->formals;
    for (const Split::Part& division : split.parts) {
        const auto found =
            std::ranges::find(operands.formals, formal_named(division.name, formals));
        if (found == operands.formals.end() || division.bytes_per_group == 0) {
            base::fail(ErrorCode::invalid_argument,
                       "the split gives '{}' no bytes, or it is not a buffer that is used",
                       division.name);
        }
        parts_[found - operands.formals.begin()] = &division;
    }
    for (std::size_t index = 0; index < accesses_.size(); ++index) {
        if (accesses_[index].mode != runtime::Mode::read) {
            require_divided(formals[operands.formals[index]].parameter.name,
                            accesses_[index].range.size(), parts_[index], groups.at(axis_));
        }
    }
}

std::vector<runtime::Access> CheckedSplit::accesses_of(const hal::Grid& part) const {
    std::vector<runtime::Access> narrowed = accesses_;
    const std::uint64_t first = part.first_group.at(axis_);
    for (std::size_t index = 0; index < narrowed.size(); ++index) {
        if (const Split::Part* division = parts_[index]) {
            runtime::Range& range = narrowed[index].range;
            range = range_for_groups(range, {first, first + part.groups.at(axis_)},
                                     division->bytes_per_group, division->halo);
        }
    }
    return narrowed;
}

}  // namespace polyglaze::compute
