#include "image/render/failover.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "image/io/callback_exception.hpp"
#include "image/render/placement.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze::image {
namespace {

using Devices = std::vector<runtime::DevicePtr>;

/// A system gives up on a GPU that is reset several times in a row.
constexpr int max_retries = 2;

Devices without(Devices devices, const std::vector<runtime::Fault>& faults) {
    std::erase_if(devices, [&](const runtime::DevicePtr& device) {
        return std::ranges::count(faults, device, &runtime::Fault::device) > 0;
    });
    return devices;
}

}  // namespace

Failover::Failover(const RenderRequest& request, runtime::Candidates candidates,
                   const RenderSettings& settings)
    : request_(request), candidates_(std::move(candidates)), settings_(settings) {}

bool Failover::has_fallback() const {
    return candidates_.devices.size() > 1 || candidates_.fallback_devices;
}

std::optional<runtime::Candidates> Failover::remaining_candidates() const {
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

/// Raises `device_lost` if an input was lost with its device. Without this check, every other
/// device would fail on that input in turn, and be blamed for it.
void Failover::bring_sources_to_host() const {
    for (const DeviceSource* source : device_sources(request_.root())) {
        try {
            const runtime::HostAccess reading(runtime::scheduler(), {source->buffer});
        } catch (const Error& error) {
            base::fail(ErrorCode::device_lost, "an input on {} is lost: {}",
                       source->device->title(), error.what());
        }
    }
}

void Failover::give_up(const char* later_error) const {
    const runtime::Fault& first = faults_.front();
    if (later_error == nullptr) {
        throw Error(first.code(), first.what());
    }
    base::fail(first.code(), "{}; and then {}", first.what(), later_error);
}

std::unique_ptr<RenderDevices> Failover::next_devices() {
    if (faults_.empty()) {
        return std::make_unique<RenderDevices>(request_, candidates_, settings_);
    }
    std::optional<runtime::Candidates> left = remaining_candidates();
    if (!left) {
        give_up(faults_.size() > 1 ? faults_.back().what() : nullptr);
    }
    bring_sources_to_host();
    try {
        return std::make_unique<RenderDevices>(request_, std::move(*left), settings_);
    } catch (const Error& error) {
        give_up(error.what());
    }
}

void Failover::record(const runtime::Fault& fault) {
    // This device is already excluded, so a second fault means that an input stored on it is lost.
    if (std::ranges::count(faults_, fault.device(), &runtime::Fault::device) > 0) {
        base::fail(ErrorCode::device_lost, "an input is lost {}", fault.what());
    }
    faults_.push_back(fault);
    base::append_line(explanation_, "failed: {}", fault.what());
}

bool Failover::grant_retry(const runtime::Fault& time_out) {
    if (retries_ == max_retries) {
        return false;
    }
    ++retries_;
    base::append_line(explanation_, "tried again with smaller tiles: {}", time_out.what());
    return true;
}

void Failover::notify(const RenderDevices& devices) {
    for (const runtime::Fault& fault : devices.group()->faults()) {
        if (std::ranges::count(faults_, fault.device(), &runtime::Fault::device) == 0) {
            faults_.push_back(fault);
        }
    }
    for (; notified_ < faults_.size() && settings_.on_failover; ++notified_) {
        const runtime::Fault& fault = faults_[notified_];
        run_callback([&] { settings_.on_failover(fault.device(), fault); });
    }
}

}  // namespace polyglaze::image
