#include "image/render/render_devices.hpp"

#include <algorithm>
#include <utility>

#include "image/io/callback_exception.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

/// Keeps the first device. The others become fallbacks, in case it declines.
runtime::Candidates just_one_of(runtime::Candidates all) {
    return {.devices = {all.devices.front()}, .fallback_devices = [all] {
                std::vector<runtime::DevicePtr> rest = all.devices;
                if (all.fallback_devices) {
                    std::ranges::copy(all.fallback_devices(), std::back_inserter(rest));
                }
                return rest;
            }};
}

/// How many devices will work from the start.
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

RenderDevices::RenderDevices(const RenderRequest& request, runtime::Candidates candidates,
                             const RenderSettings& settings)
    : memory_limit_(settings.request.memory_limit) {
    if (candidates.devices.size() > 1 && !request.can_be_shared_by(candidates.devices)) {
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
    runtime::DeviceGroup::WaitOptions waiting{.stop = settings.stop};
    waiting.is_quick = [&](const runtime::DevicePtr& device) {
        // Devices that share the render plan for smaller tiles.
        return is_quick(request, *device, candidates.devices.size() == 1);
    };
    if (settings.poll) {
        waiting.poll = [&] { run_callback(settings.poll); };
    }
    // Measured speeds matter only where there is a choice of devices.
    const base::Digest kind = candidates.devices.size() > 1 ? request.kind() : base::Digest{};
    group_ = runtime::scheduler().make_device_group(candidates, kind,
                                                    runner_maker(request, candidates), waiting);
}

/// Whether the device can get ready without a compiler. Planning is a third of what a warm render
/// costs the host, so the plan is kept for the runner.
bool RenderDevices::is_quick(const RenderRequest& request, runtime::Device& device,
                             bool keeps_plan) {
    try {
        RenderRequest::DevicePlan planned = request.plan_for(device);
        const bool is_built = is_compiled(request, planned, device);
        if (keeps_plan) {
            const std::scoped_lock lock(runners_->mutex);
            runners_->plans.insert_or_assign(&device, std::move(planned));
        }
        return is_built;
    } catch (const Error&) {
        return true;  // The device will decline at once, for the same reason.
    }
}

RenderRequest::DevicePlan RenderDevices::Runners::take_plan(const RenderRequest& request,
                                                            runtime::Device& device) {
    std::unique_lock lock(mutex);
    auto kept = plans.extract(&device);
    lock.unlock();
    return kept ? std::move(kept.mapped()) : request.plan_for(device);
}

runtime::DeviceGroup::Prepare RenderDevices::runner_maker(RenderRequest request,
                                                          const runtime::Candidates& candidates) {
    if (candidates.devices.size() > 1) {
        request.share_among(peers_among(candidates));
    }
    return [request = std::move(request),
            owner = std::weak_ptr(runners_)](const runtime::DevicePtr& device) {
        const auto plan = [&] {
            const std::shared_ptr<Runners> runners = owner.lock();
            return runners ? runners->take_plan(request, *device) : request.plan_for(*device);
        };
        try {
            auto runner = std::make_unique<TileRunner>(request, plan(), device);
            if (const std::shared_ptr<Runners> runners = owner.lock()) {
                const std::scoped_lock lock(runners->mutex);
                runners->by_device[device.get()] = std::move(runner);
            }
        } catch (const Error& error) {
            throw error_on(*device, error);
        }
    };
}

void RenderDevices::reserve(const std::vector<runtime::DevicePtr>& devices) {
    for (const runtime::DevicePtr& device : devices) {
        if (std::ranges::count(devices_, device) > 0) {
            continue;
        }
        devices_.push_back(device);
        uses_.emplace_back(*device);
        if (memory_limit_ != 0) {
            growth_limits_.emplace_back(device->device_memory(), memory_limit_);
        }
    }
}

TileRunner* RenderDevices::runner(std::size_t member) const {
    const std::scoped_lock lock(runners_->mutex);
    const auto found = runners_->by_device.find(group_->device(member).get());
    return found == runners_->by_device.end() ? nullptr : found->second.get();
}

}  // namespace polyglaze::image
