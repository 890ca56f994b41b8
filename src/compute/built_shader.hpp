#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "compiler/backends/kernel_code.hpp"
#include "compiler/frontend/link.hpp"
#include "compute/program.hpp"
#include "runtime/scheduling/scheduler.hpp"

namespace polyglaze::compute {

/// A uniform's components, each as the bits of a 32-bit number.
using Words = std::vector<std::uint32_t>;

/// What a launch binds, by name. Names that the kernel does not use are ignored.
struct ShaderArguments {
    std::map<std::string, runtime::BufferPtr> buffers;
    std::map<std::string, Words> uniforms;

    /// For a uniform of integers.
    void set(const std::string& name, std::initializer_list<std::int64_t> numbers) {
        uniforms[name].assign(numbers.begin(), numbers.end());
    }
};

/// A shader that is ready to run on one device. It can be launched from any thread, for as long
/// as the device is not closed.
class BuiltShader {
public:
    /// If the cache has it, neither our compiler nor the driver's is started.
    BuiltShader(runtime::Cache& cache, const runtime::DevicePtr& device,
                const compiler::Shader& shader, std::string name);

    bool was_compiled() const { return loaded_.compiled; }

    /// See `runtime::Task::in_background`.
    void issue_in_background(bool wanted) { in_background_ = wanted; }

    /// For a compute shader.
    runtime::Event launch(runtime::Scheduler& scheduler, const ShaderArguments& arguments,
                          const std::array<std::uint64_t, 3>& groups, bool timed = false) const;

    /// For a fragment shader, each of whose outputs goes to the buffer of its name.
    runtime::Event draw(runtime::Scheduler& scheduler, const ShaderArguments& arguments,
                        const hal::Viewport& viewport) const;

private:
    template <class Extent>
    runtime::Event submit(runtime::Scheduler& scheduler, const ShaderArguments& arguments,
                          const Extent& extent) const;

    std::weak_ptr<runtime::Device> device_;  // A cache may keep this for longer.
    std::string name_;
    LoadedProgram loaded_;
    compiler::KernelInterface interface_;
    bool in_background_ = false;
};

}  // namespace polyglaze::compute
