#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "compiler/backends/kernel_code.hpp"
#include "runtime/devices/device.hpp"

// The host's side of the loop probe (compiler/passes/loop_probe.hpp).

namespace polyglaze::compute {

/// Runs kernels that have the probe, and waits for the verdict. So a loop that was cut short fails
/// the task that issues the kernel: that poisons what the kernel wrote, and blames the device.
/// If the application may be holding up the kernel, the verdict is left to `hal::LentQueue`.
///
/// It keeps its memory for the next run, and so serves one thread at a time, and one device, which
/// must outlive it.
class LoopCheck {
public:
    /// A kernel with its arguments, except the probe's.
    struct Call {
        runtime::Device& device;
        std::string_view name;
        hal::Program& program;
        const compiler::KernelInterface& kernel_interface;
        std::span<const hal::Argument> arguments;
        hal::After after;
    };

    // These raise `device_failed` if the device has cut a loop short. No work is left running then.
    hal::FencePtr launch(const Call& call, hal::Grid grid);
    /// Draws twice: first the verdicts, into a texture of its own, and then the pixels.
    hal::FencePtr draw(const Call& call, std::span<hal::Memory* const> targets,
                       const hal::Viewport& viewport);

private:
    hal::FencePtr launch_with_verdict(const Call& call, const hal::Grid& grid, hal::Memory& verdict,
                                      hal::After after);
    hal::FencePtr draw_verdicts(const Call& call, std::span<hal::Memory* const> targets,
                                const hal::Viewport& viewport, hal::Memory& verdicts);
    void provide_texture_for(runtime::Device& device, const hal::Viewport& viewport);
    bool has_passed(runtime::Device& device, const hal::Region& region,
                    const hal::FencePtr& kernel);

    runtime::MemoryPool::Lease verdicts_;  // A buffer or a texture.
    hal::Texture texture_;
    std::vector<std::byte> verdicts_on_host_;
    std::vector<hal::Argument> arguments_;
    std::vector<std::byte> last_argument_;
    std::vector<hal::Memory*> targets_;
};

}  // namespace polyglaze::compute
