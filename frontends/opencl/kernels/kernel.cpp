#include "kernels/kernel.hpp"

#include <set>

namespace polyglaze::icd {

std::uint64_t KernelState::local_bytes() const {
    std::uint64_t sum = 0;
    for (const Argument& argument : arguments) {
        if (const auto* local = std::get_if<LocalMemory>(&argument)) {
            sum += std::min(local->bytes, UINT64_MAX - sum);
        }
    }
    return sum;
}

Kernel::Kernel(Program& program, const std::string& name)
    : program_(program.shared_from_this()), state_{program.attach(name)} {
    state_.arguments.resize(function().facts().parameters.size());
}

void Kernel::set_argument(cl_uint index, std::size_t size, const void* value) {
    require(index < state_.arguments.size(), CL_INVALID_ARG_INDEX);
    Argument argument = read_argument(*program_->context(), function(), index, size, value);
    const std::scoped_lock lock(mutex_);
    if (const auto* bytes = std::get_if<std::string>(&argument)) {
        const auto* before = std::get_if<std::string>(&state_.arguments[index]);
        if (before == nullptr || before->size() != size) {
            const cl_int status = function().try_argument(index, std::as_bytes(std::span(*bytes)));
            require_success(status);
        }
    }
    state_.arguments[index] = std::move(argument);
    snapshot_.reset();
}

void Kernel::set_split(cl_uint dimension, std::span<const cl_split_part_polyglaze> parts) {
    require(dimension < 3, CL_INVALID_WORK_DIMENSION);
    const std::vector<opencl::ParameterFacts>& parameters = function().facts().parameters;
    std::set<cl_uint> seen;
    for (const cl_split_part_polyglaze& part : parts) {
        require(part.arg_index < parameters.size() && seen.insert(part.arg_index).second,
                CL_INVALID_ARG_INDEX);
        const opencl::ParameterFacts& parameter = parameters[part.arg_index];
        require(!parameter.is_image() && parameter.address_space != CL_KERNEL_ARG_ADDRESS_LOCAL &&
                    parameter.address_space != CL_KERNEL_ARG_ADDRESS_PRIVATE,
                CL_INVALID_ARG_INDEX);
        require(part.bytes_per_item > 0, CL_INVALID_VALUE);
    }
    const std::scoped_lock lock(mutex_);
    state_.split_dimension = dimension;
    state_.split_parts.assign(parts.begin(), parts.end());
    snapshot_.reset();
}

std::shared_ptr<const KernelState> Kernel::snapshot() {
    const std::scoped_lock lock(mutex_);
    if (!snapshot_) {
        snapshot_ = std::make_shared<const KernelState>(state_);
    }
    return snapshot_;
}

}  // namespace polyglaze::icd
