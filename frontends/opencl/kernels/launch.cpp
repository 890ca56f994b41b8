#include "kernels/launch.hpp"

#include "compute/grid.hpp"
#include "queues/vendor_command.hpp"

namespace polyglaze::icd {
namespace {

void require_group_shape(const Triple& group, const DeviceKernel& device_kernel) {
    const Device::Limits& limits = device_kernel.device().limits();
    require(std::ranges::equal(group, limits.max_group_shape, std::less_equal()),
            CL_INVALID_WORK_ITEM_SIZE);
    // This checks the device's limit and not the kernel's: NVIDIA reports a smaller limit for a
    // kernel than it can run, and programs count on that.
    require(group[0] * group[1] * group[2] <= limits.max_group_size, CL_INVALID_WORK_GROUP_SIZE);
}

hal::Grid grid_of(const NdRange& items, const DeviceKernel& device_kernel) {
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
    const auto& required = device_kernel.facts().required_group_size;
    require(required[0] == 0 || (items.local != nullptr && std::ranges::equal(required, group)),
            CL_INVALID_WORK_GROUP_SIZE);
    if (items.local != nullptr) {
        require_group_shape(group, device_kernel);
        std::ranges::copy(group, grid.group_size.begin());
    }
    return grid;
}

hal::FencePtr issue_launch(const KernelState& state, const DeviceKernel& device_kernel,
                           hal::Grid grid, const runtime::Resources& resources) {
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
    return resources.device->driver().launch(device_kernel.code_on(resources.device), arguments,
                                             grid, resources.after);
}

/// Turns a kernel's arguments into a command's tasks and their accesses.
class Launch {
public:
    Launch(cl_command_type type, std::shared_ptr<const KernelState> state,
           const DeviceKernel& device_kernel)
        : state_(std::move(state)), device_kernel_(device_kernel), command_{type} {
        for (cl_uint index = 0; index < state_->arguments.size(); ++index) {
            take_argument(index);
        }
        // PoCL ends the process if a launch asks for too much local memory.
        require(state_->local_bytes() <= device_kernel.spare_local_memory(), CL_OUT_OF_RESOURCES);
    }

    Command over(const hal::Grid& grid) && {
        const bool is_splittable = !state_->split_parts.empty();
        require(!is_splittable || state_->split_dimension < grid.dimensions,
                CL_INVALID_WORK_DIMENSION);
        const runtime::DeviceGroupPtr& device_group = device_kernel_.device_group();
        if (is_splittable && device_group) {
            const std::uint64_t count = compute::useful_part_count(*device_group, grid);
            for (const hal::Grid& part : compute::cut_grid(grid, state_->split_dimension, count)) {
                add_subtask(part, accesses_of(part));
            }
        } else {
            add_subtask(grid, std::move(accesses_));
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
        memory->require_usable_on(device_kernel_.device());
        const std::vector<cl_split_part_polyglaze>& parts = state_->split_parts;
        const auto part = std::ranges::find(parts, index, &cl_split_part_polyglaze::arg_index);
        const bool is_split = part != parts.end() && !memory->image();
        require(
            parts.empty() || bound->mode == runtime::Mode::read || (is_split && part->halo == 0),
            CL_INVALID_KERNEL_ARGS);
        split_parts_.push_back(is_split ? &*part : nullptr);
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
            if (const cl_split_part_polyglaze* split = split_parts_[index]) {
                runtime::Range& range = narrowed[index].range;
                range = compute::range_for_groups(range, items, split->bytes_per_item, split->halo);
            }
        }
        return narrowed;
    }

    void add_subtask(const hal::Grid& part, std::vector<runtime::Access> accesses) {
        Command::Subtask& subtask = command_.subtasks.emplace_back();
        subtask.accesses = std::move(accesses);
        runtime::Task& task = subtask.task;
        task.name = device_kernel_.facts().name;
        task.device_group = device_kernel_.device_group();
        task.device = task.device_group ? nullptr : device_kernel_.primary();
        task.units = compute::invocations_in(part);
        task.can_be_timed = true;
        // `state` keeps `device_kernel` alive.
        task.run = [state = state_, &device_kernel = device_kernel_,
                    part](const runtime::Resources& given) {
            return issue_launch(*state, device_kernel, part, given);
        };
    }

    std::shared_ptr<const KernelState> state_;
    const DeviceKernel& device_kernel_;
    Command command_;
    std::vector<runtime::Access> accesses_;
    base::SmallVector<const cl_split_part_polyglaze*> split_parts_;  // For each access, or null.
};

}  // namespace

Command launch_command(const Request& request, cl_command_type type, Kernel& kernel,
                       const NdRange& items) {
    const Queue& queue = request.queue();
    require(kernel.program().context() == queue.context(), CL_INVALID_CONTEXT);
    const DeviceKernel* device_kernel = kernel.function().on_device(queue.device());
    require(device_kernel != nullptr, CL_INVALID_PROGRAM_EXECUTABLE);
    Launch launch(type, kernel.snapshot(), *device_kernel);
    hal::Grid grid = grid_of(items, *device_kernel);
    grid.awaited = request.wants_event();
    grid.timed = request.wants_event() && queue.is_profiled();
    return std::move(launch).over(grid);
}

}  // namespace polyglaze::icd
