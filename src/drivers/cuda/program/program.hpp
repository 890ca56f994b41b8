#pragma once

#include <memory>
#include <string>

#include "drivers/cuda/context.hpp"
#include "hal/program.hpp"

namespace polyglaze::cuda {

using Module = Owned<ModuleHandle, &Api::cuModuleUnload>;

/// A kernel that the driver has compiled from PTX, and loaded.
class Program final : public hal::Program {
public:
    /// Takes PTX. That is also what `binary` gives.
    static std::unique_ptr<Program> build(const ContextPtr& context,
                                          const hal::ProgramSource& source);

    Program(const Context& context, std::shared_ptr<const Module> module,
            const hal::ProgramSource& source, hal::ProgramLayout layout,
            hal::Reflection reflection);

    std::string binary() override { return ptx_; }
    hal::Reflection reflect() override { return reflection_; }

    FunctionHandle function() const { return function_; }

    /// Whoever launches the kernel after the program may have gone must keep this.
    const std::shared_ptr<const Module>& module() const { return module_; }

private:
    std::string ptx_;
    hal::Reflection reflection_;
    std::shared_ptr<const Module> module_;
    FunctionHandle function_ = nullptr;
};

}  // namespace polyglaze::cuda
