#include "api/candidates.hpp"

#include <algorithm>

#include "api/internals.hpp"
#include "runtime/devices/process.hpp"
#include "runtime/devices/selection.hpp"

namespace polyglaze::api {

runtime::Candidates candidates_among(std::span<const Device> devices, Policy policy) {
    using Chosen = Internals::Chosen;
    const runtime::DevicePtr& first = Internals::of(devices.front());
    if (devices.size() == 1 && Internals::how_chosen(devices.front()) == Chosen::automatically) {
        return runtime::best_or_fallback(first);
    }
    runtime::Candidates candidates{.policy = policy};
    candidates.devices.push_back(first);
    // Shared work is issued by worker threads, which cannot use an adopted GL context.
    if (first->info().needs_callers_thread) {
        return candidates;
    }
    std::vector<runtime::DevicePtr> same_hardware;
    for (const Device& handle : devices.subspan(1)) {
        const runtime::DevicePtr& device = Internals::of(handle);
        const auto is_same_card = [&](const runtime::DevicePtr& earlier) {
            return runtime::is_same_hardware(earlier->info(), device->info());
        };
        if (device->info().needs_callers_thread ||
            std::ranges::count(candidates.devices, device) > 0) {
            continue;
        }
        const Chosen chosen = Internals::how_chosen(handle);
        const bool is_named = chosen == Chosen::by_name || chosen == Chosen::by_hardware;
        if (is_named || std::ranges::none_of(candidates.devices, is_same_card)) {
            candidates.devices.push_back(device);
        } else {
            same_hardware.push_back(device);
        }
    }
    if (!same_hardware.empty()) {
        candidates.fallback_devices = [same_hardware = std::move(same_hardware)] {
            return same_hardware;
        };
    }
    return candidates;
}

std::vector<Device> devices_from_environment() {
    using Kind = runtime::Selection::Kind;
    using Chosen = Internals::Chosen;
    const auto selection = runtime::selection_from_environment(runtime::devices());
    if (!selection || selection->kind == Kind::automatic) {
        return {};
    }
    const Chosen named = selection->names_an_api ? Chosen::by_name : Chosen::by_hardware;
    return Internals::wrap(selection->devices,
                           selection->kind == Kind::all ? Chosen::with_all : named);
}

std::optional<runtime::Candidates> candidates_from_environment(Policy policy) {
    const std::vector<Device> devices = devices_from_environment();
    return devices.empty() ? std::nullopt : std::optional(candidates_among(devices, policy));
}

}  // namespace polyglaze::api
