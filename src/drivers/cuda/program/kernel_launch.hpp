#pragma once

#include <span>

#include "base/object_pool.hpp"
#include "drivers/cuda/program/program.hpp"
#include "hal/command.hpp"

namespace polyglaze::cuda {

/// One launch of a kernel, as a value that holds its arguments and keeps its kernel loaded.
class KernelLaunch {
public:
    /// The launch in the form that CUDA's functions take. It points into the launch.
    class Call {
    public:
        explicit Call(const KernelLaunch& launch);

        Call(const Call&) = delete;
        Call& operator=(const Call&) = delete;

        const KernelNode* node() const { return &node_; }

    private:
        base::PooledVector<void*, 16> parameters_;
        KernelNode node_;
    };

    /// Which kernel runs in which work groups. CUDA refuses a launch only for these.
    struct Shape {
        FunctionHandle function = nullptr;
        std::array<unsigned, 3> block{};
        unsigned shared_bytes = 0;

        bool operator==(const Shape& other) const = default;
    };

    /// Raises `invalid_argument` if a value has not the size of its parameter.
    KernelLaunch(const hal::Program& program, std::span<const hal::Argument> arguments,
                 const hal::Grid& grid);

    /// The context must be current.
    void enqueue(const Context& context, StreamHandle stream) const;

    const Shape& shape() const { return shape_; }

    bool operator==(const KernelLaunch& other) const = default;

private:
    void add_parameter(std::span<const std::byte> value);
    void set_grid(const hal::Grid& grid);

    std::shared_ptr<const Module> module_;
    Shape shape_;
    std::array<unsigned, 3> grid_{};
    base::PooledVector<std::byte, 256> parameters_;
    base::PooledVector<std::uint32_t, 16> offsets_;  // Where each parameter starts.
};

}  // namespace polyglaze::cuda
