#pragma once

#include <span>
#include <string>

#include "base/small_vector.hpp"
#include "drivers/cuda/context.hpp"
#include "hal/command.hpp"

// Kernels: building them from PTX, and their launches in the form that CUDA takes.

namespace polyglaze::cuda {

using Module = Owned<ModuleHandle, &Api::cuModuleUnload>;

class Program final : public hal::Program {
public:
    /// Takes PTX, or the binary of an earlier program.
    static std::unique_ptr<Program> build(const ContextPtr& context,
                                          const hal::ProgramSource& source);

    Program(const ContextPtr& context, std::string binary, const std::string& entry_point,
            hal::ProgramLayout layout, hal::Reflection reflection);

    std::string binary() override { return binary_; }
    hal::Reflection reflect() override { return reflection_; }

    FunctionHandle function() const { return function_; }

    /// A graph that launches the kernel must keep this.
    const std::shared_ptr<const Module>& module() const { return module_; }

private:
    std::string binary_;
    hal::Reflection reflection_;
    std::shared_ptr<const Module> module_;
    FunctionHandle function_ = nullptr;
};

/// One launch of a kernel. It refers to the bytes of the values among its arguments.
class KernelLaunch {
public:
    /// Raises `invalid_argument` if a value has not the size of its parameter.
    KernelLaunch(const hal::Program& program, std::span<const hal::Argument> arguments,
                 const hal::Grid& grid);

    KernelLaunch(const KernelLaunch&) = delete;
    KernelLaunch& operator=(const KernelLaunch&) = delete;

    /// The context must be current.
    void enqueue(const Context& context, StreamHandle stream) const;

    const KernelNode& node() const { return node_; }

    /// Replaces `bytes` by bytes that are equal for two launches of one kernel only if those are.
    void describe(std::string& bytes) const;

private:
    static constexpr std::size_t usual_arguments = 16;

    void set_shape(const hal::Grid& grid);

    base::SmallVector<Address, usual_arguments> addresses_;
    base::SmallVector<void*, usual_arguments> parameters_;
    std::span<const hal::Argument> arguments_;
    KernelNode node_;
};

}  // namespace polyglaze::cuda
