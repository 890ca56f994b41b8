#include "image/render/placement.hpp"

#include <algorithm>
#include <iterator>

#include "base/fail.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

/// The application's objects cannot move to another device, so the render runs where they are.
Placement at_surfaces(const std::vector<const DeviceSource*>& surfaces,
                      const RenderSettings& settings) {
    const runtime::DevicePtr& device = surfaces.front()->device;
    const auto is_there = [&](const DeviceSource* surface) { return surface->device == device; };
    const bool is_allowed =
        settings.named_devices.empty() || std::ranges::count(settings.named_devices, device) > 0;
    if (!is_allowed || !std::ranges::all_of(surfaces, is_there)) {
        base::fail(ErrorCode::invalid_argument,
                   "a surface on {} can be used only there; to take its pixels elsewhere, "
                   "render them to the device first",
                   device->title());
    }
    return {.candidates = {.devices = {device}},
            .reason = "it holds a surface",
            .must_end = !std::ranges::all_of(surfaces, &DeviceSource::is_in_applications_queue),
            .uses_user_queue = std::ranges::any_of(surfaces, &DeviceSource::has_user_queue)};
}

bool is_host_device(const runtime::DevicePtr& device) {
    return device->info().is_host;
}

/// A render does not fall back from the host's own device to other drivers of the same CPU. Those
/// can do nothing more, and may end the process when memory is short.
runtime::Candidates without_other_cpus(runtime::Candidates candidates) {
    if (std::ranges::all_of(candidates.devices, is_host_device)) {
        candidates.fallback_devices = nullptr;
    }
    if (!candidates.fallback_devices) {
        return candidates;
    }
    candidates.fallback_devices = [has_host =
                                       std::ranges::any_of(candidates.devices, is_host_device),
                                   list = std::move(candidates.fallback_devices)] {
        std::vector<runtime::DevicePtr> devices = list();
        if (has_host || std::ranges::any_of(devices, is_host_device)) {
            std::erase_if(devices, [](const runtime::DevicePtr& device) {
                return device->info().kind == DeviceKind::cpu && !is_host_device(device);
            });
        }
        return devices;
    };
    return candidates;
}

Placement on_any_of(runtime::Candidates candidates, std::string_view reason) {
    return {without_other_cpus(std::move(candidates)), reason};
}

}  // namespace

std::vector<const DeviceSource*> device_sources(const Node& root) {
    std::vector<const DeviceSource*> sources;
    for (const Node* node : inputs_first(root)) {
        if (const auto* source = std::get_if<DeviceSource>(&node->operation)) {
            sources.push_back(source);
        }
    }
    return sources;
}

bool needs_callers_thread(const Node& root, const std::vector<runtime::DevicePtr>& named_devices) {
    const auto needs_it = [](const runtime::DevicePtr& device) {
        return device->info().needs_callers_thread;
    };
    return std::ranges::any_of(device_sources(root), needs_it, &DeviceSource::device) ||
           std::ranges::any_of(named_devices, needs_it);
}

Placement choose_devices(const Node& root, const DeviceSource* destination,
                         const RenderSettings& settings) {
    return choose_devices(device_sources(root), destination, settings);
}

Placement choose_devices(std::span<const DeviceSource* const> sources,
                         const DeviceSource* destination, const RenderSettings& settings) {
    std::vector<const DeviceSource*> surfaces;
    std::ranges::copy_if(sources, std::back_inserter(surfaces),
                         [](const DeviceSource* source) { return source->external.has_value(); });
    if (destination != nullptr) {
        surfaces.push_back(destination);
    }
    if (!surfaces.empty()) {
        return at_surfaces(surfaces, settings);
    }
    if (!settings.named_devices.empty()) {
        return on_any_of(settings.named_candidates, "asked for");
    }
    if (const auto selected =
            settings.from_environment ? settings.from_environment() : std::nullopt) {
        return on_any_of(*selected, "chosen by POLYGLAZE_DEVICE");
    }
    if (!sources.empty()) {
        const DeviceSource& first = *sources.front();
        return on_any_of(first.may_be_replaced ? runtime::best_or_fallback(first.device)
                                               : runtime::Candidates{{first.device}},
                         "it holds an input");
    }
    return on_any_of(runtime::best_or_fallback(), "the best that can do the work");
}

}  // namespace polyglaze::image
