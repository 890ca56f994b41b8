#include "image/plan/memory_budget.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace polyglaze::image {
namespace {

bool is_ours_and_whole(const Slot& slot) {
    return slot.whole && !slot.is_lent;
}

/// A source is counted where it came from, but may have to move here.
std::uint64_t whole_bytes(const Slot& slot) {
    return is_ours_and_whole(slot) && !slot.is_source ? block_bytes(slot, slot.node->size) : 0;
}

/// The moment at which whole images take most.
struct Peak {
    std::uint64_t bytes = 0;
    const Slot* newest = nullptr;
};

Peak peak_of_wholes(const Plan& plan) {
    BySlot<std::vector<std::size_t>> last_needed = last_needs(plan);
    Peak peak;
    std::uint64_t live = 0;
    for (const Pass& pass : plan.passes) {
        live += whole_bytes(plan.slots[pass.output]);
        if (live > peak.bytes) {
            peak = {live, &plan.slots[pass.output]};
        }
        for (const std::size_t slot : last_needed[pass.output]) {
            live -= whole_bytes(plan.slots[slot]);
        }
    }
    return peak;
}

/// Null if each fits one buffer.
const Slot* too_large_to_be_whole(const Plan& plan, const hal::Description& device) {
    const auto found = std::ranges::find_if(plan.slots, [&](const Slot& slot) {
        return is_ours_and_whole(slot) && !fits_one_buffer(slot, slot.node->size, device);
    });
    return found == plan.slots.end() ? nullptr : &*found;
}

}  // namespace

std::uint64_t block_bytes(const Slot& slot, const Size& size) {
    return runtime::MemoryPool::size_class(slot.packing.bytes(size));
}

bool fits_one_buffer(const Slot& slot, const Size& size, const hal::Description& device) {
    const auto longest_edge = static_cast<std::uint64_t>(
        std::max(size.width * slot.packing.texels_per_pixel(), size.height));
    return size.pixels() <= max_pixels_in_buffer &&
           slot.packing.bytes(size) <= device.limits.max_allocation &&
           (slot.packing.storage == Storage::buffer ||
            longest_edge <= device.limits.max_texture_edge);
}

std::string describe_largest_buffer(const hal::Description& device) {
    const std::string bytes = base::describe_bytes(device.limits.max_allocation);
    if (device.has_buffers) {
        return fmt::format("one buffer holds {} or {} pixels", bytes, max_pixels_in_buffer);
    }
    const char* note =
        device.has_textures_of(SampleType::f32) ? "" : ", where each float takes a texel";
    return fmt::format("one texture holds {} or {} texels each way{}", bytes,
                       device.limits.max_texture_edge, note);
}

/// Slots are numbered in the order in which their passes run.
BySlot<std::vector<std::size_t>> last_needs(const Plan& plan) {
    std::vector<std::size_t> last_phase(plan.slots.size());  // That needs each, by its output.
    BySlot<std::vector<std::size_t>> needs;
    for (std::size_t index = plan.passes.size(); index-- > 0;) {
        const Pass& pass = plan.passes[index];
        const Slot& output = plan.slots[pass.output];
        if (output.ends_phase() && !output.is_result) {
            needs[std::max(last_phase[pass.output], pass.output)].push_back(pass.output);
        }
        const std::size_t phase = output.ends_phase() ? pass.output : last_phase[pass.output];
        for (const Pass::Input& input : pass.inputs) {
            last_phase[input.slot] = std::max(last_phase[input.slot], phase);
        }
    }
    return needs;
}

bool wholes_fit(const Plan& plan, const hal::Description& device, std::uint64_t memory) {
    return too_large_to_be_whole(plan, device) == nullptr &&
           peak_of_wholes(plan).bytes <= memory - memory / 8;
}

std::uint64_t memory_for_tiles(const Plan& plan, const hal::Description& device,
                               std::uint64_t limit) {
    const Peak peak = peak_of_wholes(plan);
    const Slot* const too_large = too_large_to_be_whole(plan, device);
    if (too_large == nullptr && peak.bytes <= limit) {
        return limit - peak.bytes;
    }
    const Slot& slot = too_large != nullptr ? *too_large : *peak.newest;
    const std::uint64_t others = too_large != nullptr ? 0 : peak.bytes - whole_bytes(slot);
    const Size& size = slot.node->size;
    base::fail(ErrorCode::limit_exceeded,
               "an image of {}x{} ({}, {}) must be whole on the device, to stay there or for a "
               "filter that has no reach; the memory limit leaves {}, and {}",
               size.width, size.height, describe(slot.packing),
               base::describe_bytes(slot.packing.bytes(size)),
               base::describe_bytes(limit - std::min(limit, others)),
               describe_largest_buffer(device));
}

}  // namespace polyglaze::image
