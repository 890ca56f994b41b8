#pragma once

#include <mutex>

#include "drivers/opencl/api.hpp"
#include "drivers/opencl/fence.hpp"
#include "hal/driver.hpp"

namespace polyglaze::opencl {

class Program final : public hal::Program {
public:
    /// Builds a program that was just created, from source or from a binary.
    Program(ProgramHandle program, cl_device_id device, const std::string& entry_point,
            const std::string& options);

    std::string binary() override;
    hal::Reflection reflect() override;

    /// Returns a null event unless one is asked for.
    Event enqueue(const Queue& queue, std::span<const hal::Argument> arguments,
                  const hal::Grid& grid, const WaitList& after, bool with_event);

private:
    void set_argument(cl_uint index, const hal::Argument& argument);
    cl_sampler sampler_for(const Sampler& sampler);

    cl_device_id device_;
    ProgramHandle program_;
    Kernel kernel_;
    std::mutex arguments_mutex_;  // A kernel's arguments are shared state until it is enqueued.
    std::vector<std::pair<Sampler, SamplerHandle>> samplers_;
};

}  // namespace polyglaze::opencl
