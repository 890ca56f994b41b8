#include "compute/loop_check.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/fail.hpp"

namespace polyglaze::compute {
namespace {

/// More iterations than a compiler peels off a loop.
constexpr std::uint32_t probe_length = 8;

constexpr std::array<std::uint32_t, 2> fresh_probe_buffer{probe_length, 0};

/// A block from the pool, once the work of its last user has ended.
runtime::MemoryPool::Lease take_idle_memory(runtime::Device& device,
                                            const runtime::Allocation::Shape& shape) {
    runtime::MemoryPool::Lease block = device.take_memory(shape);
    block->drain();
    return block;
}

}  // namespace

hal::FencePtr LoopCheck::launch(const Call& call, hal::Grid grid) {
    constexpr std::uint64_t word = sizeof(std::uint32_t);
    hal::Device& driver = call.device.driver();
    if (!verdicts_) {
        const auto bytes = std::as_bytes(std::span(fresh_probe_buffer));
        runtime::MemoryPool::Lease buffer = take_idle_memory(call.device, {bytes.size()});
        driver.upload(buffer->memory(), bytes.data(), {.row_bytes = bytes.size()}, {})->wait();
        verdicts_ = std::move(buffer);
    }
    arguments_.assign(call.arguments.begin(), call.arguments.end());
    arguments_.emplace(arguments_.begin() + std::ssize(call.kernel_interface.memory),
                       &verdicts_->memory());
    grid.awaited = true;
    hal::FencePtr kernel = driver.launch(call.program, arguments_, grid, call.after);
    try {
        if (has_passed(call.device, {.offset = word, .row_bytes = word}, kernel)) {
            return kernel;
        }
    } catch (const Error& error) {
        if (error.code() != ErrorCode::out_of_memory) {
            throw;
        }
        // A task that lacks memory is tried again, but this kernel has run, and must not run twice.
        base::fail(ErrorCode::device_failed, "checking a kernel's loops: {}", error.what());
    }
    verdicts_.reset();
    return nullptr;
}

hal::FencePtr LoopCheck::draw(const Call& call, std::span<hal::Memory* const> targets,
                              const hal::Viewport& viewport) {
    hal::Device& driver = call.device.driver();
    provide_texture_for(call.device, viewport);
    targets_.assign(targets.begin(), targets.end());
    targets_.front() = &verdicts_->memory();

    const auto block = std::get<std::span<const std::byte>>(call.arguments.back());
    last_argument_.assign(block.begin(), block.end());
    std::memcpy(&last_argument_[call.kernel_interface.loop_probe_word * sizeof probe_length],
                &probe_length, sizeof probe_length);
    arguments_.assign(call.arguments.begin(), call.arguments.end());
    arguments_.back() = std::span<const std::byte>(last_argument_);

    const std::uint64_t row_bytes = viewport.width * texture_.texel_bytes();
    const hal::Region drawn{
        .offset = viewport.y * texture_.row_bytes() + viewport.x * texture_.texel_bytes(),
        .row_bytes = row_bytes,
        .rows = static_cast<std::uint64_t>(viewport.height),
        .device_pitch = texture_.row_bytes(),
        .host_pitch = row_bytes};
    if (!has_passed(call.device, drawn,
                    driver.draw(call.program, arguments_, targets_, viewport, call.after))) {
        return nullptr;
    }
    return driver.draw(call.program, call.arguments, targets, viewport, call.after);
}

/// The verdicts are drawn in the pixels' own viewport, since a fragment's position decides what it
/// computes, and with which others it shares its budget of iterations.
void LoopCheck::provide_texture_for(runtime::Device& device, const hal::Viewport& viewport) {
    // With room to spare, one texture serves a viewport that moves or grows a little.
    const auto rounded_up = [](std::uint64_t edge) {
        constexpr std::uint64_t step = 256;
        return std::min(std::bit_ceil(edge), (edge + step - 1) / step * step);
    };
    const hal::Texture needed{std::max(texture_.width, rounded_up(viewport.x + viewport.width)),
                              std::max(texture_.height, rounded_up(viewport.y + viewport.height))};
    if (needed != texture_) {
        const std::uint64_t bytes = needed.row_bytes() * needed.height;
        verdicts_on_host_.reserve(bytes);
        verdicts_ = take_idle_memory(device, {bytes, needed});
        texture_ = needed;
    }
}

bool LoopCheck::has_passed(runtime::Device& device, const hal::Region& region,
                           const hal::FencePtr& kernel) {
    try {
        verdicts_on_host_.resize(region.rows * region.row_bytes);
        device.driver()
            .download(verdicts_on_host_.data(), verdicts_->memory(), region, {&kernel, 1})
            ->wait();
    } catch (...) {
        kernel->wait();  // The caller gets no fence, and may free the memory that the kernel uses.
        throw;
    }
    kernel->wait();
    return std::ranges::all_of(verdicts_on_host_, [](std::byte one) { return one == std::byte(); });
}

}  // namespace polyglaze::compute
