#include "compute/loop_check.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <string>

#include "base/fail.hpp"
#include "hal/lent_queue.hpp"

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

/// The word of the probe's buffer that holds the verdict.
constexpr hal::Region verdict_word{.offset = sizeof probe_length, .row_bytes = sizeof probe_length};

hal::FencePtr reset_probe_buffer(hal::Device& driver, hal::Memory& buffer) {
    const auto bytes = std::as_bytes(std::span(fresh_probe_buffer));
    return driver.upload(buffer, bytes.data(), {.row_bytes = bytes.size()}, {});
}

hal::Region region_of(const hal::Viewport& viewport, const hal::Texture& texture) {
    const std::uint64_t row_bytes = viewport.width * texture.texel_bytes();
    return {.offset = viewport.y * texture.row_bytes() + viewport.x * texture.texel_bytes(),
            .row_bytes = row_bytes,
            .rows = static_cast<std::uint64_t>(viewport.height),
            .device_pitch = texture.row_bytes(),
            .host_pitch = row_bytes};
}

/// For the check that follows a kernel. A task that lacks memory is tried again, but the kernel has
/// been queued, and must not run twice.
template <class Check>
auto without_retry(const Check& check) {
    try {
        return check();
    } catch (const Error& error) {
        if (error.code() != ErrorCode::out_of_memory) {
            throw;
        }
        base::fail(ErrorCode::device_failed, "checking a kernel's loops: {}", error.what());
    }
}

std::string cut_short_message(const LoopCheck::Call& call) {
    return fmt::format(
        "{}: the driver has cut its loops short, since it allows only {} loop "
        "iterations in all; use another device, such as 'native'",
        call.name, call.device.info().max_loop_iterations);
}

std::string deferred_message(const LoopCheck::Call& call) {
    return "work that was submitted earlier has given a wrong result: " + cut_short_message(call);
}

}  // namespace

hal::FencePtr LoopCheck::launch(const Call& call, hal::Grid grid) {
    hal::Device& driver = call.device.driver();
    if (hal::LentQueue* const queue = hal::held_up_queue_of(driver)) {
        const std::unique_ptr<hal::Memory> verdict = driver.allocate(sizeof fresh_probe_buffer);
        runtime::Fences after(call.after.begin(), call.after.end());
        after.push_back(reset_probe_buffer(driver, *verdict));
        const hal::FencePtr kernel = launch_with_verdict(call, grid, *verdict, after);
        return without_retry([&] {
            return queue->require_zeros(*verdict, verdict_word, deferred_message(call),
                                        {&kernel, 1});
        });
    }
    if (!verdicts_) {
        runtime::MemoryPool::Lease buffer =
            take_idle_memory(call.device, {sizeof fresh_probe_buffer});
        reset_probe_buffer(driver, buffer->memory())->wait();
        verdicts_ = std::move(buffer);
    }
    grid.awaited = true;
    hal::FencePtr kernel = launch_with_verdict(call, grid, verdicts_->memory(), call.after);
    if (without_retry([&] { return has_passed(call.device, verdict_word, kernel); })) {
        return kernel;
    }
    verdicts_.reset();
    throw Error(ErrorCode::device_failed, cut_short_message(call));
}

hal::FencePtr LoopCheck::draw(const Call& call, std::span<hal::Memory* const> targets,
                              const hal::Viewport& viewport) {
    hal::Device& driver = call.device.driver();
    if (hal::LentQueue* const queue = hal::held_up_queue_of(driver)) {
        const hal::Texture texture{static_cast<std::uint64_t>(viewport.x + viewport.width),
                                   static_cast<std::uint64_t>(viewport.y + viewport.height)};
        const std::unique_ptr<hal::Memory> verdicts = driver.allocate_texture(texture);
        const hal::FencePtr drawn = draw_verdicts(call, targets, viewport, *verdicts);
        const hal::FencePtr checked = queue->require_zeros(*verdicts, region_of(viewport, texture),
                                                           deferred_message(call), {&drawn, 1});
        return driver.draw(call.program, call.arguments, targets, viewport, {&checked, 1});
    }
    provide_texture_for(call.device, viewport);
    const hal::FencePtr drawn = draw_verdicts(call, targets, viewport, verdicts_->memory());
    if (!has_passed(call.device, region_of(viewport, texture_), drawn)) {
        throw Error(ErrorCode::device_failed, cut_short_message(call));
    }
    return driver.draw(call.program, call.arguments, targets, viewport, call.after);
}

hal::FencePtr LoopCheck::launch_with_verdict(const Call& call, const hal::Grid& grid,
                                             hal::Memory& verdict, hal::After after) {
    arguments_.assign(call.arguments.begin(), call.arguments.end());
    arguments_.emplace(arguments_.begin() + std::ssize(call.kernel_interface.memory), &verdict);
    return call.device.driver().launch(call.program, arguments_, grid, after);
}

hal::FencePtr LoopCheck::draw_verdicts(const Call& call, std::span<hal::Memory* const> targets,
                                       const hal::Viewport& viewport, hal::Memory& verdicts) {
    targets_.assign(targets.begin(), targets.end());
    targets_.front() = &verdicts;

    const auto block = std::get<std::span<const std::byte>>(call.arguments.back());
    last_argument_.assign(block.begin(), block.end());
    std::memcpy(&last_argument_[call.kernel_interface.loop_probe_word * sizeof probe_length],
                &probe_length, sizeof probe_length);
    arguments_.assign(call.arguments.begin(), call.arguments.end());
    arguments_.back() = std::span<const std::byte>(last_argument_);
    return call.device.driver().draw(call.program, arguments_, targets_, viewport, call.after);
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
