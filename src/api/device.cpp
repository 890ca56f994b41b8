#include "polyglaze/device.hpp"

#include "api/internals.hpp"
#include "runtime/process.hpp"

namespace polyglaze {

Device::Device(std::shared_ptr<runtime::Device> device) : device_(std::move(device)) {}

std::vector<Device> Device::all() {
    return Internals::wrap(runtime::devices().all());
}

std::vector<UnusableDriver> Device::unusable_drivers() {
    return runtime::devices().unusable();
}

Device Device::find(std::string_view selector) {
    return Device(runtime::devices().find(selector));
}

std::vector<Device> Device::select(std::string_view selection) {
    return Internals::wrap(runtime::devices().select(selection));
}

void Device::release() const {
    device_->close(runtime::Device::Closing::release);
}

void Device::report_lost() const {
    device_->close(runtime::Device::Closing::loss);
}

const DeviceInfo& Device::info() const noexcept {
    return device_->info();
}

}  // namespace polyglaze
