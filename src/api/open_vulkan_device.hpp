#pragma once

#include <utility>

#include "base/fail.hpp"
#include "drivers/vulkan/driver.hpp"
#include "runtime/devices/device.hpp"

namespace polyglaze::api {

/// Keeps a Vulkan device open.
class OpenVulkanDevice {
public:
    explicit OpenVulkanDevice(runtime::DevicePtr device)
        : device_(required(std::move(device))), use_(*device_) {}

    hal::Device& driver() const { return device_->driver(); }

    /// For a call that takes its place behind all the work that the device has been given. Some of
    /// that may still be on its way, on the runtime's threads.
    hal::Device& driver_after_tasks() const {
        device_->wait_for_tasks();
        return driver();
    }

private:
    static runtime::DevicePtr required(runtime::DevicePtr device) {
        if (device->info().api != vulkan::api_name) {
            base::fail(ErrorCode::invalid_argument, "{} is not a Vulkan device", device->title());
        }
        return device;
    }

    runtime::DevicePtr device_;
    runtime::Device::Use use_;
};

}  // namespace polyglaze::api
