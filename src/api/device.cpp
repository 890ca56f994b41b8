#include "polyglaze/device.hpp"

#include "api/internals.hpp"
#include "runtime/process.hpp"

namespace polyglaze {
namespace {

std::vector<Device> wrap_all(const std::vector<runtime::DevicePtr>& devices) {
    std::vector<Device> handles;
    handles.reserve(devices.size());
    for (const runtime::DevicePtr& device : devices) {
        handles.push_back(Internals::wrap(device));
    }
    return handles;
}

}  // namespace

Device::Device(std::shared_ptr<runtime::Device> device) : device_(std::move(device)) {}

std::vector<Device> Device::all() {
    return wrap_all(runtime::devices().all());
}

std::vector<UnusableDriver> Device::unusable_drivers() {
    return runtime::devices().unusable();
}

Device Device::find(std::string_view selector) {
    return Device(runtime::devices().find(selector));
}

std::vector<Device> Device::select(std::string_view selection) {
    return wrap_all(runtime::devices().select(selection));
}

const DeviceInfo& Device::info() const noexcept {
    return device_->info();
}

}  // namespace polyglaze
