#include "drivers/opencl/program.hpp"

#include "base/fail.hpp"
#include "base/signal_guard.hpp"
#include "base/text.hpp"
#include "drivers/opencl/memory.hpp"

namespace polyglaze::opencl {

Program::Program(ProgramHandle program, cl_device_id device, const std::string& entry_point,
                 const std::string& options)
    : program_(std::move(program)) {
    const base::SignalGuard guard;
    const cl_int status =
        program_->clBuildProgram(program_.get(), 1, &device, options.c_str(), nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BUILD_OPTIONS) {
        const auto log = query<std::string>(program_->clGetProgramBuildInfo, program_.get(), device,
                                            CL_PROGRAM_BUILD_LOG);
        base::fail(ErrorCode::build_failed, "the driver refused the program ({}):\n{}",
                   status_name(status), base::trim(log));
    }
    check(status, "clBuildProgram");
    kernel_ = create<Kernel>("clCreateKernel", program_->clCreateKernel, program_.get(),
                             entry_point.c_str());
}

std::string Program::binary() {
    const base::SignalGuard guard;  // PoCL generates its machine code only now.
    // There is a place for each device of the context, and only ours has anything in it.
    const auto sizes = query_array<std::size_t>(program_->clGetProgramInfo, program_.get(),
                                                CL_PROGRAM_BINARY_SIZES);
    std::vector<std::string> binaries(sizes.size());
    std::vector<char*> destinations;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        binaries[i].resize(sizes[i]);
        destinations.push_back(binaries[i].data());
    }
    const auto built = std::ranges::find(binaries, false, &std::string::empty);
    if (built == binaries.end()) {
        return {};
    }
    check(program_->clGetProgramInfo(program_.get(), CL_PROGRAM_BINARIES,
                                     destinations.size() * sizeof(char*), destinations.data(),
                                     nullptr),
          "clGetProgramInfo");
    return std::move(*built);
}

Event Program::enqueue(const Queue& queue, std::span<const hal::Argument> arguments,
                       const hal::Grid& grid, const WaitList& after) {
    std::array<std::size_t, 3> global{};
    std::array<std::size_t, 3> local{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        local.at(axis) = grid.group_size.at(axis);
        global.at(axis) = grid.groups.at(axis) * local.at(axis);
    }

    const std::scoped_lock lock(arguments_mutex_);
    cl_uint index = 0;
    for (const hal::Argument& argument : arguments) {
        cl_int status = CL_SUCCESS;
        if (const auto* bytes = std::get_if<std::span<const std::byte>>(&argument)) {
            status = kernel_->clSetKernelArg(kernel_.get(), index, bytes->size(), bytes->data());
        } else {
            cl_mem buffer = buffer_of(*std::get<hal::Memory*>(argument));
            status = kernel_->clSetKernelArg(kernel_.get(), index, sizeof(cl_mem), &buffer);
        }
        check(status, "clSetKernelArg");
        ++index;
    }
    cl_event event = nullptr;
    check(queue->clEnqueueNDRangeKernel(queue.get(), kernel_.get(), 3, nullptr, global.data(),
                                        local.data(), after.size(), after.data(), &event),
          "clEnqueueNDRangeKernel");
    return Event(event);
}

}  // namespace polyglaze::opencl
