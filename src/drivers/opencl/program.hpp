#pragma once

#include <mutex>

#include "drivers/opencl/fence.hpp"
#include "drivers/opencl/module.hpp"
#include "hal/driver.hpp"

namespace polyglaze::opencl {

class Program final : public hal::Program {
public:
    /// One kernel of an executable.
    Program(Module module, const std::string& entry_point, hal::ProgramLayout layout = {});

    const Module& module() const { return module_; }

    std::string binary() override { return module_.binary(); }
    hal::Reflection reflect() override;

    /// What the driver makes of such a value for a parameter.
    cl_int try_argument(cl_uint index, std::span<const std::byte> value);

    /// Returns a null event unless one is asked for.
    Event enqueue(const Queue& queue, std::span<const hal::Argument> arguments,
                  const hal::Grid& grid, const WaitList& after, bool with_event);

private:
    void set_argument(cl_uint index, const hal::Argument& argument);
    cl_sampler sampler_for(const Sampler& sampler);

    Module module_;
    Kernel kernel_;
    std::mutex arguments_mutex_;  // A kernel's arguments are shared state until it is enqueued.
    std::vector<std::pair<Sampler, SamplerHandle>> samplers_;
};

}  // namespace polyglaze::opencl
