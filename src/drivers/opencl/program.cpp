#include "drivers/opencl/program.hpp"

#include "base/fail.hpp"
#include "drivers/opencl/memory.hpp"
#include "drivers/opencl/reflection.hpp"
#include "os/signal_guard.hpp"

namespace polyglaze::opencl {

Kernel create_kernel(const Module& module, const std::string& entry_point) {
    const ProgramHandle& program = module.handle();
    const os::SignalGuard guard;
    cl_int status = CL_SUCCESS;
    Kernel kernel(program->clCreateKernel(program.get(), entry_point.c_str(), &status));
    if (status == CL_INVALID_KERNEL_NAME) {
        base::fail(
            ErrorCode::invalid_argument, "there is no kernel '{}'; the program has '{}'",
            entry_point,
            query<std::string>(program->clGetProgramInfo, program.get(), CL_PROGRAM_KERNEL_NAMES));
    }
    check(status, "clCreateKernel");
    return kernel;
}

Program::Program(Module module, Kernel kernel, hal::ProgramLayout layout)
    : hal::Program(std::move(layout)), module_(std::move(module)), kernel_(std::move(kernel)) {}

cl_int Program::try_argument(cl_uint index, std::span<const std::byte> value) {
    const std::scoped_lock lock(arguments_mutex_);
    return kernel_->clSetKernelArg(kernel_.get(), index, value.size(), value.data());
}

hal::Reflection Program::reflect() {
    return reflect_kernel(kernel_, module_.device());
}

cl_sampler Program::sampler_for(const Sampler& sampler) {
    for (const auto& [made_for, handle] : samplers_) {
        if (made_for == sampler) {
            return handle.get();
        }
    }
    constexpr std::array<cl_addressing_mode, 4> modes{CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_REPEAT,
                                                      CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_CLAMP};
    auto handle = create<SamplerHandle>(
        "clCreateSampler", kernel_->clCreateSampler, module_.context().get(),
        sampler.normalized ? CL_TRUE : CL_FALSE,
        modes.at(static_cast<std::size_t>(sampler.wrapping)),
        sampler.filtering == Filtering::linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
    return samplers_.emplace_back(sampler, std::move(handle)).second.get();
}

void Program::set_argument(cl_uint index, const hal::Argument& argument) {
    const auto set = [&](std::size_t size, const void* value) {
        const cl_int status = kernel_->clSetKernelArg(kernel_.get(), index, size, value);
        if (status == CL_INVALID_ARG_SIZE) {
            base::fail(ErrorCode::invalid_argument, "argument {} cannot have {} bytes", index,
                       size);
        }
        check(status, "clSetKernelArg");
    };
    if (const auto* bytes = std::get_if<std::span<const std::byte>>(&argument)) {
        set(bytes->size(), bytes->data());
    } else if (const auto* local = std::get_if<LocalMemory>(&argument)) {
        set(local->bytes, nullptr);
    } else if (const auto* sampler = std::get_if<Sampler>(&argument)) {
        cl_sampler handle = sampler_for(*sampler);
        set(sizeof(cl_sampler), &handle);
    } else {
        const auto* binding = std::get_if<hal::Binding>(&argument);
        hal::Memory* memory = binding ? binding->memory : std::get<hal::Memory*>(argument);
        cl_mem buffer = memory ? buffer_of(*memory) : nullptr;
        set(sizeof(cl_mem), &buffer);
    }
}

Program::NdRange Program::NdRange::of(const hal::Grid& grid) {
    NdRange range;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::size_t local = std::max(grid.group_size.at(axis), 1U);
        range.local.at(axis) = local;
        range.global.at(axis) = grid.groups.at(axis) * local;
        range.offset.at(axis) = grid.id_offset.at(axis) + grid.first_group.at(axis) * local;
    }
    return range;
}

/// A kernel that needs many registers may allow smaller work groups than its device. Some drivers
/// understate that limit, so it only serves to explain a refusal.
void Program::fail_launch(cl_int status, const NdRange& range) const {
    std::string message = "clEnqueueNDRangeKernel failed with " + status_name(status);
    const std::size_t invocations = range.local[0] * range.local[1] * range.local[2];
    std::size_t limit = invocations;
    kernel_->clGetKernelWorkGroupInfo(kernel_.get(), module_.device(), CL_KERNEL_WORK_GROUP_SIZE,
                                      sizeof limit, &limit, nullptr);
    if (invocations > limit) {
        message += fmt::format(" for work groups of {}, where the driver allows this kernel {}",
                               invocations, limit);
    }
    throw StatusError(status, message);
}

Event Program::enqueue(const Queue& queue, std::span<const hal::Argument> arguments,
                       const hal::Grid& grid, const WaitList& after, bool with_event) {
    const NdRange range = NdRange::of(grid);
    const std::scoped_lock lock(arguments_mutex_);
    if (range != last_range_) {  // PoCL may compile the kernel again for other sizes.
        module_.compiler_folder().require_room();
        last_range_ = range;
    }
    for (cl_uint index = 0; index < arguments.size(); ++index) {
        set_argument(index, arguments[index]);
    }
    cl_event event = nullptr;
    const cl_int status = queue->clEnqueueNDRangeKernel(
        queue.get(), kernel_.get(), grid.dimensions, range.offset.data(), range.global.data(),
        grid.group_size[0] == 0 ? nullptr : range.local.data(), after.size(), after.data(),
        with_event ? &event : nullptr);
    if (status != CL_SUCCESS) {
        fail_launch(status, range);
    }
    return Event(event);
}

}  // namespace polyglaze::opencl
