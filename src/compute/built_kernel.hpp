#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/small_vector.hpp"
#include "compute/loop_check.hpp"
#include "compute/program.hpp"
#include "compute/translate.hpp"
#include "runtime/scheduling/scheduler.hpp"

// The one launch path for generated code. The passes of a plan and users' portable kernels are both
// built from the IR as a `BuiltKernel`, and both take their arguments in numbered slots.

namespace polyglaze::compute {

/// The arguments of a launch, indexed by `ir::Array::slot`. Slots that the kernel does not use are
/// ignored, and their buffers may be null.
struct KernelArguments {
    std::vector<runtime::BufferPtr> buffers;  ///< Buffers, textures and draw targets alike.
    std::vector<std::uint32_t> words;         ///< The bits of all uniforms, side by side.
};

/// What a kernel runs over: a grid for a compute kernel, a viewport for a fragment shader.
using LaunchExtent = std::variant<hal::Grid, hal::Viewport>;

class DriverArguments;

/// A generated kernel that is ready to run on one device. It is cheap to copy, and can be launched
/// from any thread for as long as the device stays open.
class BuiltKernel {
public:
    using Generate = std::function<KernelProgram()>;

    /// Takes the kernel from the cache, or else calls `generate` and compiles the result.
    /// `identity` must determine all that `generate` returns; the device is added to it here.
    /// `name` is for the trace.
    BuiltKernel(runtime::Cache& cache, const runtime::DevicePtr& device,
                const std::string& identity, const Generate& generate, std::string name);

    /// False if the cache had the kernel, so that no compiler was started.
    bool was_compiled() const { return state_->loaded.compiled; }

    /// The `runtime::Device::serial` that the kernel was built under. It cannot run under another.
    std::uint64_t device_serial() const { return state_->device_serial; }

    const std::string& name() const { return state_->name; }
    const compiler::KernelInterface& kernel_interface() const { return state_->kernel_interface; }
    hal::Program& program() const { return state_->loaded.program->built->get(); }

    /// A grid of `groups` work groups of the size that the kernel declares.
    hal::Grid grid(const std::array<std::uint64_t, 3>& groups, bool timed = false) const {
        return {.groups = groups, .group_size = kernel_interface().group_size, .timed = timed};
    }

    /// Submits one launch or draw as a task. The arguments are copied. For `in_background`, see
    /// `runtime::Task`.
    runtime::Event submit(runtime::Scheduler& scheduler, const KernelArguments& arguments,
                          const LaunchExtent& extent, bool in_background = false) const;

    /// Hands one launch or draw to the driver, from within a task. `memory` is in the order that
    /// `DriverArguments` takes. If the device may cut the kernel's loops short, a `LoopCheck` runs
    /// it.
    hal::FencePtr enqueue(runtime::Device& device, std::span<hal::Memory* const> memory,
                          std::span<const std::uint32_t> words, const LaunchExtent& extent,
                          hal::After after) const;

    /// The same, for a caller that keeps the memory from one launch to the next.
    hal::FencePtr enqueue(runtime::Device& device, const DriverArguments& arguments,
                          const LaunchExtent& extent, hal::After after, LoopCheck& check) const;

private:
    struct State {
        std::weak_ptr<runtime::Device> device;  // A cache may keep the kernel longer than that.
        std::uint64_t device_serial = 0;
        std::string name;
        LoadedProgram loaded;
        compiler::KernelInterface kernel_interface;
    };

    std::shared_ptr<const State> state_;
};

/// The buffer in a slot that the kernel uses. Raises `internal` if there is none.
const runtime::BufferPtr& buffer_in_slot(const KernelArguments& arguments, std::uint32_t slot);

/// Copies the uniforms that belong in `block` from a launch's `words` to their offsets in `packed`.
void pack_uniforms(const compiler::KernelInterface& kernel_interface,
                   compiler::KernelInterface::Block block, std::span<const std::uint32_t> words,
                   std::span<std::uint32_t> packed);

/// A new buffer for the kernel's table, the block of uniforms that does not travel by value.
runtime::BufferPtr make_table_buffer(const compiler::KernelInterface& kernel_interface,
                                     const runtime::DevicePtr& device);

/// Overwrites a table's buffer on the host, after any upload of its old words has ended.
void write_table(runtime::Scheduler& scheduler, const runtime::BufferPtr& table,
                 std::span<const std::uint32_t> words);

/// One launch's arguments in the form that a driver takes. Setting them again allocates nothing.
class DriverArguments {
public:
    DriverArguments() = default;
    DriverArguments(const DriverArguments&) = delete;
    DriverArguments& operator=(const DriverArguments&) = delete;

    /// `memory` holds the kernel's buffers and textures in the order of `kernel_interface.memory`,
    /// then its table if it has one, then its draw targets.
    void set(const compiler::KernelInterface& kernel_interface,
             std::span<hal::Memory* const> memory, std::span<const std::uint32_t> words);

    std::span<const hal::Argument> inputs() const { return inputs_; }
    std::span<hal::Memory* const> targets() const { return targets_; }

private:
    using Words = base::SmallVector<std::uint32_t, 160>;

    base::SmallVector<hal::Argument, 12> inputs_;  // They point into `by_value_`.
    base::SmallVector<hal::Memory*, 4> targets_;
    std::array<Words, 2> by_value_;
};

}  // namespace polyglaze::compute
