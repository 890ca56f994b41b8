#include "api/failover.hpp"

#include <algorithm>
#include <utility>

#include "api/internals.hpp"
#include "api/placement.hpp"
#include "base/text.hpp"
#include "image/io/callback_exception.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::api {
namespace {

using Devices = std::vector<runtime::DevicePtr>;

Devices without(Devices devices, const std::vector<runtime::Fault>& faults) {
    std::erase_if(devices, [&](const runtime::DevicePtr& device) {
        return std::ranges::count(faults, device, &runtime::Fault::device) > 0;
    });
    return devices;
}

}  // namespace

Failover::Failover(const image::RenderRequest& brief, runtime::Candidates candidates,
                   const RenderOptions& options)
    : brief_(brief), candidates_(std::move(candidates)), options_(options) {}

bool Failover::has_reserves() const {
    return candidates_.devices.size() > 1 || candidates_.fallback_devices;
}

std::optional<runtime::Candidates> Failover::survivors() const {
    runtime::Candidates left{without(candidates_.devices, faults_), candidates_.policy};
    if (candidates_.fallback_devices) {
        left.fallback_devices = [list = candidates_.fallback_devices, faults = faults_] {
            return without(list(), faults);
        };
    }
    if (left.devices.empty() && left.fallback_devices) {
        left.devices = left.fallback_devices();
        left.devices.resize(std::min<std::size_t>(left.devices.size(), 1));
    }
    return left.devices.empty() ? std::nullopt : std::optional(std::move(left));
}

/// If an input is lost, every other device would only seem to fail too.
void Failover::rescue_sources() const {
    for (const image::DeviceSource* source : device_sources(brief_.root())) {
        try {
            const runtime::HostAccess reading(runtime::scheduler(), {source->buffer});
        } catch (const Error& error) {
            base::fail(ErrorCode::device_lost, "an input on {} is lost: {}",
                       source->device->title(), error.what());
        }
    }
}

void Failover::give_up(const char* afterwards) const {
    const runtime::Fault& first = faults_.front();
    if (afterwards == nullptr) {
        throw Error(first.code(), first.what());
    }
    base::fail(first.code(), "{}; and then {}", first.what(), afterwards);
}

std::unique_ptr<image::RenderDevices> Failover::next_crew() {
    if (faults_.empty()) {
        return std::make_unique<image::RenderDevices>(brief_, candidates_, options_.memory_limit);
    }
    std::optional<runtime::Candidates> left = survivors();
    if (!left) {
        give_up(faults_.size() > 1 ? faults_.back().what() : nullptr);
    }
    rescue_sources();
    try {
        return std::make_unique<image::RenderDevices>(brief_, std::move(*left),
                                                      options_.memory_limit);
    } catch (const Error& error) {
        give_up(error.what());
    }
}

void Failover::note(const runtime::Fault& fault) {
    // One that does no more work can fail again only as the holder of an input.
    if (std::ranges::count(faults_, fault.device(), &runtime::Fault::device) > 0) {
        base::fail(ErrorCode::device_lost, "an input is lost {}", fault.what());
    }
    faults_.push_back(fault);
    base::append_line(explanation_, "failed: {}", fault.what());
}

void Failover::announce(const image::RenderDevices& crew) {
    for (const runtime::Fault& fault : crew.team()->faults()) {
        if (std::ranges::count(faults_, fault.device(), &runtime::Fault::device) == 0) {
            faults_.push_back(fault);
        }
    }
    for (; announced_ < faults_.size() && options_.on_failover; ++announced_) {
        const runtime::Fault& fault = faults_[announced_];
        image::shielded([&] { options_.on_failover(Internals::wrap(fault.device()), fault); });
    }
}

}  // namespace polyglaze::api
