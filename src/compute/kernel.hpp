#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "compiler/kernel_code.hpp"
#include "compiler/link.hpp"
#include "compute/program.hpp"
#include "runtime/scheduler.hpp"

namespace polyglaze::compute {

/// A uniform's components, each as the bits of a 32-bit number.
using Words = std::vector<std::uint32_t>;

/// What a launch binds, by name. Names that the kernel does not use are ignored.
struct Arguments {
    std::map<std::string, runtime::BufferPtr> buffers;
    std::map<std::string, Words> uniforms;
};

/// A shader in the language of a device, which need not be present.
compiler::KernelCode translate(const compiler::Shader& shader, const DeviceInfo& device);

/// A shader that is ready to run on one device. Immutable, and safe from any thread.
class Kernel {
public:
    /// If the cache has it, neither our compiler nor the driver's is started.
    Kernel(runtime::Cache& cache, const runtime::DevicePtr& device, const compiler::Shader& shader,
           std::string name);

    bool was_compiled() const { return loaded_.compiled; }

    runtime::Event launch(runtime::Scheduler& scheduler, const Arguments& arguments,
                          const std::array<std::uint64_t, 3>& groups) const;

private:
    std::string name_;
    LoadedProgram loaded_;
    compiler::KernelInterface interface_;
};

}  // namespace polyglaze::compute
