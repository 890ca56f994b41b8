#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "polyglaze/device.hpp"

namespace polyglaze::image::test {

/// Chooses as the device suite does, whose harness cannot be linked with the library's objects.
inline std::vector<Device> devices_under_test() {
    const auto setting = [](const char* name, const char* otherwise) {
        const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets it.
        return std::string(value != nullptr && *value != '\0' ? value : otherwise);
    };
    const testing::Matcher<const std::string&> is_wanted =
        testing::ContainsRegex(setting("POLYGLAZE_TEST_DEVICES", "."));
    std::vector<Device> devices = Device::select(setting("POLYGLAZE_DEVICE", "all"));
    std::erase_if(devices, [&](const Device& device) {
        return !is_wanted.Matches(device.info().id + " (" + device.info().name + ")");
    });
    return devices;
}

}  // namespace polyglaze::image::test
