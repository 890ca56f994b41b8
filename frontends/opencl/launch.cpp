#include "launch.hpp"

#include "compute/grid.hpp"
#include "vendor_command.hpp"

namespace polyglaze::icd {
namespace {

void require_group_shape(const Triple& group, const Placement& placement) {
    const Device::Limits& limits = placement.device().limits();
    require(std::ranges::equal(group, limits.max_group_shape, std::less_equal()),
            CL_INVALID_WORK_ITEM_SIZE);
    // Not the kernel's own limit: NVIDIA reports less than it runs, and programs count on that.
    require(group[0] * group[1] * group[2] <= limits.max_group_size, CL_INVALID_WORK_GROUP_SIZE);
}

hal::Grid grid_of(const NdRange& items, const Placement& placement) {
    require(items.dimensions >= 1 && items.dimensions <= 3, CL_INVALID_WORK_DIMENSION);
    require(items.global != nullptr, CL_INVALID_GLOBAL_WORK_SIZE);
    hal::Grid grid{.group_size = {}, .dimensions = items.dimensions};
    Triple group{1, 1, 1};
    for (cl_uint axis = 0; axis < items.dimensions; ++axis) {
        const std::size_t global = items.global[axis];
        group[axis] = items.local ? items.local[axis] : 1;
        grid.id_offset[axis] = items.offset ? items.offset[axis] : 0;
        require(global > 0, CL_INVALID_GLOBAL_WORK_SIZE);
        require(grid.id_offset[axis] <= SIZE_MAX - global, CL_INVALID_GLOBAL_OFFSET);
        require(group[axis] > 0 && global % group[axis] == 0, CL_INVALID_WORK_GROUP_SIZE);
        grid.groups[axis] = global / group[axis];
    }
    const auto& required = placement.facts().required_group_size;
    require(required[0] == 0 || (items.local != nullptr && std::ranges::equal(required, group)),
            CL_INVALID_WORK_GROUP_SIZE);
    if (items.local != nullptr) {
        require_group_shape(group, placement);
        std::ranges::copy(group, grid.group_size.begin());
    }
    return grid;
}

hal::FencePtr issue_launch(const KernelState& state, const Placement& placement, hal::Grid grid,
                           const runtime::Resources& resources) {
    base::SmallVector<VendorMemory> views;
    base::SmallVector<hal::Argument, 8> arguments;
    for (const Argument& argument : state.arguments) {
        if (const auto* bytes = std::get_if<std::string>(&argument)) {
            arguments.push_back(std::as_bytes(std::span(*bytes)));
        } else if (const auto* memory = std::get_if<MemoryArgument>(&argument)) {
            views.push_back({*resources.memory[views.size()], memory->window});
            arguments.push_back(&views.back().get());
        } else if (const auto* local = std::get_if<LocalMemory>(&argument)) {
            arguments.push_back(*local);
        } else if (const auto* sampler = std::get_if<Sampler>(&argument)) {
            arguments.push_back(*sampler);
        } else {
            arguments.push_back(static_cast<hal::Memory*>(nullptr));
        }
    }
    grid.timed = grid.timed || resources.timed;
    return resources.device->driver().launch(placement.code_on(resources.device), arguments, grid,
                                             resources.after);
}

class Launch {
public:
    Launch(cl_command_type type, std::shared_ptr<const KernelState> state,
           const Placement& placement)
        : state_(std::move(state)), placement_(placement), command_{type} {
        for (cl_uint index = 0; index < state_->arguments.size(); ++index) {
            take_argument(index);
        }
        // PoCL ends the process over too much of it.
        require(state_->local_bytes() <= placement.spare_local_memory(), CL_OUT_OF_RESOURCES);
    }

