#include "api/candidates.hpp"

#include <algorithm>

#include "api/internals.hpp"
#include "os/environment.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::api {

runtime::Candidates candidates_among(std::span<const Device> devices, Policy policy) {
    using Chosen = Internals::Chosen;
    const runtime::DevicePtr& first = Internals::of(devices.front());
    if (devices.size() == 1 && Internals::how_chosen(devices.front()) == Chosen::automatically) {
        return best_able(first);
    }
    runtime::Candidates candidates{.policy = policy};
    candidates.devices.push_back(first);
    // Work is shared out by other threads, and a lent GL context cannot be reached from those.
    if (first->info().needs_callers_thread) {
        return candidates;
    }
    std::vector<runtime::DevicePtr> twins;
    for (const Device& handle : devices.subspan(1)) {
        const runtime::DevicePtr& device = Internals::of(handle);
        const auto is_twin = [&](const runtime::DevicePtr& earlier) {
            return runtime::is_same_hardware(earlier->info(), device->info());
        };
        if (device->info().needs_callers_thread ||
            std::ranges::count(candidates.devices, device) > 0) {
            continue;
        }
        const bool is_named = Internals::how_chosen(handle) == Chosen::by_name;
        if (is_named || std::ranges::none_of(candidates.devices, is_twin)) {
            candidates.devices.push_back(device);
        } else {
            twins.push_back(device);
        }
    }
    if (!twins.empty()) {
        candidates.fallback_devices = [twins = std::move(twins)] { return twins; };
    }
    return candidates;
}

std::optional<runtime::Candidates> candidates_from_environment(Policy policy) {
    if (const auto selection = os::environment("POLYGLAZE_DEVICE")) {
        return candidates_among(Device::select(*selection), policy);
    }
    return std::nullopt;
}

runtime::Candidates best_able(runtime::DevicePtr first) {
    return {.devices = {first ? std::move(first) : runtime::devices().find("auto")},
            .fallback_devices = [] { return runtime::devices().all(); }};
}

}  // namespace polyglaze::api
