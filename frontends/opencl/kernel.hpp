#pragma once

#include "argument.hpp"
#include "polyglaze/cl_polyglaze.h"
#include "program.hpp"

namespace polyglaze::icd {

/// All that a launch takes from its kernel.
struct KernelState {
    RoutinePtr routine;
    std::vector<Argument> arguments;
    cl_uint split_dimension = 0;
    std::vector<cl_split_part_polyglaze> split_parts;  ///< Empty unless it may be split.

    /// What the arguments ask for. It stops at the greatest number.
    std::uint64_t local_bytes() const;
};

class Kernel : public Counted<Kernel, cl_kernel, CL_INVALID_KERNEL> {
public:
    Kernel(Program& program, const std::string& name);
    ~Kernel() { program_->detach(); }

    const Program& program() const { return *program_; }
    const Routine& routine() const { return *state_.routine; }

    void set_argument(cl_uint index, std::size_t size, const void* value);
    void set_split(cl_uint dimension, std::span<const cl_split_part_polyglaze> parts);

    /// Launches share one until the kernel changes.
    std::shared_ptr<const KernelState> snapshot();

private:
    std::shared_ptr<Program> program_;
    std::mutex mutex_;
    KernelState state_;
    std::shared_ptr<const KernelState> snapshot_;
};

}  // namespace polyglaze::icd