    Command over(const hal::Grid& grid) && {
        const bool is_splittable = !state_->split_parts.empty();
        require(!is_splittable || state_->split_dimension < grid.dimensions,
                CL_INVALID_WORK_DIMENSION);
        const runtime::DeviceGroupPtr& team = placement_.team();
        if (is_splittable && team) {
            const std::uint64_t count = compute::useful_part_count(*team, grid);
            for (const hal::Grid& part : compute::cut_grid(grid, state_->split_dimension, count)) {
                add_piece(part, accesses_of(part));
            }
        } else {
            add_piece(grid, std::move(accesses_));
        }
        return std::move(command_);
    }

private:
    void take_argument(cl_uint index) {
        const Argument& argument = state_->arguments[index];
        require(!std::holds_alternative<std::monostate>(argument), CL_INVALID_KERNEL_ARGS);
        const auto* bound = std::get_if<MemoryArgument>(&argument);
        if (bound == nullptr) {
            return;
        }
        MemoryPtr memory = bound->memory.lock();
        require(memory != nullptr, CL_INVALID_KERNEL_ARGS);
        memory->require_usable_on(placement_.device());
        const std::vector<cl_split_part_polyglaze>& parts = state_->split_parts;
        const auto part = std::ranges::find(parts, index, &cl_split_part_polyglaze::arg_index);
        const bool is_divided = part != parts.end() && !memory->image();
        require(
            parts.empty() || bound->mode == runtime::Mode::read || (is_divided && part->halo == 0),
            CL_INVALID_KERNEL_ARGS);
        divisions_.push_back(is_divided ? &*part : nullptr);
        accesses_.reserve(state_->arguments.size());
        accesses_.push_back(memory->access(bound->mode));
        command_.operands.push_back(std::move(memory));
    }

    std::vector<runtime::Access> accesses_of(const hal::Grid& part) const {
        const cl_uint axis = state_->split_dimension;
        const std::uint64_t group = std::max(part.group_size.at(axis), 1U);
        const std::uint64_t first = part.id_offset.at(axis) + part.first_group.at(axis) * group;
        const runtime::Range items{first, first + part.groups.at(axis) * group};
        std::vector<runtime::Access> narrowed = accesses_;
        for (std::size_t index = 0; index < narrowed.size(); ++index) {
            if (const cl_split_part_polyglaze* division = divisions_[index]) {
                runtime::Range& range = narrowed[index].range;
                range = compute::range_for_groups(range, items, division->bytes_per_item,
                                                  division->halo);
            }
        }
        return narrowed;
    }

    void add_piece(const hal::Grid& part, std::vector<runtime::Access> accesses) {
        Command::Piece& piece = command_.pieces.emplace_back();
        piece.accesses = std::move(accesses);
        runtime::Task& task = piece.task;
        task.name = placement_.facts().name;
        task.device_group = placement_.team();
        task.device = task.device_group ? nullptr : placement_.lead();
        task.units = compute::invocations_in(part);
        task.can_be_timed = true;
        // The state keeps the placement alive.
        task.run = [state = state_, &placement = placement_,
                    part](const runtime::Resources& given) {
            return issue_launch(*state, placement, part, given);
        };
    }

    std::shared_ptr<const KernelState> state_;
    const Placement& placement_;
    Command command_;
    std::vector<runtime::Access> accesses_;
    base::SmallVector<const cl_split_part_polyglaze*> divisions_;  // For each access, or null.
};

}  // namespace

Command launch_command(const Request& request, cl_command_type type, Kernel& kernel,
                       const NdRange& items) {
    const Queue& queue = request.queue();
    require(kernel.program().context() == queue.context(), CL_INVALID_CONTEXT);
    const Placement* placement = kernel.routine().placement_on(queue.device());
    require(placement != nullptr, CL_INVALID_PROGRAM_EXECUTABLE);
    Launch launch(type, kernel.snapshot(), *placement);
    hal::Grid grid = grid_of(items, *placement);
    grid.awaited = request.wants_event();
    grid.timed = request.wants_event() && queue.is_profiled();
    return std::move(launch).over(grid);
}

}  // namespace polyglaze::icd
