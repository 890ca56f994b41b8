#include "image/render/render_devices.hpp"

#include <algorithm>
#include <utility>

#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

/// The first device, and the rest only should it decline.
runtime::Candidates just_one_of(runtime::Candidates all) {
    return {.devices = {all.devices.front()}, .fallback_devices = [all] {
                std::vector<runtime::DevicePtr> rest = all.devices;
                if (all.fallback_devices) {
                    std::ranges::copy(all.fallback_devices(), std::back_inserter(rest));
                }
                return rest;
            }};
}

/// How many will work from the start.
std::size_t peers_among(const runtime::Candidates& candidates) {
    if (candidates.policy != Policy::balanced) {
        return candidates.devices.size();
    }
    const auto rank = [](const runtime::DevicePtr& device) {
        return runtime::speed_rank(device->info());
    };
    const int best = rank(std::ranges::min(candidates.devices, {}, rank));
    return std::ranges::count(candidates.devices, best, rank);
}

}  // namespace

RenderDevices::RenderDevices(const RenderRequest& brief, runtime::Candidates candidates,
                             std::uint64_t memory_limit)
    : memory_limit_(memory_limit) {
    if (candidates.devices.size() > 1 && !brief.can_be_shared_by(candidates.devices)) {
        candidates = just_one_of(std::move(candidates));
    }
    reserve(candidates.devices);
    if (candidates.fallback_devices) {
        candidates.fallback_devices = [this, list = std::move(candidates.fallback_devices)] {
            std::vector<runtime::DevicePtr> devices = list();
            reserve(devices);
            return devices;
        };
    }
    auto prepare = [brief, peers = peers_among(candidates),
                    weak_roster = std::weak_ptr(roster_)](const runtime::DevicePtr& device) {
        try {
            auto runner = std::make_unique<TileRunner>(brief, device, peers);
            if (const std::shared_ptr<Roster> roster = weak_roster.lock()) {
                const std::scoped_lock lock(roster->mutex);
                roster->runners[device.get()] = std::move(runner);
            }
        } catch (const Error& error) {
            throw error_on(*device, error);
        }
    };
    // ThroughputModel matter only where there is a choice.
    const base::Digest kind = candidates.devices.size() > 1 ? brief.kind() : base::Digest{};
    team_ = runtime::scheduler().make_device_group(candidates, kind, std::move(prepare));
}

void RenderDevices::reserve(const std::vector<runtime::DevicePtr>& devices) {
    for (const runtime::DevicePtr& device : devices) {
        if (std::ranges::count(devices_, device) > 0) {
            continue;
        }
        devices_.push_back(device);
        uses_.emplace_back(*device);
        if (memory_limit_ != 0) {
            ceilings_.emplace_back(device->device_memory(), memory_limit_);
        }
    }
}

TileRunner* RenderDevices::runner(std::size_t member) const {
    const std::scoped_lock lock(roster_->mutex);
    const auto found = roster_->runners.find(team_->device(member).get());
    return found == roster_->runners.end() ? nullptr : found->second.get();
}

}  // namespace polyglaze::image
