#include "api/placement.hpp"

#include "api/candidates.hpp"
#include "api/internals.hpp"
#include "base/fail.hpp"

namespace polyglaze::api {
namespace {

/// The application's objects cannot move, so they decide.
Placement place_at_surfaces(const std::vector<const image::DeviceSource*>& surfaces,
                            const RenderOptions& options) {
    const runtime::DevicePtr& device = surfaces.front()->device;
    const auto is_there = [&](const image::DeviceSource* surface) {
        return surface->device == device;
    };
    const bool is_allowed =
        options.devices.empty() || std::ranges::count(options.devices, Internals::wrap(device)) > 0;
    if (!is_allowed || !std::ranges::all_of(surfaces, is_there)) {
        base::fail(ErrorCode::invalid_argument,
                   "a surface on {} can be used only there; to take its pixels elsewhere, "
                   "render them to the device first",
                   device->title());
    }
    return {{.devices = {device}}, "it holds a surface", true};
}

}  // namespace

std::vector<const image::DeviceSource*> device_sources(const image::Node& root) {
    std::vector<const image::DeviceSource*> sources;
    for (const image::Node* node : image::inputs_first(root)) {
        if (const auto* source = std::get_if<image::DeviceSource>(&node->operation)) {
            sources.push_back(source);
        }
    }
    return sources;
}

bool needs_callers_thread(const image::Node& root, const RenderOptions& options) {
    const auto holds_source = [](const image::DeviceSource* source) {
        return source->device->info().needs_callers_thread;
    };
    const auto is_asked_for = [](const Device& device) {
        return Internals::of(device)->info().needs_callers_thread;
    };
    return std::ranges::any_of(device_sources(root), holds_source) ||
           std::ranges::any_of(options.devices, is_asked_for);
}

Placement place(const image::Node& root, const image::DeviceSource* destination,
                const RenderOptions& options) {
    const std::vector<const image::DeviceSource*> sources = device_sources(root);
    std::vector<const image::DeviceSource*> surfaces = sources;
    std::erase_if(surfaces, [](const image::DeviceSource* source) { return !source->lent; });
    if (destination != nullptr) {
        surfaces.push_back(destination);
    }
    if (!surfaces.empty()) {
        return place_at_surfaces(surfaces, options);
    }
    if (!options.devices.empty()) {
        return {candidates_among(options.devices, options.policy), "asked for"};
    }
    if (!sources.empty()) {
        const image::DeviceSource& first = *sources.front();
        return {
            first.may_be_replaced ? best_able(first.device) : runtime::Candidates{{first.device}},
            "it holds an input"};
    }
    if (const auto selected = candidates_from_environment(options.policy)) {
        return {*selected, "chosen by POLYGLAZE_DEVICE"};
    }
    return {best_able(), "the best that can do the work"};
}

}  // namespace polyglaze::api
