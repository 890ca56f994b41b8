#pragma once

#include <array>
#include <mutex>

#include "drivers/opencl/fence.hpp"
#include "drivers/opencl/module.hpp"
#include "hal/driver.hpp"

// A kernel, and launching it.

namespace polyglaze::opencl {

/// Raises `invalid_argument`, with the names that exist, if the executable has no such kernel.
Kernel create_kernel(const Module& module, const std::string& entry_point);

/// One kernel of an executable.
class Program final : public hal::Program {
public:
    Program(Module module, Kernel kernel, hal::ProgramLayout layout);

    /// For a front end that sets the arguments by its own knowledge, and needs no layout.
    Program(const Module& module, const std::string& entry_point)
        : Program(module, create_kernel(module, entry_point), {}) {}

    const Module& module() const { return module_; }

    std::string binary() override { return module_.binary(); }
    hal::Reflection reflect() override;

    /// Sets one argument, only to return the driver's status for such a value.
    cl_int try_argument(cl_uint index, std::span<const std::byte> value);

    /// Returns a null event unless one is asked for.
    Event enqueue(const Queue& queue, std::span<const hal::Argument> arguments,
                  const hal::Grid& grid, const WaitList& after, bool with_event);

private:
    /// A grid in OpenCL's terms. The local size is 1 where the driver chooses it.
    struct NdRange {
        std::array<std::size_t, 3> offset{};
        std::array<std::size_t, 3> global{};
        std::array<std::size_t, 3> local{};

        static NdRange of(const hal::Grid& grid);
        bool operator==(const NdRange& other) const = default;
    };

    [[noreturn]] void fail_launch(cl_int status, const NdRange& range) const;
    void set_argument(cl_uint index, const hal::Argument& argument);
    cl_sampler sampler_for(const Sampler& sampler);

    Module module_;
    Kernel kernel_;
    std::mutex arguments_mutex_;  // A kernel's arguments are shared state until it is enqueued.
    NdRange last_range_;
    std::vector<std::pair<Sampler, SamplerHandle>> samplers_;
};

}  // namespace polyglaze::opencl
