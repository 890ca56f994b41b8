#pragma once

#include "kernels/argument.hpp"
#include "polyglaze/cl_polyglaze.h"
#include "programs/program.hpp"

namespace polyglaze::icd {

/// Everything that a launch needs from its kernel.
struct KernelState {
    KernelFunctionPtr function;
    std::vector<Argument> arguments;
    cl_uint split_dimension = 0;
    std::vector<cl_split_part_polyglaze> split_parts;  ///< Empty unless a launch may be split.

    /// The local memory that the arguments ask for. The sum saturates.
    std::uint64_t local_bytes() const;
};

/// A `cl_kernel`: a kernel function with its arguments.
class Kernel : public RefCounted<Kernel, cl_kernel, CL_INVALID_KERNEL> {
public:
    Kernel(Program& program, const std::string& name);
    ~Kernel() { program_->detach(); }

    const Program& program() const { return *program_; }
    const KernelFunction& function() const { return *state_.function; }

    void set_argument(cl_uint index, std::size_t size, const void* value);
    void set_split(cl_uint dimension, std::span<const cl_split_part_polyglaze> parts);

    /// An immutable copy of the state. Launches share the same copy until the kernel changes.
    std::shared_ptr<const KernelState> snapshot();

private:
    std::shared_ptr<Program> program_;
    std::mutex mutex_;
    KernelState state_;
    std::shared_ptr<const KernelState> snapshot_;
};

}  // namespace polyglaze::icd
