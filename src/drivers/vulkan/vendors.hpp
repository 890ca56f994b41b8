#pragma once

#include <map>
#include <string>
#include <vector>

// Finding the installed Vulkan drivers (ICDs), as the system's loader would.

namespace polyglaze::vulkan {

struct Vendor {
    std::string name;  ///< A manifest, or the loader's library. It is the `source` of its adapters.
    std::string library;
    std::string error;  ///< If not empty, why there is no library to load.

    /// Whether it is known to offer only a CPU.
    bool is_software() const;

    /// The environment variables with which `find_vendors` finds this one alone.
    std::map<std::string, std::string> environment() const;
};

/// Lists the vendors in a stable order, without loading any. If the environment asks for something
/// that only the system's loader does, such as a layer, that loader is the only vendor.
std::vector<Vendor> find_vendors();

}  // namespace polyglaze::vulkan
