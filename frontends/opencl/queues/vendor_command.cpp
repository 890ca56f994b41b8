#include "queues/vendor_command.hpp"

namespace polyglaze::icd {
namespace {

struct CommandKind {
    const char* name;  // For a trace.
    HostUse host_use = HostUse::none;
};

CommandKind kind_of(cl_command_type type) {
    switch (type) {
        case CL_COMMAND_READ_BUFFER:
        case CL_COMMAND_READ_BUFFER_RECT:
        case CL_COMMAND_READ_IMAGE: return {"read", HostUse::writes};
        case CL_COMMAND_WRITE_BUFFER:
        case CL_COMMAND_WRITE_BUFFER_RECT:
        case CL_COMMAND_WRITE_IMAGE: return {"write", HostUse::reads};
        case CL_COMMAND_MAP_BUFFER:
        case CL_COMMAND_MAP_IMAGE: return {"map", HostUse::writes};
        case CL_COMMAND_UNMAP_MEM_OBJECT: return {"unmap", HostUse::reads};
        case CL_COMMAND_NATIVE_KERNEL: return {"native kernel", HostUse::writes};
        case CL_COMMAND_FILL_BUFFER:
        case CL_COMMAND_FILL_IMAGE: return {"fill"};
        case CL_COMMAND_MIGRATE_MEM_OBJECTS: return {"migrate"};
        case CL_COMMAND_MARKER: return {"marker"};
        case CL_COMMAND_BARRIER: return {"barrier"};
        default: return {"copy"};
    }
}

std::pair<opencl::Engine, std::string_view> engine_and_track_for(HostUse use) {
    switch (use) {
        case HostUse::reads: return {opencl::Engine::uploads, "uploads"};
        case HostUse::writes: return {opencl::Engine::downloads, "downloads"};
        default: return {opencl::Engine::kernels, "copies"};
    }
}

/// A command whose task has its name and its accesses, but no device and no function yet.
Command command_without_body(cl_command_type type, const Operands& operands) {
    const CommandKind kind = kind_of(type);
    Command command{type, kind.host_use};
    Command::Subtask& subtask = command.subtasks.emplace_back();
    subtask.task.name = kind.name;
    for (const auto& [memory, mode, range] : operands) {
        subtask.accesses.push_back(memory->access(mode, range));
        command.operands.push_back(memory->shared_from_this());
    }
    return command;
}

}  // namespace

VendorMemory::VendorMemory(hal::Memory& whole, const std::optional<opencl::Window>& window)
    : whole_(&static_cast<opencl::DeviceMemory&>(whole)),
      window_(window ? whole_->window(*window) : nullptr) {}

Command vendor_command(const Request& request, cl_command_type type, const Operands& operands,
                       std::function<opencl::Event(const VendorCall&)> enqueue) {
    const Device& device = request.queue().device();
    std::vector<std::optional<opencl::Window>> windows;
    for (const Operand& operand : operands) {
        operand.memory->require_usable_on(device);
        windows.push_back(operand.memory->window());
    }
    Command command = command_without_body(type, operands);
    const auto [engine, track] = engine_and_track_for(command.host_use);
    runtime::Task& task = command.subtasks.front().task;
    task.device = device.members().front();
    task.follows_data = device.members().size() > 1;
    task.track = track;
    const opencl::Route route{engine, request.queue().is_profiled()};
    task.run = [route, windows = std::move(windows),
                enqueue = std::move(enqueue)](const runtime::Resources& resources) {
        base::SmallVector<VendorMemory> views;
        base::SmallVector<cl_mem> handles;
        for (std::size_t index = 0; index < windows.size(); ++index) {
            views.push_back({*resources.memory[index], windows[index]});
            handles.push_back(views.back().get().buffer());
        }
        const auto call = [&](const opencl::Queue& queue, const opencl::WaitList& waits) {
            return enqueue({queue, waits, handles});
        };
        return driver_of(*resources.device).queues().issue(route, resources.after, call);
    };
    return command;
}

Command empty_command(const Request& request, cl_command_type type, const Operands& operands) {
    return vendor_command(request, type, operands, [](const VendorCall& vendor) {
        return vendor.enqueue(&cl_icd_dispatch::clEnqueueMarkerWithWaitList);
    });
}

Command host_command(cl_command_type type, const Operands& operands,
                     std::function<void(const runtime::Resources&)> run) {
    Command command = command_without_body(type, operands);
    runtime::Task& task = command.subtasks.front().task;
    task.thread_group = &host_thread_group;
    task.run = [run = std::move(run)](const runtime::Resources& resources) {
        if (run) {
            run(resources);
        }
        return hal::FencePtr();
    };
    return command;
}

}  // namespace polyglaze::icd
