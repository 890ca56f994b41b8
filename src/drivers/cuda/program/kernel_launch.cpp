#include "drivers/cuda/program/kernel_launch.hpp"

#include <algorithm>
#include <numeric>

#include "base/fail.hpp"
#include "drivers/cuda/operands.hpp"

namespace polyglaze::cuda {

KernelLaunch::Call::Call(const KernelLaunch& launch)
    : node_{launch.shape_.function, launch.grid_, launch.shape_.block, launch.shape_.shared_bytes} {
    for (const std::uint32_t offset : launch.offsets_) {
        parameters_.push_back(const_cast<std::byte*>(&launch.parameters_[offset]));
    }
    node_.parameters = parameters_.data();
}

KernelLaunch::KernelLaunch(const hal::Program& program, std::span<const hal::Argument> arguments,
                           const hal::Grid& grid)
    : module_(static_cast<const Program&>(program).module()),
      shape_{static_cast<const Program&>(program).function()} {
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (const auto* value = std::get_if<std::span<const std::byte>>(&arguments[index])) {
            const std::uint64_t expected = program.layout().arguments.at(index).bytes;
            if (value->size() != expected) {
                base::fail(ErrorCode::invalid_argument,
                           "argument {} has {} bytes, and must have {}", index, value->size(),
                           expected);
            }
            add_parameter(*value);
        } else if (const auto* local = std::get_if<LocalMemory>(&arguments[index])) {
            shape_.shared_bytes = static_cast<unsigned>(local->bytes);
        } else if (const Memory* memory = memory_in(arguments[index])) {
            const Address address = memory->address();
            add_parameter(std::as_bytes(std::span(&address, 1)));
        } else {
            base::fail(ErrorCode::invalid_argument, "argument {} is no buffer and no value", index);
        }
    }
    set_grid(grid);
}

void KernelLaunch::add_parameter(std::span<const std::byte> value) {
    offsets_.push_back(static_cast<std::uint32_t>(parameters_.size()));
    parameters_.insert(parameters_.end(), value.data(), value.data() + value.size());
}

/// If the grid leaves the size of a work group to us, that size must divide the invocations.
void KernelLaunch::set_grid(const hal::Grid& grid) {
    constexpr std::uint64_t usual_group = 256;
    std::array<std::uint64_t, 3> groups = grid.groups;
    shape_.block = grid.group_size;
    if (grid.group_size[0] == 0) {
        std::uint64_t left = usual_group;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            shape_.block.at(axis) = static_cast<unsigned>(std::gcd(groups.at(axis), left));
            groups.at(axis) /= shape_.block.at(axis);
            left /= shape_.block.at(axis);
        }
        shape_.block[2] = 1;
    }
    constexpr std::array<std::uint64_t, 3> most{(1U << 31) - 1, 65'535, 65'535};
    if (!std::ranges::equal(groups, most, std::less_equal())) {
        base::fail(ErrorCode::limit_exceeded, "CUDA launches at most {} work groups",
                   fmt::join(most, "x"));
    }
    std::ranges::copy(groups, grid_.begin());
}

void KernelLaunch::enqueue(const Context& context, StreamHandle stream) const {
    const Call call(*this);
    const auto [x, y, z] = shape_.block;
    const Status status =
        api().cuLaunchKernel(shape_.function, grid_[0], grid_[1], grid_[2], x, y, z,
                             shape_.shared_bytes, stream, call.node()->parameters, nullptr);
    if (status == Status::launch_out_of_resources) {
        int most = 0;
        api().cuFuncGetAttribute(&most, FunctionAttribute::max_threads_per_block, shape_.function);
        base::fail(ErrorCode::device_failed,
                   "its work groups have {} invocations, and its registers allow only {}",
                   x * y * z, most);
    }
    context.check(status, "cuLaunchKernel");
}

}  // namespace polyglaze::cuda
