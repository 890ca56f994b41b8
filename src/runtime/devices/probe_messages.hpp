#pragma once

#include <fmt/format.h>

#include <map>
#include <string>

#include "polyglaze/device_info.hpp"

// What the probe tells the process that started it, as `polyglaze-probe LIBRARY API...`.

namespace polyglaze::runtime {

/// The first letter of a message.
enum class ProbeNews : char {
    step = 's',        ///< What it does next, such as "while it was loaded".
    unloadable = 'n',  ///< The system cannot load the library.
    file = 'f',        ///< One that the driver has loaded.
    accepted = 'a',    ///< A device's label.
    rejected = 'r',    ///< A device's label.
    untested = 'u',    ///< Something kept it from a test, which it may pass another time.
    end = 'e',
};

/// Gives a driver's devices, in their order, labels that are the same in every process.
class DeviceLabels {
public:
    std::string next(const DeviceInfo& device) {
        const std::string name = fmt::format("{} {}", device.api, device.name);
        return fmt::format("{} {}", name, namesakes_[name]++);
    }

private:
    std::map<std::string, int> namesakes_;
};

}  // namespace polyglaze::runtime
