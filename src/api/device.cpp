#include "polyglaze/device.hpp"

#include "api/internals.hpp"
#include "base/text.hpp"
#include "drivers/native/driver.hpp"
#include "runtime/devices/process.hpp"
#include "runtime/devices/selection.hpp"

namespace polyglaze {

Device::Device(std::shared_ptr<runtime::Device> device, Chosen chosen)
    : device_(std::move(device)), chosen_(chosen) {}

std::vector<Device> Device::all() {
    return Internals::wrap(runtime::devices().all(), Chosen::with_all);
}

std::vector<UnusableDriver> Device::unusable_drivers() {
    return runtime::devices().unusable();
}

Device Device::find(std::string_view selector) {
    const bool is_auto = base::lower_case(base::trim(selector)) == "auto";
    const Chosen named = runtime::names_an_api(selector) ? Chosen::by_name : Chosen::by_hardware;
    return Device(runtime::devices().find(selector), is_auto ? Chosen::automatically : named);
}

std::vector<Device> Device::select(std::string_view selection) {
    const std::string word = base::lower_case(base::trim(selection));
    Chosen chosen = runtime::names_an_api(selection) ? Chosen::by_name : Chosen::by_hardware;
    if (word == "all") {
        chosen = Chosen::with_all;
    } else if (word == "auto") {
        chosen = Chosen::automatically;
    }
    return Internals::wrap(runtime::devices().select(selection), chosen);
}

void Device::set_probing(Probing probing) noexcept {
    runtime::set_probing(probing);
}

void Device::set_threads(unsigned count) {
    native::set_threads(count);
}

void Device::set_memory_limit(std::uint64_t bytes) const {
    device_->set_memory_limit(bytes);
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
