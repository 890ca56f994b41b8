#pragma once

#include <fmt/format.h>

#include <map>
#include <string>

#include "polyglaze/device_info.hpp"

// The messages that the helper, started as `polyglaze-probe LIBRARY API...`, sends to its parent.

namespace polyglaze::runtime {

/// The first character of a message. The rest is its text.
enum class ProbeMessage : char {
    step = 's',        ///< What the helper is about to do, such as "while it was loaded".
    unloadable = 'n',  ///< The system cannot load the library.
    file = 'f',        ///< The path of a library that the driver has loaded.
    accepted = 'a',    ///< The label of a device that gave no wrong pixels.
    rejected = 'r',    ///< The label of a device that did.
    untested = 'u',    ///< An error kept a device from its test, which it may pass another time.
    end = 'e',
};

/// Gives a driver's devices, in their order, labels that are the same in every process.
class DeviceLabels {
public:
    std::string next(const DeviceInfo& device) {
        const std::string name = fmt::format("{} {}", device.api, device.name);
        return fmt::format("{} {}", name, counts_[name]++);
    }

private:
    std::map<std::string, int> counts_;  // How many devices of each name have been labeled.
};

}  // namespace polyglaze::runtime
